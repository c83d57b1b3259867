import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { sse } from '../../../src/wire/framing/text-framings.ts'
import { isModelCall } from '../../../src/wire/model-traffic.ts'
import { frameOf, sentIn } from '../../../src/wire/sockets/messages.ts'
import { subprotocolsIn } from '../../../src/wire/sockets/subprotocols.ts'

test('whatever a server sends comes back exactly from its frames', async () => {
  const awkward = fc.constantFrom('\n', '\r', ' ', ':', 'data: ', '\ufeff', '\0', 'é', '{"type":"a"}', '(close)')
  const text = fc.oneof(fc.string({ unit: awkward }), fc.json())
  const sent = fc.oneof(
    fc.record({ data: text.map(Buffer.from), isBinary: fc.boolean() }),
    fc.record({ data: fc.uint8Array().map(Buffer.from), isBinary: fc.constant(true) }),
    fc.record({ code: fc.integer({ min: 1000, max: 4999 }), reason: text }),
  )
  const comesBack = (all) => {
    const frames = sse.splitter().push(Buffer.concat(all.map(frameOf)))
    expect(frames.flatMap(sentIn)).toEqual(all)
  }
  await fc.assert(fc.property(fc.array(sent), comesBack), { seed: 1, numRuns: 300 })
})

test.each([
  ['graphql-ws, v12.stomp', ['graphql-ws', 'v12.stomp']],
  [
    'realtime, openai-insecure-api-key.ek_12345678, openai-project.p',
    ['realtime', 'openai-insecure-api-key.*', 'openai-project.*'],
  ],
  ['Bearer, abc, chat', ['Bearer', '*', 'chat']],
  ['auth.v1, monkey, chat', ['auth.v1', 'monkey', 'chat']],
])('the subprotocols %j are stored as %j', (header, stored) => {
  expect(subprotocolsIn(header).map((it) => it.stored)).toEqual(stored)
})

test.each([
  ['https://api.openai.com/v1/realtime', true],
  ['https://api.openai.com/v1/live/sessions', true],
  ['https://team.openai.azure.com/openai/v1/realtime?deployment=d', true],
  ['https://api.deepgram.com/v1/listen', true],
  ['http://127.0.0.1//ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent', true],
  ['http://127.0.0.1/ws/google.cloud.aiplatform.v1.LlmBidiService/BidiGenerateContent', true],
  ['http://127.0.0.1/v1/responses', true],
  ['http://127.0.0.1/v1/realtime', false],
  ['http://127.0.0.1/v1/chat', false],
  ['https://app.example/realtime/v1/websocket', false],
])('whether a socket to %s is for a model: %s', (url, expected) => {
  expect(isModelCall(new URL(url), { method: 'OPEN' })).toBe(expected)
})
