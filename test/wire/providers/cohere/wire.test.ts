import { expect, test } from 'vitest'
import { cohere } from '../../../../src/wire/providers/cohere/wire.ts'
import { channelTexts, readEvents, sentBack, write } from '../../streams.ts'

const piece = (type, index, message) => ({ type, index, delta: { message } })
const call = (index, id, name) =>
  piece('tool-call-start', index, { tool_calls: { id, function: { name, arguments: '' } } })
const input = (index, text) => piece('tool-call-delta', index, { tool_calls: { function: { arguments: text } } })
const end = (finish_reason, members = {}) => ({ type: 'message-end', delta: { finish_reason, ...members } })

const PLANNED = [
  piece('tool-plan-delta', undefined, { tool_plan: 'I will ' }),
  piece('tool-plan-delta', undefined, { tool_plan: 'look.' }),
  call(0, 'a', 'read'),
  call(1, 'b', 'list'),
  input(0, '{"path":'),
  input(1, 'null'),
  input(0, '"x"}'),
  end('TOOL_CALL'),
]

test('a plan is the text beside the calls, and goes back as a plan', async () => {
  const completion = await readEvents('cohere', PLANNED)
  expect(completion).toMatchObject({
    text: 'I will look.',
    tool_calls: [
      { id: 'a', name: 'read', arguments: { path: 'x' } },
      { id: 'b', name: 'list', arguments: {} },
    ],
  })
  expect(sentBack(cohere, completion)).toEqual([
    { role: 'assistant', tool_plan: 'I will look.', tool_calls: [expect.anything(), expect.anything()] },
  ])
})

test("a plan and each call's arguments are channels of their own", () => {
  expect(channelTexts(cohere, PLANNED)).toEqual(['I will look.', '{"path":"x"}', 'null'])
})

test('thinking and citations go back with the text', async () => {
  const citations = { start: 0, end: 3, text: 'Yes' }
  const completion = await readEvents('cohere', [
    piece('content-start', 0, { content: { type: 'thinking', thinking: 'Hm.' } }),
    piece('content-start', 1, { content: { type: 'text', text: '' } }),
    piece('content-delta', 1, { content: { text: 'Yes' } }),
    piece('citation-start', 0, { citations }),
    end('COMPLETE'),
  ])
  const content = [
    { type: 'thinking', thinking: 'Hm.' },
    { type: 'text', text: 'Yes' },
  ]
  expect(completion).toMatchObject({ text: 'Yes', reasoning: 'Hm.' })
  expect(sentBack(cohere, completion)).toEqual([{ role: 'assistant', content, citations: [citations] }])
})

test.each([
  [{ billed_units: { input_tokens: 4 }, tokens: { input_tokens: 500 }, cached_tokens: 144 }, 500, 144],
  [{ billed_units: { input_tokens: 4 } }, 4, null],
])('reads the usage %j', async (usage, prompt_tokens, cache_read_tokens) => {
  expect((await readEvents('cohere', [end('COMPLETE', { usage })])).usage).toMatchObject({
    prompt_tokens,
    cache_read_tokens,
  })
})

test.each([
  [end('ERROR', { error: 'It broke.' }), 'server', 'It broke.'],
  [end('ERROR'), 'server', 'finish reason ERROR'],
  [end('TIMEOUT'), 'timeout', 'finish reason TIMEOUT'],
])('%j is a failure', async (last, kind, message) => {
  const error = await readEvents('cohere', [PLANNED[0], last])
  expect(error).toMatchObject({ kind, message: expect.stringContaining(message), partial: { text: 'I will ' } })
})

test.each(['http://localhost', 'http://localhost/v2/'])('the base URL may be %s', (baseUrl) => {
  expect(write(cohere, {}, baseUrl).url).toBe('http://localhost/v2/chat')
})
