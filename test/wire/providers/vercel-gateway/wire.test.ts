import { expect, test } from 'vitest'
import { replyLimitsOf } from '../../../../src/wire/model/reply-limits.ts'
import { vercelGateway as wire } from '../../../../src/wire/providers/vercel-gateway/wire.ts'
import { readCompletion } from '../../../../src/wire/reply/read-reply.ts'
import { stableFormOf } from '../../../../src/wire/reply/stable-form.ts'
import { encodeReply, scriptedResponse } from '../../../../src/wire/scripted/replies.ts'
import { keysToReplace } from '../../../../src/wire/vendors.ts'
import { channelTexts, chatChunk, readEvents, write } from '../../streams.ts'

const finish = (unified, raw = undefined) => ({ type: 'finish', finishReason: { unified, raw } })
const call = (toolCallId, toolName, input, more = {}) => ({ type: 'tool-call', toolCallId, toolName, input, ...more })
const read = (body) => wire.readRequest(new URL('http://localhost/v4/ai/language-model'), body)
const completionOf = (...events) => readEvents(wire.name, events)

test('a signature that comes with the end of its reasoning goes back on that part', async () => {
  const providerMetadata = { anthropic: { signature: 'c2ln' } }
  const { text, tool_calls, native } = await completionOf(
    { type: 'reasoning-start', id: '0' },
    { type: 'text-start', id: '0' },
    { type: 'reasoning-delta', id: '0', delta: 'Hm.' },
    { type: 'text-delta', id: '0', delta: 'Looking.' },
    { type: 'reasoning-end', id: '0', providerMetadata },
    call('a', 'read', '{"path":"x"}'),
    finish('tool-calls'),
  )
  expect(
    write(wire, { messages: [{ role: 'assistant', content: text, tool_calls, native }] }).body.prompt[0].content,
  ).toEqual([
    { type: 'reasoning', text: 'Hm.', providerOptions: providerMetadata },
    { type: 'text', text: 'Looking.' },
    call('a', 'read', { path: 'x' }),
  ])
})

test('input that no whole call follows is no call', async () => {
  const start = { type: 'tool-input-start', id: 'a', toolName: 'read' }
  const completion = await completionOf(start, { type: 'tool-input-delta', id: 'a', delta: '{"pa' }, finish('length'))
  expect([completion.tool_calls, wire.stopReason(completion)]).toEqual([[], 'max_tokens'])
})

test("the provider's own calls, files and requests for approval are kept apart from the client's calls", async () => {
  const ran = { providerExecuted: true }
  const completion = await completionOf(
    call('a', 'search', '{"q":"x"}', ran),
    { type: 'tool-result', toolCallId: 'a', toolName: 'search', result: 'No.', isError: true },
    call('b', 'mcp.delete', '{}', ran),
    { type: 'tool-approval-request', approvalId: 'p', toolCallId: 'b' },
    { type: 'file', mediaType: 'image/png', data: { type: 'data', data: 'AAAA' } },
    finish('stop'),
  )
  expect(completion).toMatchObject({
    tool_calls: [],
    provider_calls: [{ name: 'search', args: { q: 'x' }, ok: false }],
    media: [{ kind: 'approval' }, { kind: 'image' }],
  })
  expect(completion.native.message.content[1].output).toEqual({ type: 'error-text', value: 'No.' })
})

test('the answer is the text that OpenAI marks as final', async () => {
  const said = (id, delta, phase) => ({ type: 'text-delta', id, delta, providerMetadata: { openai: { phase } } })
  const completion = await completionOf(
    said('0', 'Well. ', 'commentary'),
    said('1', '4', 'final_answer'),
    finish('stop'),
  )
  expect(completion).toMatchObject({ text: 'Well. 4', answer: '4' })
})

test("AI SDK 5's plain finish reason and counts are written for its path, and read", async () => {
  const usage = { prompt_tokens: 30, completion_tokens: 7, cache_read_tokens: 20, reasoning_tokens: 2 }
  const response = scriptedResponse(wire.name, { text: 'Hi', usage }, { url: 'http://localhost/v1/ai/language-model' })
  expect(await response.clone().text()).toContain('"finishReason":"stop","usage":{"inputTokens":30')
  expect(await readCompletion(wire.name, response)).toMatchObject({ finish_reason: 'stop', usage })
})

