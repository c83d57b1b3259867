import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { differences, firstDifference } from '../../../src/core/json/differences.ts'
import { jsonEqual } from '../../../src/core/json/values.ts'

test('lists changed, missing and extra members in document order', () => {
  expect(differences({ a: [1, 2], b: 1, c: {} }, { constructor: 1, c: {}, a: [1, 3, 4] })).toEqual([
    { path: ['a', 1], before: 2, after: 3 },
    { path: ['a', 2], before: undefined, after: 4 },
    { path: ['b'], before: 1, after: undefined },
    { path: ['constructor'], before: undefined, after: 1 },
  ])
})

test('finds a difference exactly when two values are unequal', async () => {
  await fc.assert(
    fc.property(fc.jsonValue(), fc.jsonValue(), (a, b) => {
      expect(differences(a, structuredClone(a))).toEqual([])
      expect(firstDifference(a, b) === undefined).toBe(jsonEqual(a, b))
    }),
  )
})

test('compares no leaf after the first difference', () => {
  const seen = []
  const sameLeaf = (a, b) => seen.push(a) && a.toLowerCase() === b
  expect(firstDifference(['A', { k: 'B' }, 'C'], ['a', { k: 'x' }, 'y'], { sameLeaf })?.path).toEqual([1, 'k'])
  expect(seen).toEqual(['A', 'B'])
})

test('follows keys that the caller pairs', () => {
  const pairKeys = ({ old }) => ({ new: old })
  expect(differences({ old: 1 }, { new: 2 }, { pairKeys })).toEqual([{ path: ['new'], before: 1, after: 2 }])
})

test('reports a list as one difference when asked to', () => {
  const reportWhole = (_a, _b, count) => count > 1
  expect(differences({ a: [1, 2] }, { a: [3, 4] }, { reportWhole })).toEqual([
    { path: ['a'], before: [1, 2], after: [3, 4] },
  ])
})
