import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { editsIn } from '../../../src/values/edit/edits.ts'
import { suspectsAmong } from '../../../src/values/edit/suspects.ts'
import { Secrets } from '../../../src/values/secrets/secrets.ts'

const VALUES = ['Wn4hT7qLx2Zc', 'line\nbreak"quote', 'back\\slash-é', '48151623', '11,22,33']
const secrets = new Secrets()
for (const value of [...VALUES, 'left","b":"right']) secrets.declare(value)

const plain = fc.constantFrom('', 'left', 'right', 'a "b"', 'x\n', 7, [11, 22], null)
const secret = fc.constantFrom(...VALUES, 48151623, [11, 22, 33])
const member = fc.oneof(
  { arbitrary: plain, weight: 8 },
  secret,
  secret.map((it) => JSON.stringify({ it })),
)
/** Each event changes one member of the one before, or drops it. */
const changes = fc.array(fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.option(member, { nil: undefined })), {
  size: 'medium',
})

test('every frame in which a close look finds something is a suspect', async () => {
  const property = fc.property(changes, (steps) => {
    const event = { a: '', b: '', c: '' }
    const frames = steps.map(([key, value]) => JSON.stringify(Object.assign(event, { [key]: value })))
    const suspects = suspectsAmong(frames, secrets.find)
    expect(frames.filter((frame, i) => !suspects.has(i) && editsIn(frame, secrets.find).length > 0)).toEqual([])
  })
  await fc.assert(property, { seed: 1, numRuns: 200 })
})

test('what events repeat is searched once, and a line break makes no suspect', () => {
  const frames = ['one', 'two\n', VALUES[0], 'four'].map((text) => JSON.stringify({ id: 'envelope', text }))
  const searched = []
  const find = (text, place) => (place === 'text' && searched.push(text) ? secrets.find(text, place) : [])
  expect([...suspectsAmong(frames, find)]).toEqual([2])
  expect(searched.join().match(/envelope/g)).toHaveLength(1)
})
