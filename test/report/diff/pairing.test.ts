import { expect, test } from 'vitest'
import { overlap, pairByLikeness, wordsOf } from '../../../src/report/diff/pairing.ts'

function paired(before, after, least = 0) {
  let weighed = 0
  const score = (a, b) => {
    weighed++
    return overlap(wordsOf(a), wordsOf(b))
  }
  return { partners: pairByLikeness(before, after, { keyOf: String, featuresOf: wordsOf, score, least }), weighed }
}
const numbers = Array.from({ length: 500 }, (_, i) => i)

test('many edited items find their partners in any order, and each is weighed against a few', () => {
  const [old, edited] = [(i) => `review the file f${i} now`, (i) => `please review the file f${i}`]
  const { partners, weighed } = paired(numbers.map(old), numbers.map(edited).reverse())
  expect(partners).toEqual(new Map(numbers.map((i) => [edited(i), old(i)])))
  expect(weighed).toBeLessThan(500 * 20)
})

test('items that nothing tells apart all get a partner, as cheaply', () => {
  const side = (name) => numbers.map((i) => `same ${name}${i}`)
  const { partners, weighed } = paired(side('a'), side('b'))
  expect(new Set(partners.values()).size).toBe(500)
  expect(weighed).toBeLessThan(500 * 40)
})

test('unrelated items stay alone', () => {
  expect([...paired(['a b c', 'x'], ['y', 'a b d'], 0.5).partners]).toEqual([['a b d', 'a b c']])
})
