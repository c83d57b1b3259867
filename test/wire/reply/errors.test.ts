import { expect, test } from 'vitest'
import { readCompletion } from '../../../src/wire/reply/read-reply.ts'
import { chatChunk, readEvents } from '../streams.ts'

const retryInfo = { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '2.5s' }
const overQuota = { message: 'You exceeded your current quota.', details: [retryInfo] }

test.each([
  [429, overQuota, { kind: 'rate_limit', retryAfterMs: 2500 }],
  [429, { message: JSON.stringify(overQuota) }, { kind: 'rate_limit', retryAfterMs: 2500 }],
  [429, { ...overQuota, details: [{ quotaId: 'TokensPerDay' }, retryInfo] }, { kind: 'quota', retryable: false }],
  [429, { type: 'usage_limit_reached', message: 'Come back later.' }, { kind: 'quota' }],
  [400, { code: 'model_max_prompt_tokens_exceeded', message: 'Too much.' }, { kind: 'context_overflow' }],
])('classifies a %i with %j', async (status, error, expected) => {
  await expect(readCompletion('gemini', Response.json({ error }, { status }))).rejects.toMatchObject(expected)
})

test('a stream that finishes with "error" has failed', async () => {
  const error = await readEvents('openai-chat', [chatChunk({ content: 'Hal' }), chatChunk({}, 'error'), '[DONE]'])
  expect(error).toMatchObject({ kind: 'server', partial: { text: 'Hal' } })
})
