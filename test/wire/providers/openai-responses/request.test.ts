import { expect, test } from 'vitest'
import { openaiResponses as wire } from '../../../../src/wire/providers/openai-responses/wire.ts'

const read = (body) => wire.readRequest(new URL('http://localhost/v1/responses'), body)
const write = (request) =>
  wire.writeRequest({ ...read({}), ...request }, { baseUrl: 'http://localhost/v1/', apiKey: 'k' })

test.each([
  '/responses',
  '/v1/responses',
  '/api/v1/responses',
  '/openai/responses',
  '/openai/deployments/gpt/responses',
  '/v1/account/gateway/azure-openai/responses',
  '/backend-api/codex/responses',
])('recognises %s', (path) => expect(wire.recognises(path)).toBe(true))

test.each([
  '/api/survey/responses',
  '/api/responses',
  '/v1/forms/7/responses',
  '/enrollments/responses',
  '/v1/responses/resp_1/cancel',
])('leaves %s alone', (path) => expect(wire.recognises(path)).toBe(false))

test('the spellings of a prompt read the same', () => {
  const inputs = [
    'Hi',
    [{ role: 'user', content: 'Hi' }],
    [{ type: 'message', role: 'user', content: [{ type: 'input_text', text: 'Hi' }] }],
  ]
  for (const input of inputs) expect(read({ input }).messages).toEqual([{ role: 'user', content: 'Hi' }])
  expect(read({ input: [{ role: 'developer', content: 'Be brief.' }] })).toEqual(read({ instructions: 'Be brief.' }))
})

test('the items of a turn are one message, and go back as they came', () => {
  const turn = [
    { type: 'item_reference', id: 'rs_1' },
    { type: 'reasoning', id: 'rs_2', summary: [], encrypted_content: 'abc' },
    { type: 'shell_call', call_id: 's', environment: { type: 'container_reference' } },
    { type: 'shell_call_output', call_id: 's', output: [] },
    { role: 'assistant', content: [{ type: 'output_text', text: 'Looking.' }] },
    { type: 'function_call', call_id: 'a', name: 'f', arguments: '{}' },
    { type: 'custom_tool_call', call_id: 'b', name: 'g', input: 'x' },
  ]
  const input = [
    { role: 'user', content: 'Hi' },
    ...turn,
    { type: 'function_call_output', call_id: 'a', output: '1' },
    { type: 'custom_tool_call_output', call_id: 'b', output: '2' },
  ]
  const request = read({ input })
  expect(request.messages).toMatchObject([
    { role: 'user' },
    { role: 'assistant', content: 'Looking.', tool_calls: [{ id: 'a' }, { id: 'b' }] },
    { role: 'tool', results: ['f', 'g'].map((name) => ({ name })) },
  ])
  expect(write(request).body.input).toEqual(input)
})

test('a turn made only of references is still a turn', () => {
  const input = [{ id: 'fc_1' }, { type: 'function_call_output', call_id: 'a', output: '1' }]
  expect(read({ input }).messages.map((message) => message.role)).toEqual(['assistant', 'tool'])
})

test('what is written reads back', () => {
  const request = {
    model: 'gpt',
    system: 'Be brief.',
    messages: [
      { role: 'user', content: 'Look', attachments: [{ type: 'input_image', image_url: 'data:,' }] },
      { role: 'assistant', content: 'On it.', tool_calls: [{ id: 'a', name: 'f', arguments: { q: 1 } }] },
      { role: 'tool', results: [{ id: 'a', name: 'f', ok: true, content: 'one' }] },
      { role: 'system', content: 'Wrap up.' },
    ],
    tools: [
      { name: 'f', description: 'Finds.', parameters: { type: 'object' } },
      { name: 'web_search', description: '', parameters: { type: 'web_search' } },
    ],
    stream: true,
    outputSchema: { type: 'object' },
    previous: 'resp_1',
    options: { store: false, text: { verbosity: 'low' } },
  }
  const { url, headers, body } = write(request)
  expect([url, headers.authorization]).toEqual(['http://localhost/v1/responses', 'Bearer k'])
  expect(body).toMatchObject({ previous_response_id: 'resp_1', tools: [{ strict: false }, { type: 'web_search' }] })
  expect(read(body)).toEqual(request)
})
