import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { parseJson } from '../../../src/core/json/values.ts'
import { EventParser } from '../../../src/wire/reply/event-parser.ts'

const ENVELOPES = [
  '{"id":"c","n":12345678901234567890,"choices":[{"delta":{"content":§},"list":[]}],"pad":§}',
  '{"2":§,"1":[§,null]}',
  '{"a":§,"a":§}',
  '{§ : 1,"b":§}',
  '{"__proto__":§,"b":"\\u00000"}',
  '{"a":§} ',
  '{"a":§',
]
const tricky = fc.string({ unit: fc.constantFrom(...'a"\\,:}0\n\u0000\ud83d'), maxLength: 4 })
const literal = fc.oneof(
  { weight: 12, arbitrary: tricky.map((text) => JSON.stringify(text)) },
  { weight: 1, arbitrary: tricky.map((text) => `"${text}"`) },
  { weight: 1, arbitrary: fc.constantFrom('null', '1', '', '"a","b":"c"', '"a"}') },
)
const run = fc.tuple(
  fc.constantFrom(...ENVELOPES),
  fc.array(fc.array(literal, { minLength: 2 }), { minLength: 20, maxLength: 40 }),
)

test('gives what parseJson gives, whatever came before', async () => {
  const property = fc.property(fc.array(run, { minLength: 1, maxLength: 3 }), (runs) => {
    const texts = runs.flatMap(([envelope, events]) =>
      events.map(([a, b]) => envelope.replace('§', () => a).replace('§', () => b)),
    )
    const parser = new EventParser()
    expect(texts.map((text) => JSON.stringify(parser.parse(text)))).toEqual(
      texts.map((text) => JSON.stringify(parseJson(text))),
    )
  })
  await fc.assert(property, { seed: 1, numRuns: 200 })
})

test('a change to one event does not reach the next', () => {
  const parser = new EventParser()
  for (let i = 0; i < 20; i++) {
    const event = parser.parse(`{"text":"${i}","list":[]}`)
    expect(event).toEqual({ text: `${i}`, list: [] })
    event.list.push(i)
  }
})
