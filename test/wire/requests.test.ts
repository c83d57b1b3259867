import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { wireNamed, wireOf } from '../../src/wire/registry.ts'
import { request, write } from './streams.ts'

test.each([
  ['/openai/deployments/prod/chat/completions', 'openai-chat'],
  ['/v1/account/gateway/compat/chat/completions', 'openai-chat'],
  ['/anthropic/v1/messages', 'anthropic'],
  ['/v1/projects/p/locations/l/publishers/anthropic/models/claude@1:rawPredict', 'anthropic'],
  ['/v1/projects/p/locations/l/publishers/anthropic/models/count-tokens:rawPredict', undefined],
  ['/model/arn:aws:bedrock:us-east-1:1:inference-profile/p/invoke-with-response-stream', 'bedrock-invoke'],
  ['/model/m/count-tokens', undefined],
  ['/ollama/api/generate', 'ollama'],
  ['/v4/ai/language-model', 'vercel-gateway'],
  ['/v4/ai/embedding-model', undefined],
  ['/v1/account/gateway/cohere/v2/chat', 'cohere'],
  ['/v1beta/interactions', 'gemini-interactions'],
  ['/v1/interactions', 'gemini-interactions'],
  ['/v1/account/gateway/google-ai-studio/v1/interactions', 'gemini-interactions'],
  ['/v1beta1/projects/p/locations/global/interactions', 'gemini-interactions'],
  ['/v1beta/interactions/v1_a/cancel', undefined],
  ['/api/v1/interactions', undefined],
  ['/interactions', undefined],
  ['/api/v2/chat', undefined],
  ['/v1/chat', undefined],
  ['/api/messages', undefined],
  ['/inbox/messages', undefined],
  ['/v1/threads/t/messages', undefined],
  ['/v1/messages/count_tokens', undefined],
  ['/api/chats', undefined],
])('%s belongs to %s', (path, name) => {
  expect(wireOf({ method: 'POST', url: `http://localhost${path}` })?.name).toBe(name)
})

const NAMES = 'openai-chat anthropic bedrock-invoke ollama vercel-gateway cohere gemini-interactions'.split(' ')

describe.each(NAMES)('%s', (name) => {
  const wire = wireNamed(name)

  test.each([
    ['a', 'b'],
    [null, null],
  ])('reads back a request whose calls have the ids %s and %s', (...ids) => {
    const tools = ['f', 'g']
    const sent = request({
      system: 'Be brief.',
      stream: true,
      outputSchema: { type: 'object' },
      tools: [{ name: 'f', description: 'Does f.', parameters: { type: 'object' } }],
      messages: [
        { role: 'user', content: 'Go.' },
        {
          role: 'assistant',
          content: null,
          tool_calls: ids.map((id, i) => ({ id, name: tools[i], arguments: { i } })),
        },
        { role: 'tool', results: ids.map((id, i) => ({ id, name: tools[i], ok: true, content: `${i}` })) },
        { role: 'user', content: 'More.' },
        { role: 'system', content: 'Last turn.' },
        { role: 'assistant', content: 'Done.' },
      ],
      options: { temperature: 0 },
    })
    const { url, body, headers } = write(wire, sent)
    expect(wire.readRequest(new URL(url), body, headers)).toEqual({
      ...sent,
      options: expect.objectContaining(sent.options),
    })
  })

  test("sends another wire's turn as plain text", () => {
    const messages = [{ role: 'assistant', content: 'a', native: { wire: 'gemini', message: { parts: [] } } }]
    expect(write(wire, { messages }).body).toEqual(
      write(wire, { messages: [{ role: 'assistant', content: 'a' }] }).body,
    )
  })

  test('reads a document of any shape without throwing', async () => {
    const words =
      'messages role content tool_calls function arguments type choices delta message index usage tools error thinking reasoning_details logprobs assistant tool tool_use tool_result text content_block_delta content_block_start content_block prompt output input delta providerOptions providerMetadata tool-call tool-result tool-approval-request file text-delta finish finishReason tool-call-start tool_plan step steps outputs interaction event_type step.start step.delta function_call function_result model_output user_input thought summary'
    const word = fc.constantFrom(...words.split(' '))
    const { object } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 6 },
        fc.oneof(word, fc.nat(2), fc.constant(null)),
        tie('object'),
        fc.array(tie('object'), { maxLength: 2 }),
      ),
      object: fc.dictionary(word, tie('value'), { maxKeys: 4, noNullPrototype: true }),
    }))
    const property = fc.property(object, (inner) => {
      const body = {
        ...inner,
        messages: [{ role: 'assistant', ...inner }, inner],
        prompt: [{ role: 'assistant', content: [inner] }, { role: 'tool', content: [inner] }, inner],
        choices: [{ delta: inner, message: inner }],
      }
      const accumulator = wire.accumulator()
      accumulator.push(body, null)
      for (const read of [wire.readReply, wire.readError, wire.fragments]) read(body, null)
      expect(accumulator.completion().tool_calls).toBeInstanceOf(Array)
      expect(wire.readRequest(new URL('http://localhost/'), body).messages).toBeInstanceOf(Array)
    })
    await fc.assert(property, { seed: 1, numRuns: 200 })
  })
})
