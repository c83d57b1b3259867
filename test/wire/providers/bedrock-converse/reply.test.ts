import { expect, test } from 'vitest'
import { awsEventStream } from '../../../../src/wire/framing/aws-event-stream.ts'
import { bedrockConverse as wire } from '../../../../src/wire/providers/bedrock-converse/wire.ts'
import { readCompletion } from '../../../../src/wire/reply/read-reply.ts'

const start = (contentBlockIndex, start) => ['contentBlockStart', { contentBlockIndex, start }]
const delta = (contentBlockIndex, delta) => ['contentBlockDelta', { contentBlockIndex, delta }]
const stop = (stopReason) => ['messageStop', { stopReason }]

function stream(...events) {
  const frames = awsEventStream.write(events.map(([name, data]) => ({ name, data: JSON.stringify(data) })))
  const headers = { 'content-type': awsEventStream.contentType }
  return readCompletion('bedrock-converse', new Response(Buffer.concat(frames), { headers }))
}

test('every kind of block takes its unstreamed form', async () => {
  const serverCall = { toolUseId: 's', name: 'code', type: 'server_tool_use' }
  const completion = await stream(
    delta(0, { reasoningContent: { text: 'Hm' } }),
    delta(0, { reasoningContent: { signature: 'c2ln' } }),
    delta(1, { reasoningContent: { redactedContent: btoa('a') } }),
    delta(1, { reasoningContent: { redactedContent: btoa('b') } }),
    delta(2, { text: '' }),
    start(3, { toolUse: serverCall }),
    start(4, { toolResult: { toolUseId: 's' } }),
    delta(4, { toolResult: [{ text: '1' }] }),
    delta(5, { citation: { title: 'facts' } }),
    delta(5, { text: 'One.' }),
    start(6, { toolUse: { toolUseId: 'a', name: 'f' } }),
    stop('tool_use'),
  )
  expect(completion).toMatchObject({ text: 'One.', reasoning: 'Hm', tool_calls: [{ id: 'a', arguments: {} }] })
  expect(completion.native.message.content).toEqual([
    { reasoningContent: { reasoningText: { text: 'Hm', signature: 'c2ln' } } },
    { reasoningContent: { redactedContent: btoa('ab') } },
    { toolUse: { ...serverCall, input: {} } },
    { toolResult: { toolUseId: 's', content: [{ text: '1' }] } },
    { citationsContent: { content: [{ text: 'One.' }], citations: [{ title: 'facts' }] } },
    { toolUse: { toolUseId: 'a', name: 'f', input: {} } },
  ])
})

test('broken arguments are a cut without a stop reason, and the raw string with one', async () => {
  const events = [start(0, { toolUse: { toolUseId: 'a', name: 'f' } }), delta(0, { toolUse: { input: '{"p":' } })]
  await expect(stream(...events)).rejects.toMatchObject({ kind: 'cut' })
  expect((await stream(...events, stop('tool_use'))).tool_calls[0].arguments).toBe('{"p":')
})

test('usage comes after the stop, and counts the cache as input', async () => {
  const usage = { inputTokens: 1, cacheReadInputTokens: 10, cacheWriteInputTokens: 100, outputTokens: 5 }
  expect((await stream(stop('end_turn'), ['metadata', { usage }])).usage).toMatchObject({
    prompt_tokens: 111,
    cache_write_tokens: 100,
    total_tokens: 116,
  })
})

test.each([
  ['guardrail_intervened', 'refusal'],
  ['model_context_window_exceeded', 'max_tokens'],
  ['stop_sequence', 'stop_sequence'],
])('stop reason %s', async (sent, normal) => expect(wire.stopReason(await stream(stop(sent)))).toBe(normal))

test.each([
  ['throttlingException', true],
  ['serviceUnavailableException', true],
  ['internalServerException', true],
  ['modelStreamErrorException', true],
  ['validationException', false],
])('%s in a stream', async (name, retryable) => {
  const failing = stream(delta(0, { text: 'a' }), [name, { message: 'No.' }])
  await expect(failing).rejects.toMatchObject({ retryable, message: expect.stringContaining('No.') })
})

test('text runs across blocks, and each call has its own channel', () => {
  const events = [0, 1].flatMap((i) => [delta(i, { text: 'a' }), delta(i, { toolUse: { input: '{' } })])
  const [a, b, c, d] = events.map(([name, data]) => wire.fragments(data, name)[0].channel)
  expect([a === c, new Set([a, b, d]).size]).toEqual([true, 3])
  expect(wire.fragments(delta(0, { reasoningContent: { signature: 'c2ln' } })[1], null)).toEqual([])
})
