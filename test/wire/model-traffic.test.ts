import { expect, test } from 'vitest'
import { isModelCall, isModelTraffic } from '../../src/wire/model-traffic.ts'

const LOCAL = 'http://localhost:4000'
const SDK = { 'user-agent': 'OpenAI/JS 7.0.0' }

/** What a request is taken for. A POST is the default. */
function kindOf(target, json = {}, headers = {}) {
  const [address, method = 'POST'] = target.split(' ').reverse()
  const url = new URL(address, LOCAL)
  const head = { method, headers: () => new Headers(headers) }
  const sent = { ...head, body: () => (json instanceof Uint8Array ? { bytes: json } : { json }) }
  const kind = isModelCall(url, sent) ? 'call' : isModelTraffic(url, sent) ? 'traffic' : 'own'
  // A transport lets a request go as soon as it is told that it is none.
  if (kind !== 'own') expect([isModelTraffic(url), isModelTraffic(url, head)]).toEqual([true, true])
  if (kind === 'call') expect([isModelCall(url), isModelCall(url, head)]).toEqual([true, true])
  return kind
}

test.each([
  '/v1/images/generations',
  '/openai/deployments/dall-e/images/edits',
  '/audio/transcriptions',
  '/v1/fim/completions',
  '/v1/messages/batches',
  '/v1/threads/thread_1/runs/run_1/submit_tool_outputs',
  '/v1/projects/p/locations/l/publishers/mistralai/models/m:streamRawPredict',
  '/v1/projects/p/locations/l/endpoints/1:predict',
  '/v1beta/models/veo:predictLongRunning',
  '/v1beta/models/m:batchGenerateContent',
  '/serving-endpoints/m/invocations',
  '/endpoints/m/invocations-response-stream',
  '/guardrail/g/version/DRAFT/apply',
  '/v4/ai/image-model',
  '/client/v4/accounts/a/ai/run/@cf/meta/llama',
  'https://api.openai.com/v1/batches',
  'https://api.mistral.ai/v1/ocr',
  'https://api.cohere.com/v1/chat',
  'https://api.elevenlabs.io/v1/text-to-speech/voice',
  'https://api.replicate.com/v1/models/a/b/predictions',
])('%s is a model call by its URL', (url) => {
  expect(kindOf(url)).toBe('call')
})

test.each([
  ['/v1/conversations', { inputs: 'Hi' }],
  ['/v1/batches', { input_file_id: 'f' }],
  ['/v1/moderations', { input: 'Hi' }],
  ['/v2/rerank', { documents: [] }],
  ['/v1/videos', Buffer.from('--b\r\ncontent-disposition: form-data; name="prompt"\r\n\r\nA cat\r\n--b--\r\n')],
  ['https://gateway.example/v1/chat', { model: 'm' }],
])('%s is one only with its body', (url, body) => {
  expect([kindOf(url, body), kindOf(url, { title: 'Mine' })]).toEqual(['call', 'own'])
})

test.each([
  ['/rerank', 'call'],
  ['/api/v1/videos', 'call'],
  ['/v1/conversations', 'traffic'],
  ['/v1/files', 'traffic'],
  ['GET /v1/batches', 'traffic'],
  ['GET /v1/files/f/content', 'traffic'],
  ['GET /v1/threads/t/messages', 'traffic'],
])("%s is a vendor's only from its SDK", (url, kind) => {
  expect([kindOf(url, {}, SDK), kindOf(url)]).toEqual([kind, 'own'])
})

test("a poll is known by the vendor's form of id", () => {
  expect(kindOf(`GET /v1/responses/resp_${'0a'.repeat(24)}`)).toBe('traffic')
  expect(kindOf('GET /v1beta1/projects/p/locations/l/interactions/a')).toBe('traffic')
  expect(kindOf('/v1beta/interactions/a/cancel')).toBe('traffic')
  expect(kindOf('GET /api/v1/interactions/7')).toBe('own')
  expect(kindOf('GET /v1/batches/batch_7')).toBe('own')
})

test.each([
  '/chat',
  '/generate',
  '/invocations',
  '/api/conversations',
  '/api/v1/conversations',
  '/api/v1/chat',
  '/api/images/edits',
  '/users/1/videos',
  '/threads/6f1c2a9e-0000-4000-8000-000000000000/runs',
  '/2015-03-31/functions/f/invocations',
  'GET /v1/videos',
  'GET https://api.replicate.com/v1/predictions',
])("%s is the app's own, though its front end names a model", (url) => {
  const body = { model: 'm', messages: [{ role: 'user', content: 'Hi' }] }
  expect(kindOf(url, body, { 'user-agent': 'ai-sdk/7.1.0 ai-sdk-provider-utils/5.0.0' })).toBe('own')
})
