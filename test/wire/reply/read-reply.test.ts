import { describe, expect, test } from 'vitest'
import { now } from '../../../src/core/clock.ts'
import { parseCompletion } from '../../../src/wire/model/completion.ts'
import { openaiChat } from '../../../src/wire/providers/openai-chat/wire.ts'
import { wireNamed } from '../../../src/wire/registry.ts'
import { MISS_PREFIX } from '../../../src/wire/reply/provider-error.ts'
import { completionOf, outcomeOf, readCompletion, readTimedCompletion } from '../../../src/wire/reply/read-reply.ts'
import { encodeReply, scriptedResponse } from '../../../src/wire/scripted/replies.ts'
import { chatChunk, readEvents, SSE, sseText } from '../streams.ts'

const [role, said, stop] = [
  chatChunk({ role: 'assistant', content: '' }),
  chatChunk({ content: 'a' }),
  chatChunk({}, 'stop'),
]
const recorded = (events, more) => ({
  status: 200,
  headers: SSE,
  frames: events.map((event) => Buffer.from(sseText([event]))),
  delays: null,
  end: 'complete',
  ...more,
})
const readBody = (body, init) => readCompletion('openai-chat', new Response(body, init)).catch((error) => error)

/** Sends these events, then stays open or fails. */
function openStream(events, failure) {
  const state = { cancelled: false }
  const body = new ReadableStream({
    start: (controller) => controller.enqueue(Buffer.from(sseText(events))),
    pull: (controller) => failure && controller.error(failure),
    cancel: () => {
      state.cancelled = true
    },
  })
  return { response: new Response(body, { headers: SSE }), state }
}

describe('time to first token', () => {
  test('runs to the first content, and is at least 1', () => {
    expect(completionOf(openaiChat, recorded([role, said, said, stop], { delays: [100, 20, 3, 4] })).ttft_ms).toBe(120)
    expect(completionOf(openaiChat, recorded([said, stop], { delays: [0, 9] })).ttft_ms).toBe(1)
  })

  test('is null when nothing measured it', async () => {
    const document = { ...encodeReply(openaiChat, 'a', { stream: false }), delays: [5], end: 'complete' }
    for (const reply of [document, recorded([said, stop]), recorded([role, stop], { delays: [5, 5] })]) {
      expect(completionOf(openaiChat, reply).ttft_ms).toBeNull()
    }
    expect((await readEvents('openai-chat', [said, stop])).ttft_ms).toBeNull()
  })

  test('counts from when the request was sent', async () => {
    const { ttft_ms } = await readTimedCompletion(openaiChat, scriptedResponse('openai-chat', 'a'), now() - 500)
    expect(ttft_ms).toBeGreaterThanOrEqual(500)
  })
})

describe('how a reply ends', () => {
  test.each(['complete', 'reset', 'aborted', 'open'])('%s is whole after a finish reason, and a cut before', (end) => {
    expect(completionOf(openaiChat, recorded([said, stop], { end })).text).toBe('a')
    expect(outcomeOf(openaiChat, recorded([said], { end }))).toMatchObject({
      kind: 'cut',
      retryable: true,
      partial: { text: 'a' },
    })
  })

  test('status 0 is a failed connection', () => {
    expect(() => completionOf(openaiChat, recorded([], { status: 0 }))).toThrow(
      expect.objectContaining({ kind: 'transport' }),
    )
  })

  test.each([['[DONE]'], [{ error: { message: 'no' } }]])('a stream left open after %j is let go', async (last) => {
    const { response, state } = openStream([said, last])
    const outcome = await readCompletion('openai-chat', response).catch((error) => error.partial)
    expect([outcome.text, state.cancelled]).toEqual(['a', true])
  })

  test('a lost connection is a cut, and an abort is itself', async () => {
    const [lost, abort, reason] = [new TypeError('terminated'), AbortSignal.abort().reason, new Error('enough')]
    await expect(readCompletion('openai-chat', openStream([said], lost).response)).rejects.toMatchObject({
      kind: 'cut',
      cause: lost,
    })
    await expect(readCompletion('openai-chat', openStream([said], abort).response)).rejects.toBe(abort)
    await expect(
      readTimedCompletion(openaiChat, openStream([said], reason).response, 0, AbortSignal.abort(reason)),
    ).rejects.toBe(reason)
  })

  test('a last event counts without its blank line, if its JSON is complete', async () => {
    const body = sseText([said, stop]).trimEnd()
    expect((await readBody(body)).finish_reason).toBe('stop')
    expect((await readBody(body.slice(0, -1))).kind).toBe('cut')
  })

  test('events with no blank lines between them are read', async () => {
    expect((await readBody(sseText([said, said, '[DONE]']).replaceAll('\n\n', '\n'))).text).toBe('aa')
  })

  test('a damaged event is never skipped in silence', async () => {
    expect((await readEvents('openai-chat', [said, '{"choi', stop])).kind).toBe('cut')
    const bedrock = wireNamed('bedrock-converse')
    const reply = encodeReply(bedrock, 'one two three', { stream: true })
    reply.frames[2][20] ^= 1
    expect(outcomeOf(bedrock, { ...reply, delays: null, end: 'complete' }).kind).toBe('cut')
  })

  test.each([
    ['', 'cut'],
    ['{"choices":[', 'cut'],
    ['{"ok":true}', 'request'],
    ['<title>Sign in</title>', 'request'],
  ])('a 200 with the body %j is a %s error', async (body, kind) => expect((await readBody(body)).kind).toBe(kind))

  test('a body that was already read is a usage error', async () => {
    const response = new Response('{}')
    await response.text()
    await expect(readCompletion('openai-chat', response)).rejects.toMatchObject({ code: 'usage' })
  })
})

