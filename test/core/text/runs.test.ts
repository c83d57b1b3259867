import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { runFinder } from '../../../src/core/text/runs.ts'

test('it finds the run that a pattern would', async () => {
  const texts = fc.string({ unit: fc.constantFrom('a', 'a', 'b', 'b', ' ', 'á'), maxLength: 40, size: 'max' })
  const property = fc.property(texts, fc.integer({ min: 1, max: 6 }), fc.nat(10), (text, length, from) => {
    const pattern = Object.assign(new RegExp(`[ab]{${length}}`, 'g'), { lastIndex: from })
    expect(runFinder(/[ab]/, length)(text, from)).toBe(pattern.exec(text)?.index ?? -1)
  })
  await fc.assert(property, { seed: 1, numRuns: 1000 })
})