test.each([
  [finish('error', 'MALFORMED_FUNCTION_CALL'), 'server', 'MALFORMED_FUNCTION_CALL'],
  [{ type: 'error', error: { message: 'Slow down.', statusCode: 429 } }, 'rate_limit', 'Slow down.'],
  [{ type: 'error', error: 'It broke.' }, 'server', 'It broke.'],
])('%j is a failure', async (event, kind, message) => {
  expect(await completionOf(event)).toMatchObject({ kind, message: expect.stringContaining(message) })
})

test.each([
  [{ type: 'json', value: { n: 1 } }, true, { n: 1 }],
  [{ type: 'content', value: [{ type: 'text', text: 'a' }] }, true, 'a'],
  [{ type: 'error-text', value: 'No.' }, false, 'No.'],
  [{ type: 'error-json', value: { code: 1 } }, false, { code: 1 }],
  [{ type: 'execution-denied', reason: 'Not that.' }, false, 'Not that.'],
])('reads the output %j, and writes it again', (output, ok, content) => {
  const request = read({
    prompt: [{ role: 'tool', content: [{ type: 'tool-result', toolCallId: 'a', toolName: 'f', output }] }],
  })
  expect(request.messages).toEqual([{ role: 'tool', results: [{ id: 'a', name: 'f', ok, content }] }])
  expect(read(write(wire, request).body).messages).toEqual(request.messages)
})

test('a cache marker is no part of a turn', () => {
  const providerOptions = { anthropic: { cacheControl: { type: 'ephemeral' } } }
  const { messages } = read({
    prompt: [{ role: 'assistant', content: [{ type: 'text', text: 'a', providerOptions }] }],
  })
  expect(messages).toEqual([{ role: 'assistant', content: 'a' }])
})

test('a tool that is forced by name is the only one allowed', () => {
  expect(replyLimitsOf({ toolChoice: { type: 'tool', toolName: 'f' } })).toMatchObject({
    allowedTools: ['f'],
    mustCall: true,
  })
})

test('two replies that differ only in their ids and fragments have one stable form', () => {
  const reply = { reasoning: 'Let me see.', text: 'I will look.', toolCalls: [{ name: 'f', arguments: { a: 1 } }] }
  const formOf = (options) =>
    stableFormOf(wire, 'text/event-stream', encodeReply(wire, reply, { stream: true, ...options }).frames)
  expect(formOf({ seed: 'a' }).content).toEqual(formOf({ seed: 'b', split: (text) => [text] }).content)
})

test.each([
  ['chat', (content) => chatChunk({ content })],
  ['Responses', (delta) => ({ type: 'response.output_text.delta', delta })],
  ['Anthropic', (text) => ({ type: 'content_block_delta', delta: { type: 'text_delta', text } })],
  ['Gemini', (text) => ({ candidates: [{ content: { parts: [{ text }] } }] })],
  ['Converse', (text) => ({ contentBlockDelta: { delta: { text } } })],
])('raw chunks of %s are fragments of a second copy of the text', (_, raw) => {
  const events = ['sk-', 'abc'].flatMap((delta) => [
    { type: 'raw', rawValue: raw(delta) },
    { type: 'text-delta', id: '0', delta },
  ])
  expect(channelTexts(wire, events)).toEqual(['sk-abc', 'sk-abc'])
})

test('a call that differs from its deltas is found', () => {
  const delta = { type: 'tool-input-delta', id: 'a', delta: '{"n": 1}' }
  expect(wire.disagreement([delta, call('a', 'f', '{"n":1}')])).toBeUndefined()
  expect(wire.disagreement([delta, call('a', 'f', '{"n":2}')])).toMatchObject({ event: 1 })
})

test('a key is made up only for a cassette that calls the gateway', () => {
  expect(keysToReplace({}, new Set([wire]))).toContain('AI_GATEWAY_API_KEY')
  expect(keysToReplace({}, new Set())).not.toContain('AI_GATEWAY_API_KEY')
})
