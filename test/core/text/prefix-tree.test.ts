import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { PrefixTree } from '../../../src/core/text/prefix-tree.ts'
import { offsetsOf } from '../../../src/values/edit/edits.ts'

const letters = (minLength, maxLength) => fc.string({ unit: fc.constantFrom('a', 'b', '!', 'é'), minLength, maxLength })

test('it finds what a search for each string would', async () => {
  const property = fc.property(fc.uniqueArray(letters(1, 5)), letters(0, 40), (keys, text) => {
    const tree = new PrefixTree()
    for (const key of keys) tree.add(key, key)
    const found = tree.findIn(text, Infinity).map(({ start, item }) => `${start} ${item}`)
    expect(found.sort()).toEqual(keys.flatMap((key) => offsetsOf(key, text).map((at) => `${at} ${key}`)).sort())
  })
  await fc.assert(property, { seed: 3, numRuns: 500 })
})
