import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { valuesIn } from '../../../src/core/json/spans.ts'
import { JsonTokenizer } from '../../../src/core/json/tokenizer.ts'

const awkward = fc.string({ unit: fc.constantFrom(...'"\\{}[],: a\n') })
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(awkward, fc.integer(), fc.constant(null), tie('list'), tie('object')),
  list: fc.array(tie('value'), { maxLength: 3 }),
  object: fc.dictionary(awkward, tie('value'), { maxKeys: 3, noNullPrototype: true }),
}))

test('reads text that is not JSON, and a string that is left open', () => {
  const text = 'data: {"a": [1e3, oops"x\\"'
  const found = []
  const token = new JsonTokenizer(text)
  while (token.next()) found.push(text.slice(token.start, token.end))
  expect(found).toEqual(['data', ':', '{', '"a"', ':', '[', '1e3', ',', 'oops', '"x\\"'])
  expect(token).toMatchObject({ kind: 'string', isOpenString: true, depth: 2 })
})

test('finds the same brackets wherever the text is cut', async () => {
  function brackets(pieces) {
    const found = []
    const token = new JsonTokenizer()
    let before = 0
    for (const piece of pieces) {
      token.continueWith(piece)
      while (token.next()) if ('{}[]'.includes(token.kind)) found.push([before + token.start, token.depth])
      before += piece.length
    }
    return found
  }
  const property = fc.property(value, fc.integer({ min: 1, max: 5 }), (data, size) => {
    const text = JSON.stringify([data])
    const pieces = text.match(new RegExp(`.{1,${size}}`, 'g')).flatMap((piece) => [piece, ''])
    expect(brackets(pieces)).toEqual(brackets([text]))
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})

test('gives every value its path and its place', async () => {
  const count = (data) =>
    (data && typeof data === 'object' ? Object.values(data) : []).reduce((n, it) => n + count(it), 1)
  const property = fc.property(value, fc.nat(2), (data, indent) => {
    const text = JSON.stringify(data, null, indent)
    let seen = 0
    for (const { path, start, end } of valuesIn(text)) {
      expect(JSON.parse(text.slice(start, end))).toEqual(path.reduce((at, step) => at[step], data))
      seen++
    }
    expect(seen).toBe(count(data))
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})
