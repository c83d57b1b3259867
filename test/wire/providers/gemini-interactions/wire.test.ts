import { describe, expect, test } from 'vitest'
import { replyLimitsOf } from '../../../../src/wire/model/reply-limits.ts'
import { geminiInteractions as wire } from '../../../../src/wire/providers/gemini-interactions/wire.ts'
import { readCompletion } from '../../../../src/wire/reply/read-reply.ts'
import { channelTexts, readEvents, write } from '../../streams.ts'

const text = (text) => ({ type: 'text', text })
const output = (...content) => ({ type: 'model_output', content })
const start = (index, step) => ({ event_type: 'step.start', index, step })
const delta = (index, delta) => ({ event_type: 'step.delta', index, delta })
const args = (index, piece) => delta(index, { type: 'arguments_delta', arguments: piece })
const end = (status, members = {}) => ({ event_type: 'interaction.completed', interaction: { status, ...members } })

const streamed = (events) => readEvents(wire.name, events)
const whole = (body) => readCompletion(wire.name, Response.json(body)).catch((error) => error)
const read = (body) => wire.readRequest(new URL(wire.client.baseUrl), body)

const citation = { type: 'url_citation', url: 'https://example.com', start_index: 0, end_index: 4 }
const usage = {
  total_input_tokens: 10,
  total_cached_tokens: 4,
  total_tool_use_tokens: 5,
  total_output_tokens: 7,
  total_thought_tokens: 3,
}
const STEPS = [
  { type: 'thought', summary: [text('Let me see.')], signature: 'c2ln' },
  output(text('Searching. ')),
  { type: 'google_search_call', id: 's', arguments: { queries: ['snow'] } },
  { type: 'google_search_result', call_id: 's', is_error: true },
  output({ ...text('Snow today.'), annotations: [citation] }),
  { type: 'function_call', id: 'a', name: 'read', arguments: { path: 'x' } },
  { type: 'function_call', id: 'b', name: 'list', arguments: {} },
]
const EVENTS = [
  { event_type: 'interaction.created', interaction: { id: 'v1_a', model: 'm', status: 'in_progress' } },
  start(0, { type: 'thought', summary: [text('Let ')] }),
  delta(0, { type: 'thought_summary', content: text('me see.') }),
  delta(0, { type: 'thought_signature', signature: 'c2ln' }),
  delta(0, { type: 'thought_signature', signature: '' }),
  start(1, output(text('Search'))),
  delta(1, text('ing. ')),
  start(2, { type: 'google_search_call', id: 's' }),
  delta(2, { type: 'google_search_call', arguments: { queries: ['snow'] } }),
  start(3, { type: 'google_search_result', call_id: 's' }),
  delta(3, { type: 'google_search_result', is_error: true }),
  start(4, { type: 'model_output' }),
  delta(4, text('Snow ')),
  delta(4, { type: 'text_annotation_delta', annotations: [citation] }),
  delta(4, text('today.')),
  { event_type: 'interaction.status_update', interaction_id: 'v1_a', status: 'requires_action' },
  start(5, { type: 'function_call', id: 'a', name: 'read', arguments: {} }),
  start(6, { type: 'function_call', id: 'b', name: 'list', arguments: {} }),
  args(5, '{"path":'),
  args(6, ''),
  args(5, '"x"}'),
  end('requires_action', { usage }),
]

