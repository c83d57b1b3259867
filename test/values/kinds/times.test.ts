import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { stubbed } from '../../support/stubbed.ts'
import { tempDir } from '../../support/temp-dir.ts'
import { echo, passes, say } from '../say.ts'

afterEach(() => {
  vi.useRealTimers()
  vi.unstubAllEnvs()
})

const [THEN, LATER] = [new Date('2031-03-04T05:06:07.089Z'), new Date('2032-11-25T16:47:38.900Z')]
const hoursBefore = (date, hours) => new Date(date - hours * 3_600_000)
const gnuDate = (format) => (date) =>
  execFileSync('date', ['-d', `@${date / 1000}`, ...(format ? [format] : [])], {
    encoding: 'utf8',
    env: { TZ: process.env.TZ },
  })

function at(date, zone) {
  vi.stubEnv('TZ', zone)
  vi.setSystemTime(date)
}

describe.for([
  ['ISO', (date) => date.toISOString()],
  ['ISO with an offset', gnuDate('-Iseconds')],
  ['Unix seconds', (date) => `at ${Math.floor(date / 1000)}`],
  ['Unix milliseconds in JSON', (date) => JSON.stringify({ started: +date })],
  ['a fraction of Unix seconds', (date) => JSON.stringify({ time: date / 1000 })],
  ['an HTTP date', (date) => date.toUTCString()],
  ["JavaScript's own", (date) => String(date)],
  ['date', gnuDate()],
  ['ls -l', gnuDate('+-rw-r--r-- 1 me me 35 %b %e %H:%M a.js')],
  ['git log', gnuDate('+Date:   %a %b %-d %H:%M:%S %Y %z')],
  ['a clock face', (date) => date.toLocaleTimeString('en-US', { timeStyle: 'short' })],
  ['a two-digit year', (date) => date.toLocaleString('en-US', { dateStyle: 'short', timeStyle: 'short' })],
  ['a log line', gnuDate('+[%H:%M:%S] ready')],
])('the time as %s', ([, write]) => {
  test('follows the clock both ways, into another zone', async () => {
    const { record, replay } = stubbed()
    at(THEN, 'America/New_York')
    await record(echo, say(write(THEN)))
    at(LATER, 'Asia/Kolkata')
    expect(await replay(say(write(LATER)))).toBe(write(LATER))
  })

  test('must be a time of this run', async () => {
    const { record, replay } = stubbed()
    at(THEN, 'UTC')
    await record(echo, say(write(THEN)))
    at(LATER, 'UTC')
    expect(await passes(replay(say(write(hoursBefore(LATER, 2.1)))))).toBe(false)
  })
})

test('a time outside the run is compared exactly', async () => {
  const { record, replay, text } = stubbed()
  at(THEN, 'UTC')
  await record(echo, say('Meet at 09:30, or at 1700000000.'))
  expect(text()).not.toContain('{{')
  at(LATER, 'UTC')
  expect(await passes(replay(say('Meet at 16:47, or at 1700000000.')))).toBe(false)
})

test('a fixture that holds the very time of recording still matches', async () => {
  const { record, replay } = stubbed()
  at(THEN, 'UTC')
  await record(echo, say('The train leaves at 05:06.'))
  at(LATER, 'UTC')
  expect(await replay(say('The train leaves at 05:06.'))).toBe('The train leaves at 05:06.')
})

test('times that were equal may differ, and the Report is the same', async () => {
  const { record, replay } = stubbed()
  const run = (step) => async (parts) => {
    const first = new Date().toISOString()
    vi.setSystemTime(Date.now() + step)
    const content = `${first} to ${new Date().toISOString()}`
    await parts.provider().complete({ messages: [{ role: 'user', content }] })
    return (await parts.cassette.report()).final_message
  }
  at(THEN, 'UTC')
  expect(await record([`Since ${THEN.toISOString()}`], run(0))).toBe('Since {{today}}T{{time}}')
  at(LATER, 'UTC')
  expect(await replay(run(1500))).toBe('Since {{today}}T{{time}}')
})

test("a file's time counts although the test's clock is set", async () => {
  const { record, text } = stubbed()
  at(THEN, 'UTC')
  const cwd = tempDir()
  writeFileSync(`${cwd}/a.js`, '')
  await record(echo, say(execFileSync('ls', ['-l'], { cwd, encoding: 'utf8' })))
  expect(text()).toContain('{{time1:day minutes}} a.js')
})

describe('an expiry', () => {
  const token = (expiry) => () => Response.json({ access_token: 'Vt3nQ8xLw5Kc2RbZ7mHd9Ys4', ...expiry })
  const get = async ({ post }) => (await post({}, 'https://auth.example/session')).json()

  test.for([
    ['expires_at', (time) => Math.round(time / 1000)],
    ['expiresAt', (time) => time],
    ['Expiration', (time) => `${new Date(time).toISOString().slice(0, 19)}Z`],
  ])('in %s moves with the clock', async ([name, write]) => {
    const { record, replay } = stubbed()
    at(THEN, 'UTC')
    await record(token({ [name]: write(+THEN + 3_600_000) }), get)
    at(LATER, 'UTC')
    expect((await replay(get))[name]).toBe(write(+LATER + 3_600_000))
  })

  test('stays as it is where the reply holds no secret', async () => {
    const { record, replay } = stubbed()
    at(THEN, 'UTC')
    const coupon = { name: 'spring', expires_at: '2031-04-01T00:00:00Z' }
    await record(() => Response.json(coupon), get)
    at(LATER, 'UTC')
    expect(await replay(get)).toEqual(coupon)
  })
})
