import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { formatWordDiff, lineDiff, wordDiff } from '../../../src/core/text/word-diff.ts'

test('shows only the changed line, and marks the changed word', () => {
  const prompt = (word) => `You are an agent.\n${word} delete files.\nBe brief.`
  expect(formatWordDiff(prompt('Never'), prompt('Always'))).toBe('  - Never delete files.\n  + Always delete files.')
  const line = (text) => [
    [
      { text, changed: true },
      { text: ' delete files.', changed: false },
    ],
  ]
  expect(wordDiff(prompt('Never'), prompt('Always'))).toEqual({
    hunks: [{ line: 2, before: line('Never'), after: line('Always') }],
    more: false,
  })
  expect(formatWordDiff('same', 'same')).toBe('')
})

test.each([
  ['a b', 'a  b', '  - a·b\n  + a··b'],
  ['a', 'a ', '  - a\n  + a·'],
  ['\ta', '  a', '  - →a\n  + ··a'],
  ['a\nb', 'a\r\nb', '  - a\n  + a␍'],
  ['a', 'a\n', '  + (empty line)'],
  ['', 'a', '  + a'],
  ['a b', 'a\u00a0b', '  - a·b\n  + a\\u{a0}b'],
  ['ab', 'a\u200bb', '  - ab\n  + a\\u{200b}b'],
  ['é', 'e\u0301', '  - \\u{e9}\n  + e\\u{301}'],
])('makes the difference between %j and %j visible', (before, after, shown) => {
  expect(formatWordDiff(before, after)).toBe(shown)
})

test('trims a long line around its changes', () => {
  const line = (a, b) => `${'lead '.repeat(9999)}${a} ${'mid '.repeat(50)}${b} ${'tail '.repeat(9999)}`
  const [before, after] = formatWordDiff(line('one', 'two'), line('ONE', 'TWO')).split('\n')
  expect(before).toMatch(/^ {2}- …lead .* one .*….* two .*…$/)
  expect(after).toMatch(/ ONE .* TWO /)
  expect(after.length).toBeLessThan(160)
})

test('shows a few hunks, and says that there are more', () => {
  const text = (word) => Array.from({ length: 20 }, (_, i) => (i % 2 ? `same ${i}` : `${word} ${i}`)).join('\n')
  expect(wordDiff(text('a'), text('b'))).toMatchObject({ hunks: [{ line: 1 }, { line: 3 }, { line: 5 }], more: true })
})

test.each([' ', '\n', ''])('stays short on unrelated 5 MB texts joined by %j', (joint) => {
  const text = (step) => Array.from({ length: 700_000 }, (_, i) => `w${(i * step) % 999_983}`).join(joint)
  expect(formatWordDiff(text(7919), text(104_729)).length).toBeLessThan(1500)
})

test('each side of a line diff is its whole text', async () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', 'word', ' ', '\n', '\r', '😀'), maxLength: 40 })
  const sideOf = (pairs, side) =>
    pairs.flatMap((pair) => pair.common ?? pair[side]?.map((segment) => segment.text).join('') ?? []).join('\n')
  const property = fc.property(text, text, (before, after) => {
    const pairs = lineDiff(before, after)
    expect([sideOf(pairs, 'before'), sideOf(pairs, 'after')]).toEqual([before, after])
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})