describe('a reply', () => {
  test('reads the same streamed and whole, and leaves its events as they were', async () => {
    const completion = await whole({ id: 'v1_a', model: 'm', status: 'requires_action', steps: STEPS, usage })
    expect(completion).toMatchObject({
      text: 'Searching. Snow today.',
      answer: 'Snow today.',
      reasoning: 'Let me see.',
      tool_calls: [
        { id: 'a', name: 'read', arguments: { path: 'x' } },
        { id: 'b', name: 'list', arguments: {} },
      ],
      provider_calls: [{ name: 'google_search', args: { queries: ['snow'] }, ok: false }],
      usage: { prompt_tokens: 15, completion_tokens: 10, cache_read_tokens: 4, reasoning_tokens: 3 },
    })
    expect(await streamed(EVENTS)).toEqual(completion)
    const [copy, accumulator] = [structuredClone(EVENTS), wire.accumulator()]
    for (const event of copy) accumulator.push(event, null)
    expect(copy).toEqual(EVENTS)
  })

  test('goes back with every step, and is read from the history again', async () => {
    const { text, tool_calls, native } = await streamed(EVENTS)
    const results = [
      { id: 'a', name: 'read', ok: false, content: 'No such file.' },
      { id: 'b', name: 'list', ok: true, content: { files: [] } },
    ]
    const messages = [
      { role: 'assistant', content: text, tool_calls, native },
      { role: 'tool', results },
    ]
    const { body } = write(wire, { messages })
    expect(body.input.slice(0, -2)).toEqual(STEPS)
    expect(read(body).messages).toEqual(messages)
  })

  test('lists every piece of its texts as a fragment', () => {
    expect(channelTexts(wire, EVENTS)).toEqual(['Let me see.', 'Searching. Snow today.', '{"path":"x"}'])
  })

  test('is cut until it has completed, whatever else has come', async () => {
    const soFar = { ...delta(4, text('')), metadata: { total_usage: usage } }
    expect(await streamed([...EVENTS.slice(0, -1), soFar, '[DONE]'])).toMatchObject({
      kind: 'cut',
      partial: { id: 'v1_a', finish_reason: null, usage: { total_tokens: 25 } },
    })
  })

  test('has one call when its arguments are restated, or it is sent again', async () => {
    const call = { type: 'function_call', id: 'a', name: 'read', arguments: { path: 'x' } }
    const events = [start(0, call), args(0, '{}'), args(0, '{"path":"x"}'), start(1, call), end('requires_action')]
    expect((await streamed(events)).tool_calls).toEqual([{ id: 'a', name: 'read', arguments: { path: 'x' } }])
  })

  test('leaves out the input that a poll repeats, and the functions that an agent ran itself', async () => {
    const steps = [
      output(text('Earlier.')),
      { type: 'user_input', content: [text('Go.')] },
      { type: 'function_call', id: 'a', name: 'write_file', arguments: { path: 'x' } },
      { type: 'function_result', call_id: 'a', result: 'ok' },
      { type: 'mcp_server_tool_call', id: 'b', server_name: 'wiki', name: 'search', arguments: {} },
      output(text('Done.')),
    ]
    expect(await whole({ agent: 'coder', status: 'completed', steps })).toMatchObject({
      model: 'coder',
      text: 'Done.',
      tool_calls: [],
      provider_calls: [{ name: 'write_file', ok: true }, { name: 'wiki.search' }],
    })
  })

  test('has the same media however its speech was cut', async () => {
    const audio = (bytes) => ({ type: 'audio', data: btoa(bytes) })
    const image = { type: 'image', data: 'aW1n' }
    const { media } = await streamed([delta(0, image), delta(0, audio('a')), delta(0, audio('bcd')), end('completed')])
    expect(media.map(({ kind }) => kind)).toEqual(['image', 'audio'])
    expect((await whole({ status: 'completed', steps: [output(image, audio('abcd'))] })).media).toEqual(media)
    expect((await whole({ status: 'completed', steps: [output(image, audio('abce'))] })).media).not.toEqual(media)
  })

  test('is read in the form from before May 2026 too', async () => {
    const call = { type: 'function_call', id: 'a', name: 'read', arguments: { path: 'x' } }
    const completion = await whole({ id: 'i', status: 'requires_action', outputs: [text('Hello.'), call] })
    expect(completion).toMatchObject({ text: 'Hello.', tool_calls: [{ name: 'read', arguments: { path: 'x' } }] })
    const events = [
      { event_type: 'interaction.start', interaction: { id: 'i', status: 'in_progress' } },
      { event_type: 'content.start', index: 0, content: { type: 'text' } },
      ...['Hel', 'lo.'].map((piece) => ({ event_type: 'content.delta', index: 0, delta: text(piece) })),
      { event_type: 'content.start', index: 1, content: { type: 'function_call' } },
      { event_type: 'content.delta', index: 1, delta: call },
      { event_type: 'interaction.complete', interaction: { status: 'requires_action' } },
    ]
    expect(await streamed(events)).toEqual(completion)
  })
})

