import { expect, test } from 'vitest'
import { gemini as wire } from '../../../../src/wire/providers/gemini/wire.ts'

const read = (body, url = 'http://localhost/v1beta/models/gemini-3-pro:generateContent') =>
  wire.readRequest(new URL(url), body)
const write = (request, baseUrl = 'http://localhost') =>
  wire.writeRequest({ ...read({}), ...request }, { baseUrl, apiKey: 'k' })

test.each([
  ['/v1beta/models/m:generateContent', true],
  ['/v1/projects/p/locations/l/endpoints/1:streamGenerateContent', true],
  ['/gateway/v1/models/m%3AgenerateContent', true],
  ['/v1beta/models/m:countTokens', false],
  ['/api/generateContent', false],
])('recognises %s: %s', (path, expected) => expect(wire.recognises(path)).toBe(expected))

test.each([
  ['https://generativelanguage.googleapis.com/', 'm', '/v1beta/models/m'],
  ['https://generativelanguage.googleapis.com/v1', 'models/m', '/v1/models/m'],
  ['https://aiplatform.googleapis.com', 'm', '/v1/publishers/google/models/m'],
  ['http://localhost/v1/projects/p/locations/l', 'm', '/v1/projects/p/locations/l/publishers/google/models/m'],
])('the URL for %s', (baseUrl, model, path) => {
  expect(write({ model, stream: true }, baseUrl).url).toBe(
    `${new URL(baseUrl).origin}${path}:streamGenerateContent?alt=sse`,
  )
})

test("snake case and bare values read the same, and the user's own keys are left alone", () => {
  const call = { name: 'f', args: { my_key: 1 } }
  const camel = read({
    systemInstruction: { parts: [{ text: 'Be brief.' }] },
    contents: [{ role: 'model', parts: [{ functionCall: call }] }],
    tools: [{ functionDeclarations: [{ name: 'f' }] }],
  })
  expect(camel.messages[0].tool_calls[0].arguments).toEqual({ my_key: 1 })
  expect(
    read({
      system_instruction: { parts: { text: 'Be brief.' } },
      contents: { role: 'model', parts: { function_call: call } },
      tools: { function_declarations: [{ name: 'f' }] },
    }),
  ).toEqual(camel)
})

test('chunks kept as separate contents are one turn', () => {
  const contents = ['Hel', 'lo'].map((text) => ({ role: 'model', parts: [{ text }] }))
  expect(read({ contents }).messages).toMatchObject([{ role: 'assistant', content: 'Hello' }])
})

test('a native turn goes back with its signatures, without its sources or a made-up id', () => {
  const parts = [{ functionCall: { name: 'f', args: {} }, thoughtSignature: 'c2ln' }]
  const native = { wire: 'gemini', message: { role: 'model', parts, groundingMetadata: {} } }
  const messages = [
    { role: 'assistant', content: null, tool_calls: [{ id: 'minted', name: 'f', arguments: {} }], native },
    { role: 'tool', results: [{ id: 'minted', name: null, ok: true, content: 'one' }] },
  ]
  expect(write({ messages }).body.contents).toEqual([
    { role: 'model', parts },
    { role: 'user', parts: [{ functionResponse: { name: 'f', response: { output: 'one' } } }] },
  ])
})

test("another vendor's call gets the stand-in signature, and an object for arguments", () => {
  const messages = [{ role: 'assistant', content: null, tool_calls: [{ id: 'a', name: 'f', arguments: '{"p":' }] }]
  expect(write({ messages }).body.contents[0].parts).toEqual([
    { functionCall: { id: 'a', name: 'f', args: {} }, thoughtSignature: 'skip_thought_signature_validator' },
  ])
})

test('what is written reads back', () => {
  const outcomes = [
    { ok: true, content: 'one' },
    { ok: true, content: { error: 'only data' } },
    { ok: false, content: 'Broke.' },
  ]
  const request = {
    model: 'gemini-3-pro',
    system: 'Be brief.',
    messages: [
      { role: 'user', content: 'Look', attachments: [{ inlineData: { data: 'AA==' } }] },
      {
        role: 'assistant',
        content: 'On it.',
        tool_calls: outcomes.map(() => ({ id: null, name: 'f', arguments: {} })),
      },
      { role: 'tool', results: outcomes.map((outcome) => ({ id: null, name: 'f', ...outcome })) },
      { role: 'user', content: 'And?' },
    ],
    tools: [
      { name: 'f', description: 'Finds.', parameters: { type: 'object' } },
      { name: 'googleSearch', description: '', parameters: { googleSearch: {} } },
    ],
    stream: true,
    outputSchema: { type: 'object' },
    previous: null,
    options: { generationConfig: { temperature: 0 } },
  }
  const { url, headers, body } = write(request)
  expect([headers['x-goog-api-key'], body.tools[1]]).toEqual(['k', { googleSearch: {} }])
  expect(read(body, url)).toEqual(request)
})

test("Code Assist's wrapped request reads like a plain one", () => {
  const request = { contents: [{ role: 'user', parts: [{ text: 'Hi' }] }] }
  expect(read({ model: 'gemini-3-pro', request }, 'http://localhost/v1internal:generateContent')).toEqual(read(request))
})

test("Google's own form of a schema reads as JSON Schema", () => {
  const schemaOf = (types, more) => ({
    type: types[0],
    properties: { user_id: { type: types[1], items: { type: types[2], enum: more.enum }, ...more.limit } },
  })
  const sent = schemaOf(['OBJECT', 5, 'INTEGER'], { enum: ['1'], limit: { min_items: '2' } })
  const { outputSchema, tools } = read({
    generation_config: { response_schema: sent },
    tools: [{ functionDeclarations: [{ name: 'f', parameters: sent }] }],
  })
  const plain = schemaOf(['object', 'array', 'integer'], { enum: [1], limit: { minItems: 2 } })
  expect([outputSchema, tools[0].parameters]).toEqual([plain, plain])
})