describe('classification', () => {
  test.each([
    [400, `${MISS_PREFIX}no such call`, 'miss', false],
    [400, 'bad tool', 'request', false],
    [400, "This model's maximum context length is 8192 tokens", 'context_overflow', false],
    [400, 'prompt is too long: 9 tokens > 8 maximum', 'context_overflow', false],
    [400, 'Your credit balance is too low', 'quota', false],
    [400, 'API key not valid', 'auth', false],
    [401, 'no', 'auth', false],
    [402, 'no', 'quota', false],
    [408, 'no', 'timeout', true],
    [409, 'no', 'server', true],
    [429, 'Too many tokens, please wait', 'rate_limit', true],
    [429, 'You exceeded your current quota', 'quota', false],
    [429, 'You exceeded your current quota. Please retry in 4.5s.', 'rate_limit', true],
    [500, 'no', 'server', true],
    [529, 'no', 'overloaded', true],
  ])('%i "%s" is %s', async (status, message, kind, retryable) => {
    const error = await readBody(JSON.stringify({ error: { message } }), { status, headers: SSE })
    expect(error).toMatchObject({ kind, retryable, status, message: expect.stringContaining(message) })
  })

  test.each([
    ['<html><title>Bad gateway</title><script>x()</script>', 'Bad gateway'],
    ['error code: 1015', 'error code: 1015'],
    ['data: {"error":{"message":"no"}}\n\n', 'no'],
    ['[{"error":{"message":"no"}}]', 'no'],
    ['{"detail":[{"loc":["tools",0],"msg":"required"}]}', 'tools.0: required'],
    ['', 'the reply has no body'],
  ])('the error body %j says %j', async (body, message) => {
    expect((await readBody(body, { status: 502 })).message).toBe(`HTTP 502: ${message}`)
  })

  test.each([
    [{ 'retry-after': '1.5' }, 1500],
    [{ 'retry-after': '0', 'retry-after-ms': '20' }, 20],
    [{ 'retry-after': 'Thu, 01 Jan 2026 00:00:07 GMT', date: 'Thu, 01 Jan 2026 00:00:00 GMT' }, 7000],
    [{ 'retry-after': 'Thu, 01 Jan 1970 00:00:07 GMT' }, 0],
    [{ 'retry-after': 'soon' }, null],
  ])('%j asks for a wait of %s', async (headers, wait) => {
    expect((await readBody('{}', { status: 429, headers })).retryAfterMs).toBe(wait)
  })
})

test('an AWS event stream is recognised without its content type', async () => {
  const bytes = await scriptedResponse('bedrock-converse', 'Hi there').bytes()
  expect((await readCompletion('bedrock-converse', new Response(bytes))).text).toBe('Hi there')
})

test('a token that is sent as a number is text', async () => {
  const chunks = ['v', 1, '.', 0].map((content) => chatChunk({ content }))
  expect((await readEvents('openai-chat', [...chunks, stop])).text).toBe('v1.0')
})

test('what is not a response or a completion is refused', async () => {
  await expect(readCompletion('ollama', Promise.resolve(new Response()))).rejects.toThrow('Await the fetch')
  expect(() => parseCompletion({})).toThrow('use completionResponse')
  expect(() => parseCompletion('{"usage":{"prompt_tokens":"1"}}')).toThrow('token counts')
})
