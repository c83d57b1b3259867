import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { WIRES } from '../../../src/wire/registry.ts'
import { readCompletion } from '../../../src/wire/reply/read-reply.ts'
import { scriptedResponse } from '../../../src/wire/scripted/replies.ts'
import { startScriptedServer } from '../../../src/wire/scripted/server.ts'

const text = fc.string({ unit: 'binary' })
const call = fc.record({ name: fc.constantFrom('f', 'g'), arguments: fc.record({ text }, { noNullPrototype: true }) })
const replies = fc.record({ text, reasoning: text, toolCalls: fc.array(call, { maxLength: 3 }) })

describe.each(WIRES.map(({ name }) => name))('%s', (wire) => {
  const read = (reply, options) => readCompletion(wire, scriptedResponse(wire, reply, options))

  test('gives what was scripted, streamed in any pieces or not at all', async () => {
    const property = fc.asyncProperty(replies, fc.nat(9), async (reply, size) => {
      // A size of 0 stands for the default split. The others may cut a surrogate pair.
      const split = size ? (whole) => whole.match(new RegExp(`.{1,${size}}`, 'gs')) ?? [] : undefined
      const completion = await read(reply, { split })
      expect(completion).toEqual(await read(reply, { stream: false }))
      expect(completion).toMatchObject({
        text: reply.text || null,
        reasoning: reply.reasoning || null,
        tool_calls: reply.toolCalls,
      })
    })
    await fc.assert(property, { seed: 1, numRuns: 60 })
  })

  test.each([true, false])('makes a custom tool call (stream: %s)', async (stream) => {
    const { tool_calls } = await read({ toolCalls: [{ name: 'sh', input: 'ls -l "a b"' }] }, { stream })
    const input = 'ls -l "a b"'
    expect(tool_calls).toMatchObject([{ name: 'sh', arguments: wire === 'openai-chat' ? input : { input } }])
  })

  test('carries usage', async () => {
    const { usage } = await read({
      text: 'a',
      usage: { prompt_tokens: 30, completion_tokens: 7, cache_read_tokens: 20 },
    })
    expect(usage).toMatchObject({ prompt_tokens: 30, completion_tokens: 7, total_tokens: 37 })
  })

  test.each([
    [400, false],
    [429, true],
    [500, true],
    [503, true],
  ])('reports a %i before or inside the stream', async (status, retryable) => {
    for (const afterEvents of [undefined, 0, 2]) {
      const failed = read({ text: 'one two three', error: { status, message: 'Oh no', afterEvents } })
      await expect(failed).rejects.toMatchObject({ retryable, message: expect.stringContaining('Oh no') })
    }
  })

  test('can be cut', async () => {
    await expect(read({ text: 'one two three', cutAfterEvents: 1 })).rejects.toMatchObject({ kind: 'cut' })
  })
})

test.each([
  [{ tool_calls: [] }],
  [{ toolCalls: [{}] }],
  [{ toolCalls: [{ name: 'sh', input: 'ls', arguments: {} }] }],
  [{ stop: 'length' }],
  [{ error: { status: 200 } }],
  [undefined],
])('the reply %j is refused', (reply) => expect(() => scriptedResponse('ollama', reply)).toThrow(/^A scripted reply/))

test.each([
  [{ usage: { input_tokens: 3 } }, /usage: unknown option "input_tokens". The options are: prompt_tokens, /],
  [{ usage: { prompt_tokens: '3' } }, /"prompt_tokens" must be a whole number/],
  [{ toolCalls: [{ name: 'f', args: {} }] }, /tool call: unknown option "args"/],
  [{ error: { status: 500, message: 'Oh no', after: 1 } }, /error: unknown option "after"/],
])('the mistake in %j is named', (reply, message) => expect(() => scriptedResponse('ollama', reply)).toThrow(message))

test('the parts of a completion can be scripted again', async () => {
  const { text, tool_calls, usage, id } = await readCompletion(
    'ollama',
    scriptedResponse('ollama', { toolCalls: [{ name: 'f' }] }),
  )
  const again = await readCompletion('ollama', scriptedResponse('ollama', { text, toolCalls: tool_calls, usage, id }))
  expect(again).toMatchObject({ text: null, id: null, tool_calls, usage })
})

test('an unknown option is refused', async () => {
  expect(() => scriptedResponse('ollama', 'Hi', { streaming: false })).toThrow('unknown option "streaming"')
  await expect(startScriptedServer([], { delay: 5 })).rejects.toThrow('unknown option "delay"')
})
