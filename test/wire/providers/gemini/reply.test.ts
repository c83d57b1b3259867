import { expect, test } from 'vitest'
import { jsonArray, sse } from '../../../../src/wire/framing/text-framings.ts'
import { gemini as wire } from '../../../../src/wire/providers/gemini/wire.ts'
import { readCompletion } from '../../../../src/wire/reply/read-reply.ts'
import { channelTexts } from '../../streams.ts'

const chunk = (parts, more = {}) => ({ candidates: [{ content: { role: 'model', parts }, ...more }] })
const stop = chunk([{ text: '' }], { finishReason: 'STOP' })
const calling = (functionCall) => chunk([{ functionCall }])
const pieces = (...partialArgs) => calling({ partialArgs, willContinue: true })

function stream(chunks, framing = sse) {
  const frames = framing.write(chunks.map((data) => ({ name: null, data: JSON.stringify(data) })))
  const headers = { 'content-type': framing.contentType }
  return readCompletion('gemini', new Response(Buffer.concat(frames), { headers }))
}

test.each([sse, jsonArray])('a signature stays on its own part ($name)', async (framing) => {
  const parts = [{ text: 'Hm', thought: true }, { text: 'Hel' }, { text: 'lo' }, { text: '', thoughtSignature: 'c2ln' }]
  const completion = await stream([...parts.map((part) => chunk([part])), stop], framing)
  expect(completion).toMatchObject({ text: 'Hello', reasoning: 'Hm' })
  expect(completion.native.message.parts).toEqual([parts[0], { text: 'Hello' }, parts[3]])
})

test('arguments that stream by path make one call each', async () => {
  const completion = await stream([
    chunk([{ functionCall: { name: 'f', willContinue: true }, thoughtSignature: 'c2ln' }]),
    pieces({ jsonPath: '$.city', stringValue: 'Bos', willContinue: true }),
    pieces({ jsonPath: '$.city', stringValue: 'ton' }, { jsonPath: '$.days[0].n', numberValue: 0 }),
    pieces({ jsonPath: "$.days[1]['a.b']", boolValue: false }, { jsonPath: '$.none', nullValue: null }),
    pieces({ jsonPath: '$.tags[]' }),
    calling({}),
    calling({ name: 'g', willContinue: true }),
    calling({ partialArgs: [{ jsonPath: '$.__proto__.x', numberValue: 1 }] }),
    stop,
  ])
  const args = { city: 'Boston', days: [{ n: 0 }, { 'a.b': false }], none: null, tags: [] }
  expect(completion.native.message.parts[0]).toEqual({ functionCall: { name: 'f', args }, thoughtSignature: 'c2ln' })
  expect(JSON.stringify(completion.tool_calls.slice(1))).toBe(
    '[{"id":null,"name":"g","arguments":{"__proto__":{"x":1}}}]',
  )
  expect(wire.stopReason(completion)).toBe('tool_use')
})

test.each([
  [1, 'STOP', 'end_turn'],
  [2, 'MAX_TOKENS', 'max_tokens'],
  [3, 'SAFETY', 'refusal'],
  [9, '9', '9'],
  ['MALFORMED_FUNCTION_CALL', 'MALFORMED_FUNCTION_CALL', 'MALFORMED_FUNCTION_CALL'],
])('finish reason %s', async (finishReason, named, normal) => {
  const completion = await stream([{ candidates: [{ finishReason }] }])
  expect([completion.finish_reason, wire.stopReason(completion)]).toEqual([named, normal])
})

test('a blocked prompt is a refusal, not a cut stream', async () => {
  const blocked = { promptFeedback: { blockReason: 'OTHER' }, usageMetadata: { promptTokenCount: 7 } }
  const completion = await stream([blocked])
  expect(completion).toMatchObject({ text: null, finish_reason: 'OTHER', usage: { prompt_tokens: 7 } })
  expect(wire.stopReason(completion)).toBe('refusal')
  expect(await readCompletion('gemini', Response.json(blocked))).toEqual(completion)
})

test('only the first candidate counts, wherever it is', async () => {
  const other = chunk([{ text: 'B' }], { index: 1, finishReason: 'STOP' })
  const both = { candidates: [...other.candidates, ...chunk([{ text: 'A' }]).candidates] }
  await expect(stream([both, other])).rejects.toMatchObject({ kind: 'cut', partial: { text: 'A' } })
})

test('server-side tools and sources are kept, and are neither text nor calls', async () => {
  const parts = [{ executableCode: { code: '1' } }, { codeExecutionResult: { output: '1' } }]
  const cite = (uri) => chunk([], { citationMetadata: { citations: [{ uri }] } })
  const completion = await stream([chunk(parts), cite('a'), cite('b'), stop])
  expect(completion).toMatchObject({ text: null, tool_calls: [] })
  const citationMetadata = { citations: [{ uri: 'a' }, { uri: 'b' }] }
  expect(completion.native.message).toEqual({ role: 'model', parts, citationMetadata })
})

test.each([
  [{ code: 503, status: 'UNAVAILABLE' }, true],
  [{ code: 429, status: 'RESOURCE_EXHAUSTED' }, true],
  [{ code: 400, status: 'INVALID_ARGUMENT' }, false],
])('an error in a stream: %j', async (error, retryable) => {
  const failing = stream([chunk([{ text: 'a' }]), { error: { ...error, message: 'No.' } }], jsonArray)
  await expect(failing).rejects.toMatchObject({ retryable, message: expect.stringContaining('No.') })
})

test('a bad key is an auth failure, though its status is 400', async () => {
  const details = [{ reason: 'API_KEY_INVALID' }]
  const body = { error: { code: 400, message: 'API key not valid.', status: 'INVALID_ARGUMENT', details } }
  await expect(readCompletion('gemini', Response.json(body, { status: 400 }))).rejects.toMatchObject({ kind: 'auth' })
})

test('text, thoughts and each streamed argument have their own channels', () => {
  const partialArgs = [{ jsonPath: '$.a', stringValue: 'x' }]
  const found = wire.fragments(
    chunk([{ text: 'a' }, { text: 'b', thought: true }, { functionCall: { partialArgs } }]),
    null,
  )
  expect(new Set(found.map((fragment) => fragment.channel)).size).toBe(3)
  expect(found.map((fragment) => fragment.path.slice(4).join('.'))).toEqual([
    '0.text',
    '1.text',
    '2.functionCall.partialArgs.0.stringValue',
  ])
})

test("Code Assist's wrapped chunks read like plain ones", async () => {
  const chunks = [chunk([{ text: 'a' }]), chunk([{ text: 'b' }]), stop]
  const wrapped = chunks.map((response) => ({ response, traceId: 't' }))
  expect(await stream(wrapped)).toEqual(await stream(chunks))
  expect(channelTexts(wire, wrapped)).toEqual(['ab'])
})
