import { describe, expect, test } from 'vitest'
import { FRAMEWORKS } from './frameworks.ts'
import { SDKS } from './official.ts'
import { serve } from './serve.ts'

const text = 'Zürich "☃"\n\ndata: 🌨 ok'
const usage = { prompt_tokens: 31, completion_tokens: 17 }
const calls = [
  ['call_a', 'weather', { city: 'Zürich "☃"', days: [1, { hourly: null }] }],
  ['call_b', 'weather', {}],
]
const toolCalls = calls.map(([id, name, args]) => ({ id, name, arguments: args }))

/** Each vendor's words for an answer, a tool call and the token limit. */
const STOPS = {
  'openai-chat': ['stop', 'tool_calls', 'length'],
  'openai-responses': ['completed', 'completed', 'max_output_tokens'],
  anthropic: ['end_turn', 'tool_use', 'max_tokens'],
  gemini: ['STOP', 'STOP', 'MAX_TOKENS'],
  'bedrock-converse': ['end_turn', 'tool_use', 'max_tokens'],
  'bedrock-invoke': ['end_turn', 'tool_use', 'max_tokens'],
  ollama: ['stop', 'stop', 'length'],
  'vercel-gateway': ['stop', 'tool-calls', 'length'],
  cohere: ['COMPLETE', 'TOOL_CALL', 'MAX_TOKENS'],
  'gemini-interactions': ['completed', 'requires_action', 'incomplete'],
}

const statusOf = (error) => error.status ?? error.status_code ?? error.statusCode ?? error.$metadata.httpStatusCode

describe.each(SDKS)('%s', (_, wire, open) => {
  async function ask(reply, stream) {
    const server = await serve(() => reply)
    return open({ baseUrl: server.baseUrl(wire), prompt: 'Hi', stream }).ask()
  }

  describe.each([true, false])('stream: %s', (stream) => {
    test('reads an answer', async () => {
      expect(await ask({ text, usage }, stream)).toEqual({ text, calls: [], stop: STOPS[wire][0], tokens: [31, 17] })
    })

    test('reads parallel calls after reasoning and text', async () => {
      const reply = await ask({ reasoning: 'Let me see.', text, toolCalls }, stream)
      expect(reply).toMatchObject({ text, calls, stop: STOPS[wire][1] })
    })

    test('reads a reply that ran out of tokens', async () => {
      expect(await ask({ text, stop: 'max_tokens' }, stream)).toMatchObject({ text, stop: STOPS[wire][2] })
    })

    test.each([400, 401, 429, 500])('shows an HTTP %i', async (status) => {
      const reply = { error: { status, message: 'Not today.' }, headers: { 'retry-after-ms': '1' } }
      const error = await ask(reply, stream).catch((thrown) => thrown)
      // For a key that is refused, the gateway's SDK has an error and words of its own.
      if (wire === 'vercel-gateway' && status === 401) expect(error.name).toBe('GatewayAuthenticationError')
      else expect([statusOf(error), error.message]).toEqual([status, expect.stringContaining('Not today.')])
    })
  })

  test.each([400, 408, 429, 500, 503])('shows a %i in the middle of a stream', async (status) => {
    await expect(ask({ text, error: { status, message: 'Not today.', afterEvents: 3 } }, true)).rejects.toThrow(
      'Not today.',
    )
  })
})

// The AI SDK checks every event against a schema, which the vendors' SDKs do not.
test.each(FRAMEWORKS)('%s shows an error in the middle of a stream', async (_, wire, run) => {
  const server = await serve([{ text, error: { status: 400, message: 'Not today.', afterEvents: 6 } }])
  const error = await run({ baseUrl: server.baseUrl(wire), prompt: 'Hi', stream: true }).catch((thrown) => thrown)
  expect(error.message).toContain('Not today.')
  expect(error.name).not.toBe('AI_TypeValidationError')
})
