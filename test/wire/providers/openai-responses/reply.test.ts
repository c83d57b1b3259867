import { describe, expect, test } from 'vitest'
import { sse } from '../../../../src/wire/framing/text-framings.ts'
import { openaiResponses as wire } from '../../../../src/wire/providers/openai-responses/wire.ts'
import { readCompletion } from '../../../../src/wire/reply/read-reply.ts'
import { channelTexts } from '../../streams.ts'

const event = (type, data = {}) => ({ type: `response.${type}`, ...data })
const added = (item, output_index = 0) => event('output_item.added', { item, output_index })
const done = (item, output_index = 0) => event('output_item.done', { item, output_index })
const completed = (output = []) => event('completed', { response: { id: 'resp_1', status: 'completed', output } })
const call = (args, n = 1) => ({ type: 'function_call', id: `fc_${n}`, call_id: `c${n}`, name: 'f', arguments: args })
const message = (text) => ({ type: 'message', id: 'm', role: 'assistant', content: [{ type: 'output_text', text }] })
const args = (step, data) => event(`function_call_arguments.${step}`, { output_index: 0, ...data })
const said = (delta, data) => event('output_text.delta', { output_index: 0, content_index: 0, delta, ...data })

function stream(...events) {
  const frames = sse.write(events.map((data) => ({ name: data.type, data: JSON.stringify(data) })))
  const headers = { 'content-type': sse.contentType }
  return readCompletion('openai-responses', new Response(Buffer.concat(frames), { headers }))
}
const document = (body) => readCompletion('openai-responses', Response.json({ object: 'response', ...body }))

describe('a stream', () => {
  test('keeps the streamed items when the final response lists none', async () => {
    const completion = await stream(done(message('Hi')), done(call('{"q":1}'), 1), completed([]))
    expect(completion).toMatchObject({ text: 'Hi', tool_calls: [{ id: 'c1', name: 'f', arguments: { q: 1 } }] })
    expect(completion.native.message).toEqual([message('Hi'), call('{"q":1}')])
    expect(wire.stopReason(completion)).toBe('tool_use')
  })

  test.each([
    ['the done event', [args('done', { arguments: '{"q":1}' }), completed()]],
    [
      'the done event, with blanks after',
      [args('done', { arguments: '{"q":1}' }), done(call('')), completed([call('')])],
    ],
    ['deltas', [args('delta', { delta: '{"q"' }), args('delta', { delta: ':1}' }), completed()]],
    ['the final response', [completed([call('{"q":1}')])]],
    [
      'every place',
      [
        args('delta', { delta: '{"q":1}' }),
        args('done', { arguments: '{"q":1}' }),
        done(call('{"q":1}')),
        completed([call('{"q":1}')]),
      ],
    ],
  ])('takes arguments once when they are in %s', async (_, events) => {
    const completion = await stream(added(call('')), ...events)
    expect(completion.tool_calls).toEqual([{ id: 'c1', name: 'f', arguments: { q: 1 } }])
  })

  test('tells apart calls that share an index', async () => {
    const { tool_calls } = await stream(
      added(call('', 1)),
      added(call('', 2)),
      args('delta', { item_id: 'fc_1', delta: '{"q":1}' }),
      args('delta', { item_id: 'fc_2', delta: '{"q":2}' }),
      done(call('{"q":3}', 3)),
      completed(),
    )
    expect(tool_calls.map((c) => c.arguments.q)).toEqual([1, 2, 3])
  })

  test('follows an item whose id changes in every event', async () => {
    const events = [added(message('')), said('a', { item_id: 'x' }), said('b', { item_id: 'y' })]
    expect((await stream(...events, done({ ...message('ab'), id: 'z' }), completed())).text).toBe('ab')
  })

  test('needs no announcement of an item', async () => {
    const bare = (delta) => event('output_text.delta', { delta })
    expect((await stream(bare('a'), bare('b'), completed())).text).toBe('ab')
  })

  test('is cut without a final event, and has no finish reason', async () => {
    const created = event('created', { response: { status: 'in_progress', model: 'm' } })
    await expect(stream(created, added(message('')), said('Hel'))).rejects.toMatchObject({
      kind: 'cut',
      partial: { text: 'Hel', model: 'm', finish_reason: null },
    })
  })

  test.each([
    [{ type: 'error', code: 'rate_limit_exceeded', message: 'No.' }, 'rate_limit'],
    [{ type: 'error', error: { type: 'insufficient_quota', code: 'insufficient_quota', message: 'No.' } }, 'quota'],
    [{ type: 'error', error: { code: 'context_length_exceeded', message: 'No.' } }, 'context_overflow'],
    [event('failed', { response: { status: 'failed', error: { code: 'server_error', message: 'No.' } } }), 'server'],
    [event('failed', { response: { status: 'failed', error: { code: 'invalid_prompt', message: 'No.' } } }), 'request'],
  ])('fails on %j', async (failure, kind) => {
    await expect(stream(said('a'), failure)).rejects.toMatchObject({ kind, message: expect.stringContaining('No.') })
  })

  test('does not fail when one server-side tool does', async () => {
    const mcp = { type: 'mcp_call', id: 'mcp_1', status: 'failed', error: { message: 'Down.' } }
    const completion = await stream(added(mcp), event('mcp_call.failed'), done(mcp), completed([mcp, message('Sorry')]))
    expect(completion).toMatchObject({ text: 'Sorry', tool_calls: [] })
  })

  test('starts at the first content, not at an empty item', () => {
    const accumulator = wire.accumulator()
    const starts = [added({ type: 'reasoning', summary: [] }), added(message(''), 1), said(''), said('a')].map(
      (data) => {
        accumulator.push(data, { name: null, data: '' })
        return accumulator.started
      },
    )
    expect(starts).toEqual([false, false, false, true])
  })
})

