import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { TextStore } from '../../../src/core/text/text-store.ts'

test('every text is read back as it was, in any order', async () => {
  // Few letters, so that texts share their ends, and emoji that share their first half.
  const text = fc.string({ unit: fc.constantFrom('a', 'b', '😀', '😁', '\ud800'), maxLength: 8 })
  const property = fc.property(fc.array(fc.tuple(text, fc.nat()), { maxLength: 60, size: 'max' }), (texts) => {
    const store = new TextStore()
    const kept = texts.map(([it, rank]) => ({ it, rank, stored: store.add(it) }))
    for (const { it, stored } of kept.sort((a, b) => a.rank - b.rank)) expect(store.read(stored)).toBe(it)
  })
  await fc.assert(property, { seed: 1 })
})

test('conversations that take turns are kept in linear space', () => {
  const store = new TextStore()
  const histories = [[], [], []]
  const stored = Array.from({ length: 300 }, (_, turn) => {
    const messages = histories[turn % 3]
    messages.push(`${turn}`.padEnd(1000, `${turn % 3}`))
    return store.add(JSON.stringify({ messages, tools: 't'.repeat(5000) }))
  })
  expect(stored.reduce((sum, { middle }) => sum + middle.length / 2, 0)).toBeLessThan(1.1 * 300 * 1000)
})
