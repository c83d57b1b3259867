import { expect, test } from 'vitest'
import { ChatCompletionAccumulator } from '../../../../src/wire/providers/openai-chat/accumulator.ts'
import { chatChunk } from '../../streams.ts'

function fold(...chunks) {
  const accumulator = new ChatCompletionAccumulator()
  const before = structuredClone(chunks)
  for (const chunk of chunks) accumulator.push(chunk)
  expect(chunks).toEqual(before)
  return accumulator
}

const calls = (...tool_calls) => chatChunk({ tool_calls })

test('starts empty', () => {
  const empty = fold()
  expect([empty.content(), empty.reasoningContent(), empty.reasoning()]).toEqual(['', '', ''])
  expect([empty.finishReason(), empty.usage(), empty.functionCall()]).toEqual([null, null, null])
  expect(empty.toMessage()).toEqual({ role: 'assistant', content: null })
  expect(empty.toMessages().size).toBe(0)
})

test('concatenates each text on its own, and overwrites the role', () => {
  const delta = (end, role) =>
    chatChunk({ role, content: `c${end}`, refusal: `f${end}`, reasoning: `r${end}`, reasoning_content: `t${end}` })
  const folded = fold(delta(1, 'assistant'), delta(2, 'model'), chatChunk({ role: '', content: null }))
  expect([folded.content(), folded.reasoning(), folded.reasoningContent()]).toEqual(['c1c2', 'r1r2', 't1t2'])
  expect(folded.toMessage()).toEqual({
    role: 'model',
    content: 'c1c2',
    refusal: 'f1f2',
    reasoning: 'r1r2',
    reasoning_content: 't1t2',
  })
})

test('keys choices by index, in order, and reads choice 0', () => {
  const choice = (index, content) => ({ index, delta: { content }, finish_reason: content })
  const folded = fold({ choices: [choice(10, 'x'), choice(2, 'y')] })
  expect([folded.toMessage(), folded.finishReason()]).toEqual([{ role: 'assistant', content: null }, null])
  folded.push({ choices: [choice(2, 'z'), choice(0, 'a')] })
  expect([...folded.toMessages()].map(([index, { content }]) => `${index}${content}`)).toEqual(['0a', '2yz', '10x'])
  expect(folded.content()).toBe('a')
})

test('keeps the last finish reason and usage, and never sums', () => {
  const folded = fold(
    { ...chatChunk({}, 'length'), usage: { total_tokens: 1 } },
    { ...chatChunk({}, 'stop'), usage: { total_tokens: 2 } },
    { ...chatChunk({}, ''), usage: null },
  )
  expect([folded.finishReason(), folded.usage()]).toEqual(['stop', { total_tokens: 2 }])
})

test('keys tool fragments by their own index, and overwrites what they carry', () => {
  const folded = fold(
    calls({ index: 1, id: 'b', type: 'other', function: { name: 'g', arguments: '[' } }),
    calls(
      { id: 'x', function: { name: 'x', arguments: '{' } },
      { index: 1, id: '', type: null, function: { name: '', arguments: ']' } },
    ),
    calls({ index: 0, id: 'a', function: { name: 'f', arguments: '}' } }),
  )
  expect(folded.toMessage().tool_calls).toEqual([
    { id: 'a', type: 'function', function: { name: 'f', arguments: '{}' } },
    { id: 'b', type: 'other', function: { name: 'g', arguments: '[]' } },
  ])
})

test('assembles a legacy function call', () => {
  const piece = (name, text) => chatChunk({ function_call: { name, arguments: text } })
  const folded = fold(piece('x', ''), piece('f', '{'), piece(null, '}'))
  expect(folded.functionCall()).toEqual({ name: 'f', arguments: '{}' })
  expect(folded.toMessage().function_call).toEqual({ name: 'f', arguments: '{}' })
})

test('a clone, and a message already taken, do not follow later chunks', () => {
  const chunk = chatChunk({
    content: 'a',
    function_call: { arguments: 'a' },
    tool_calls: [{ function: { arguments: 'a' } }],
    reasoning_details: [{ text: 'a' }],
  })
  const original = fold(chunk)
  const [copy, taken] = [original.clone(), original.toMessage()]
  original.push(chunk)
  expect([copy.toMessage(), taken]).toEqual([fold(chunk).toMessage(), fold(chunk).toMessage()])
  copy.push(chunk)
  expect(copy.toMessage()).toEqual(original.toMessage())
})
