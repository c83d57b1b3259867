import { expect, test } from 'vitest'
import { placed } from '../../../src/engine/update/placement.ts'

const call = (id, more = {}) => ({
  id,
  at: 0,
  request: { method: 'POST', url: 'https://api.example/' },
  response: { status: 200, headers: {}, frames: [Buffer.of(1), Buffer.of(2)], delays: [50, 50], end: 'complete' },
  ...more,
})
const after = (entry, until) => ({ frame: 0, entry, until })
/** `0b 0e` is entry 0 beginning and ending. */
const stepsIn = (text) =>
  text.split(' ').map((it, time) => ({ id: Number(it[0]), kind: it[1] === 'b' ? 'began' : 'ended', time }))
const outline = (entries) => entries.map(({ id, number, at, waits }) => ({ id, number, at, waits }))

const SLOW = call(0, { number: 1, waits: [after(1, 'began'), after(1, 'ended')] })
const QUICK = call(1, { number: 2, at: 5 })

test('a live entry takes the place of the one that it replaces, though they began the other way round', () => {
  const parts = { old: [SLOW, QUICK], kept: [SLOW], live: [call(2)], replaced: new Map([[2, 1]]) }
  expect(outline(placed({ ...parts, seen: stepsIn('2b 0b 2e 0e') }))).toEqual([
    { id: 0, number: 1, at: 0, waits: [after(2, 'began'), after(2, 'ended')] },
    { id: 2, number: 2, at: 0, waits: [] },
  ])
})

test('nothing waits for a dropped entry', () => {
  const entries = placed({ old: [SLOW, QUICK], kept: [SLOW], live: [], replaced: new Map(), seen: stepsIn('0b 0e') })
  expect(entries.map(({ waits }) => waits)).toEqual([[]])
})

test('a kept stream that ended after a new call is held from its first event', () => {
  const parts = { old: [QUICK], kept: [QUICK], live: [call(2)], replaced: new Map() }
  expect(placed({ ...parts, seen: stepsIn('1b 2b 2e 1e') })[0].waits).toEqual([after(2, 'began'), after(2, 'ended')])
})