describe('an error', () => {
  test.each([
    ['gateway_timeout', 'timeout'],
    ['service_unavailable', 'overloaded'],
    ['rate_limit_exceeded', 'rate_limit'],
    ['invalid_request', 'request'],
    ['something_new', 'server'],
  ])('with the code %s is of the kind %s', async (code, kind) => {
    const error = await streamed([delta(0, text('Hel')), { event_type: 'error', error: { code, message: 'No.' } }])
    expect(error).toMatchObject({ kind, message: expect.stringContaining('No.'), partial: { text: 'Hel' } })
  })

  test('is found in an interaction that failed', async () => {
    const errors = [{ code: 'invalid_request', message: 'Bad image.' }]
    const update = { event_type: 'interaction.status_update', interaction_id: 'i', status: 'failed' }
    for (const error of [
      await whole({ status: 'failed', errors }),
      await streamed([update, end('failed', { errors })]),
    ])
      expect(error).toMatchObject({ kind: 'request', message: expect.stringContaining('Bad image.') })
    expect((await whole({ status: 'failed', steps: [] })).message).toContain('gave no reason')
  })
})

describe('a request', () => {
  test.each([['Hi'], [text('Hi')], [[text('Hi')]], [[{ role: 'user', content: 'Hi' }]]])('may say %j', (input) => {
    expect(read({ input }).messages).toEqual([{ role: 'user', content: 'Hi' }])
  })

  test('may hold the turns of the older form', () => {
    const call = { type: 'function_call', id: 'a', name: 'read', arguments: {} }
    const input = [
      { role: 'model', content: [text('Look.'), call] },
      { role: 'user', content: [{ type: 'function_result', call_id: 'a', result: [text('x')] }] },
    ]
    expect(read({ input }).messages).toEqual([
      { role: 'assistant', content: 'Look.', tool_calls: [{ id: 'a', name: 'read', arguments: {} }] },
      { role: 'tool', results: [{ id: 'a', name: 'read', ok: true, content: 'x' }] },
    ])
  })

  test("is written back with its agent, its chain, its server's tools and its other formats", () => {
    const body = {
      agent: 'research',
      previous_interaction_id: 'v1_a',
      input: [{ type: 'user_input', content: [text('Hi'), { type: 'image', uri: 'files/a' }] }],
      tools: [{ type: 'google_search' }],
      response_format: [{ type: 'text', mime_type: 'application/json', schema: { type: 'object' } }, { type: 'image' }],
      background: true,
      stream: false,
    }
    expect(read(body)).toMatchObject({ model: 'research', previous: 'v1_a', outputSchema: { type: 'object' } })
    expect(write(wire, read(body)).body).toEqual(body)
  })

  test.each([
    ['http://localhost', '/v1beta/interactions'],
    ['http://localhost/v1/', '/v1/interactions'],
    ['http://localhost/v1beta1/projects/p/locations/global', '/v1beta1/projects/p/locations/global/interactions'],
  ])('to %s has the path %s', (baseUrl, path) => {
    expect(write(wire, {}, baseUrl).url).toBe(`http://localhost${path}`)
  })

  test('has limits that rule out some replies', () => {
    const tool_choice = { allowed_tools: { mode: 'any', tools: ['read'] } }
    const response_format = { type: 'text', mime_type: 'application/json' }
    const limits = replyLimitsOf({ generation_config: { max_output_tokens: 9, tool_choice }, response_format })
    expect(limits).toMatchObject({ maxTokens: 9, allowedTools: ['read'], mustCall: true, json: true })
  })
})
