import { expect, test } from 'vitest'
import { anthropic } from '../../../../src/wire/providers/anthropic/wire.ts'
import { channelTexts, readEvents, sentBack, write } from '../../streams.ts'

const start = {
  type: 'message_start',
  message: { model: 'm', usage: { input_tokens: 1, cache_read_input_tokens: 10, output_tokens: 1 } },
}
const block = (index, content_block, ...deltas) => [
  { type: 'content_block_start', index, content_block },
  ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
]
const ending = (stop_reason) => ({
  type: 'message_delta',
  delta: { stop_reason },
  usage: { input_tokens: 2, cache_read_input_tokens: null, output_tokens: 5 },
})
const read = (events, stop = 'end_turn') => readEvents('anthropic', [start, ...events, ending(stop)])
const json = (partial_json) => ({ type: 'input_json_delta', partial_json })
const text = (piece) => ({ type: 'text_delta', text: piece })

const citation = { type: 'web_search_result_location', encrypted_index: 'aWR4' }
const result = { type: 'web_search_tool_result', tool_use_id: 's', content: [{ encrypted_content: 'ZW5j' }] }
const events = [
  ...block(
    0,
    { type: 'thinking', thinking: '' },
    { type: 'thinking_delta', thinking: 'hm' },
    { type: 'signature_delta', signature: 'c2ln' },
  ),
  ...block(1, { type: 'server_tool_use', id: 's', name: 'web_search', input: {} }, json('{"q"'), json(':1}')),
  ...block(2, result),
  ...block(3, { type: 'text', text: '' }),
  ...block(4, { type: 'text', text: 'a' }, text('b')),
  ...block(5, { type: 'text', text: '', citations: [] }, { type: 'citations_delta', citation }, text('c')),
  ...block(6, { type: 'tool_use', id: 't', name: 'f', input: {} }, json('')),
]

test('signatures, server-side tools and citations go back intact', async () => {
  const completion = await read(events)
  expect(completion).toMatchObject({
    text: 'abc',
    reasoning: 'hm',
    tool_calls: [{ id: 't', name: 'f', arguments: {} }],
    usage: { prompt_tokens: 12, completion_tokens: 5, cache_read_tokens: 10, cache_write_tokens: null },
  })
  expect(sentBack(anthropic, completion)[0].content).toEqual([
    { type: 'thinking', thinking: 'hm', signature: 'c2ln' },
    { type: 'server_tool_use', id: 's', name: 'web_search', input: { q: 1 } },
    result,
    { type: 'text', text: 'ab' },
    { type: 'text', text: 'c', citations: [citation] },
    { type: 'tool_use', id: 't', name: 'f', input: {} },
  ])
})

test('fragments follow a text across its blocks', () => {
  expect(channelTexts(anthropic, events)).toEqual(['hm', '{"q":1}', 'abc'])
})

test('input cut by the token limit is the raw string, and goes back as an object', async () => {
  const completion = await read(
    block(0, { type: 'tool_use', id: 't', name: 'f', input: {} }, json('{"p":')),
    'max_tokens',
  )
  expect(completion.tool_calls[0].arguments).toBe('{"p":')
  expect(sentBack(anthropic, completion)[0].content[0].input).toEqual({})
})

test('a withdrawn block is no call, and a fallback names the model', async () => {
  const completion = await read([
    ...block(0, { type: 'tool_use', id: 't', name: 'f', input: {} }),
    { type: 'content_block_stop', index: 0, incomplete: true },
    ...block(0, { type: 'fallback', to: { model: 'other' } }),
  ])
  expect(completion).toMatchObject({ tool_calls: [], model: 'other' })
})

test('overload inside a 200 is retryable', async () => {
  const error = await read([
    ...block(0, { type: 'text', text: 'a' }),
    { type: 'error', error: { type: 'overloaded_error', message: 'Busy' } },
  ])
  expect(error).toMatchObject({
    kind: 'overloaded',
    retryable: true,
    message: expect.stringContaining('Busy'),
    partial: { text: 'a' },
  })
})

test('cache markers go, and a tool argument of that name stays', () => {
  const readWith = (mark, wrap) =>
    anthropic.readRequest(new URL('http://localhost/v1/messages'), {
      system: wrap('s'),
      tools: [{ type: 'bash_20250124', name: 'bash', ...mark }],
      messages: [
        { role: 'user', content: wrap('u') },
        {
          role: 'assistant',
          content: [result, { type: 'tool_use', id: 't', name: 'f', input: { cache_control: 1 }, ...mark }],
        },
        {
          role: 'user',
          content: [{ type: 'tool_result', tool_use_id: 't', is_error: true, content: wrap('r'), ...mark }],
        },
        { role: 'assistant', content: wrap('a') },
      ],
    })
  const mark = { cache_control: { type: 'ephemeral' } }
  const marked = readWith(mark, (said) => [{ type: 'text', text: said, ...mark }])
  expect(marked).toEqual(readWith({}, (said) => said))
  expect(marked.messages[1].tool_calls[0].arguments).toEqual({ cache_control: 1 })
  expect(marked.messages[2].results).toEqual([{ id: 't', name: 'f', ok: false, content: 'r' }])
})

test('Vertex has the model in the path and the version in the body', () => {
  const { url, headers, body } = write(
    anthropic,
    { model: 'claude@1', stream: true },
    'http://localhost/v1/projects/p/locations/l',
  )
  expect(url).toBe('http://localhost/v1/projects/p/locations/l/publishers/anthropic/models/claude@1:streamRawPredict')
  expect([headers.authorization, body.model, body.anthropic_version]).toEqual([
    'Bearer dummy',
    undefined,
    'vertex-2023-10-16',
  ])
  expect(anthropic.readRequest(new URL(url), body)).toMatchObject({ model: 'claude@1', stream: true })
})

test.each(['http://localhost', 'http://localhost/v1/'])('the base URL %s leads to /v1/messages', (baseUrl) => {
  expect(write(anthropic, {}, baseUrl).url).toBe('http://localhost/v1/messages')
})
