import { deepStrictEqual } from 'node:assert'
import { Socket } from 'node:net'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { escapeTags, fromTagged, toTagged } from '../../../src/core/json/tagged.ts'

const copied = (value) => fromTagged(JSON.parse(JSON.stringify(toTagged(value))))

const key = fc.constantFrom('a', '1', '__proto__', '$date', '$$date', '$set', '$undefined', '$error', '$other')
const objectOf = (value) => fc.array(fc.tuple(key, value), { maxLength: 2 }).map(Object.fromEntries)

test('any value comes back as it was', async () => {
  const leaf = fc.oneof(
    fc.constantFrom(null, true, /a\/b/giu, new URL('https://a.example/?b'), new DataView(new ArrayBuffer(2))),
    fc.string({ unit: 'binary' }),
    fc.string({ unit: 'binary' }).map((text) => Buffer.from(`\uFEFF${text}`)),
    fc.double(),
    fc.bigInt(),
    fc.date({ noInvalidDate: true }),
    fc.uint8Array().chain((bytes) => fc.constantFrom(bytes.subarray(1), bytes.buffer, Buffer.from(bytes))),
    fc.float64Array(),
    fc.bigInt64Array(),
  )
  const { value } = fc.letrec((tie) => {
    const item = fc.option(tie('value'), { nil: undefined })
    const list = fc.array(item, { maxLength: 3 })
    const map = fc.array(fc.tuple(fc.oneof(key, item), item), { maxLength: 3 }).map((pairs) => new Map(pairs))
    const set = list.map((items) => new Set(items))
    return { value: fc.oneof({ maxDepth: 3 }, leaf, list, objectOf(tie('value')), map, set) }
  })
  await fc.assert(
    fc.property(value, (it) => deepStrictEqual(copied(it), it)),
    { seed: 1, numRuns: 1000 },
  )
})

test('JSON is stored as it is, apart from what looks tagged', () => {
  const data = { a: [1, null, 'b'], $set: 1, c: { $ref: '#' }, d: { $date: 0 }, e: { $$map: { $url: 1 } } }
  const stored = { ...data, d: { $$date: 0 }, e: { $$$map: { $$url: 1 } } }
  expect([toTagged(data), escapeTags(data)]).toEqual([stored, stored])
  expect(copied({ $date: 0, gone: undefined })).toEqual({ $date: 0 })
})

test('a Map keeps its order, and a Date stays invalid', () => {
  const keys = ['b', '2', '1']
  expect([...copied(new Map(keys.map((it) => [it, 0]))).keys()]).toEqual(keys)
  expect(copied(new Date(Number.NaN)).getTime()).toBeNaN()
})

test('refuses what would come back as something else', () => {
  const circle = { a: [] }
  circle.a.push(circle)
  expect(() => toTagged(circle)).toThrow('is circular at a[0]')
  expect(() => toTagged([Symbol()])).toThrow('holds a symbol at [0]')
  expect(() => toTagged(new (class Cache extends Map {})())).toThrow('holds an instance of Cache')
  expect(() => toTagged(JSON.parse(`${'['.repeat(300)}${']'.repeat(300)}`))).toThrow('nested too deeply')
})

test.for([
  { $date: 'soon' },
  { $bigint: '' },
  { $number: 'many' },
  { $bytes: '!' },
  { $binary: ['Function', { $utf8: 'a' }] },
  { $set: 'ab' },
  { $map: [1] },
  { $error: {} },
])('refuses the content of %j', (json) => {
  expect(() => fromTagged([json])).toThrow(`"${Object.keys(json)}" holds`)
})

test('an error keeps its class, cause, errors and getters, and which of them are enumerable', () => {
  class Busy extends RangeError {
    get retries() {
      return 2n
    }
    get broken() {
      throw new Error('No.')
    }
  }
  const cause = Object.assign(new Busy('busy'), { name: 'Busy', code: 7, thrown: 1 })
  const error = copied(new AggregateError([new DOMException('late', 'TimeoutError'), 'text'], 'all', { cause }))
  expect([error.constructor, error.message, Object.keys(error)]).toEqual([AggregateError, 'all', []])
  expect([error.cause.constructor, error.cause.retries, error.cause.thrown]).toEqual([RangeError, 2n, 1])
  expect({ ...error.cause }).toEqual({ name: 'Busy', code: 7 })
  const [late, text] = error.errors
  expect([late.constructor, late.name, late.code, text]).toEqual([DOMException, 'TimeoutError', 23, 'text'])
})

test('of an error that is tied to a connection, the data is kept', () => {
  class HeaderList {
    'retry-after' = '3'
  }
  const [error, request, config] = [new Error('429'), new Socket(), { url: '/a', adapter() {} }]
  const response = { status: 429, data: { why: ['slow'] }, headers: new HeaderList(), config, request, error }
  expect({ ...copied(Object.assign(error, { config, request, response })) }).toEqual({
    config: { url: '/a' },
    response: { status: 429, data: { why: ['slow'] }, headers: { 'retry-after': '3' }, config: { url: '/a' } },
  })
})