describe('a document', () => {
  test('of a background response has only its status', async () => {
    const completion = await document({ id: 'resp_1', status: 'queued', output: [], usage: null, error: null })
    expect(completion).toMatchObject({ id: 'resp_1', text: null, usage: null, finish_reason: 'queued' })
  })

  test('lists the calls that the client runs, and no others', async () => {
    const output = [
      { type: 'custom_tool_call', call_id: 'a', name: 'sql', input: 'SELECT 1' },
      { type: 'apply_patch_call', call_id: 'b', operation: { path: 'x' } },
      { type: 'shell_call', call_id: 'c', action: { commands: ['ls'] }, environment: null },
      { type: 'shell_call', call_id: 'd', action: {}, environment: { type: 'container_reference' } },
      { type: 'web_search_call', id: 'ws_1' },
    ]
    expect((await document({ status: 'completed', output })).tool_calls).toEqual([
      { id: 'a', name: 'sql', arguments: { input: 'SELECT 1' } },
      { id: 'b', name: 'apply_patch', arguments: { path: 'x' } },
      { id: 'c', name: 'shell', arguments: { commands: ['ls'] } },
    ])
  })

  test('keeps a refusal out of the text', async () => {
    const output = [{ type: 'message', content: [{ type: 'refusal', refusal: 'No.' }] }]
    const completion = await document({ status: 'completed', output })
    expect([completion.text, completion.refusal, wire.stopReason(completion)]).toEqual([null, 'No.', 'refusal'])
  })

  test('that ran out of tokens keeps the broken arguments', async () => {
    const incomplete_details = { reason: 'max_output_tokens' }
    const completion = await document({ status: 'incomplete', incomplete_details, output: [call('{"p":')] })
    expect([completion.tool_calls[0].arguments, wire.stopReason(completion)]).toEqual(['{"p":', 'max_tokens'])
  })
})

test('each streamed text has its own channel', () => {
  const events = [
    said('a'),
    said('b', { item_id: 'x' }),
    said('c', { content_index: 1 }),
    args('delta', { delta: 'd' }),
  ]
  const [a, b, c, d] = events.map((data) => wire.fragments(data, null)[0].channel)
  expect([a === b, new Set([a, c, d]).size]).toEqual([true, 3])
  expect(wire.fragments(said('a', { logprobs: [{}] }), null)).toMatchObject([
    { path: ['delta'], echoes: [['logprobs']] },
  ])
  expect(wire.fragments(event('audio.delta', { delta: 'AAAA' }), null)).toEqual([])
})

test('a part that is done keeps its citations, though its item never is', async () => {
  const part = { type: 'output_text', text: 'ab', annotations: [{ type: 'url_citation', url: 'u' }] }
  const finished = event('content_part.done', { output_index: 0, content_index: 0, part })
  const completion = await stream(added(message('')), said('a'), finished, completed())
  expect(completion.native.message[0].content).toEqual([part])
})

test('the tokens that spell a whole copy of a text are fragments', () => {
  const logprobs = ['a', 'b'].map((token) => ({ token, bytes: [1] }))
  const item = { type: 'message', content: [{ type: 'output_text', text: 'ab', logprobs }] }
  const copies = [event('output_text.done', { logprobs }), done(item), completed([item])]
  expect(channelTexts(wire, copies)).toEqual(['ab', 'ab', 'ab'])
})
