import { expect, onTestFinished, test } from 'vitest'
import { pendingDelayOf, restartTimer } from '../../../src/transport/private-api/node-timers.ts'

const HOUR = 3_600_000

test('only a time-out that is still to fire has a delay', () => {
  const timers = [setTimeout(() => {}, HOUR), setInterval(() => {}, HOUR), setTimeout(() => {}, HOUR).close()]
  onTestFinished(() => timers.forEach(clearTimeout))
  expect(timers.map(pendingDelayOf)).toEqual([HOUR, undefined, undefined])
})

test('a restarted time-out fires after its new delay', async () => {
  const fired = Promise.withResolvers()
  const timer = setTimeout(fired.resolve, HOUR)
  onTestFinished(() => clearTimeout(timer))
  restartTimer(timer, 1)
  await fired.promise
  await new Promise(setImmediate)
  expect(pendingDelayOf(timer)).toBeUndefined()
})
