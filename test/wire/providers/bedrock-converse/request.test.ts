import { expect, test } from 'vitest'
import { bedrockConverse as wire } from '../../../../src/wire/providers/bedrock-converse/wire.ts'

const read = (body, url = 'http://localhost/model/m/converse') => wire.readRequest(new URL(url), body)
const write = (request, apiKey) =>
  wire.writeRequest({ ...read({}), ...request }, { baseUrl: 'http://localhost', apiKey })

test.each([
  ['/model/us.amazon.nova-micro-v1%3A0/converse', true],
  ['/bedrock/model/arn:aws:bedrock:us-east-1:1:inference-profile/m/converse-stream', true],
  ['/model/m/invoke', false],
  ['/shoes/converse', false],
])('recognises %s: %s', (path, expected) => expect(wire.recognises(path)).toBe(expected))

test('the key is a bearer token, or absent so that the caller can sign', () => {
  expect(write({}, 'k').headers.authorization).toBe('Bearer k')
  expect(write({}, undefined).headers).not.toHaveProperty('authorization')
})

test('cache points change nothing', () => {
  const body = (...marks) => ({
    system: [{ text: 'Be brief.' }, ...marks],
    messages: [
      { role: 'assistant', content: [{ reasoningContent: { redactedContent: 'AA==' } }, ...marks] },
      { role: 'user', content: [{ toolResult: { toolUseId: 'a', content: [{ text: '1' }] } }, ...marks] },
    ],
    toolConfig: { tools: [{ toolSpec: { name: 'f' } }, ...marks] },
  })
  expect(read(body({ cachePoint: { type: 'default' } }))).toEqual(read(body()))
})

test('a native turn goes back whole, with an object for broken arguments', () => {
  const signed = { reasoningContent: { reasoningText: { text: 'Hm', signature: 'c2ln' } } }
  const call = (input) => ({ toolUse: { toolUseId: 'a', name: 'f', input } })
  const native = { wire: 'bedrock-converse', message: { role: 'assistant', content: [signed, call('{"p":')] } }
  const { body } = write({ messages: [{ role: 'assistant', content: null, native }] })
  expect(body.messages).toEqual([{ role: 'assistant', content: [signed, call({})] }])
})

test('what is written reads back', () => {
  const results = [
    { id: 'a', name: 'f', ok: true, content: { n: 1 } },
    { id: 'b', name: 'f', ok: false, content: 'Broke.' },
  ]
  const request = {
    model: 'arn:aws:bedrock:us-east-1:1:inference-profile/m:0',
    system: 'Be brief.',
    messages: [
      { role: 'user', content: 'Look', attachments: [{ image: { source: { bytes: 'AA==' } } }] },
      { role: 'assistant', content: null, tool_calls: results.map(({ id, name }) => ({ id, name, arguments: {} })) },
      { role: 'tool', results },
      { role: 'user', content: 'And?' },
    ],
    tools: [
      { name: 'f', description: '', parameters: { type: 'object' } },
      { name: 'nova_grounding', description: '', parameters: { systemTool: { name: 'nova_grounding' } } },
    ],
    stream: true,
    outputSchema: { type: 'object' },
    previous: null,
    options: { inferenceConfig: { maxTokens: 9 }, toolConfig: { toolChoice: { auto: {} } } },
  }
  const { url, body } = write(request)
  expect(body.messages.map((message) => message.role)).toEqual(['user', 'assistant', 'user'])
  expect(body.toolConfig.tools[0].toolSpec).not.toHaveProperty('description')
  expect(read(body, url)).toEqual(request)
})

test('blank text before a call is not sent back', () => {
  const messages = [{ role: 'assistant', content: '\n\n', tool_calls: [{ id: 'a', name: 'f', arguments: {} }] }]
  expect(write({ messages }).body.messages[0].content).toEqual([{ toolUse: { toolUseId: 'a', name: 'f', input: {} } }])
})
