import { writeFileSync } from 'node:fs'
import { Socket } from 'node:net'
import { expect, test, vi } from 'vitest'
import { readCassette, writeCassette } from '../../src/cassette/file.ts'
import { FatalToolError, runAgent } from '../../src/index.ts'
import { respool } from '../support/respool.ts'
import { failureOf, stubbed } from '../support/stubbed.ts'

const calling =
  (...args) =>
  ({ cassette }) =>
    cassette.tool('act', () => 'done')(...args)

test('a later argument that names a signal is data', async () => {
  const { record, replay } = stubbed()
  await record([], calling(7, { signal: 'SIGTERM' }))
  expect(await failureOf(replay(calling(7, { signal: 'SIGKILL' })))).toContain('+ SIGKILL')
})

const giving =
  (result) =>
  ({ cassette }) =>
    cassette.tool('act', () => result)()

test.for([
  [Buffer.of(1), Buffer.of(2)],
  [new Date(0), new Date(1)],
  [new Date(0), new Date(0).toISOString()],
  [new URL('https://a.example'), new URL('https://b.example')],
  [new Set([1n]), new Set([2n])],
  [[undefined], [null]],
  [2 ** 60, 2 ** 61],
])('an argument that is data but not JSON is compared: %o and %o', async ([value, other]) => {
  const { record, replay } = stubbed()
  await record([], calling('a', value))
  expect(await replay(calling('a', value))).toBe('done')
  expect(await failureOf(replay(calling('a', other)))).toContain('other arguments')
})

test('a result comes back from the file with its types, and `show` prints it', async () => {
  const { path, record, replay } = stubbed()
  const row = {
    at: new Date(0),
    id: 2n ** 70n,
    far: 2 ** 70,
    png: Buffer.of(137, 0, 1),
    vector: Float32Array.of(0.5),
    tags: new Map([['a', new Set([Number.NaN])]]),
    update: { $set: { n: 1 } },
  }
  await record([], giving(row))
  expect(await replay(giving('not run'))).toStrictEqual(row)
  const { stdout } = await respool(['show', path])
  for (const line of ['at: "<date 1970-01-01T00:00:00.000Z>"', 'png: "<3 bytes>"', 'update: {"$set":{"n":1}}']) {
    expect(stdout).toContain(line)
  }
})

test('a value that cannot come back is refused, with its place', async () => {
  const { record } = stubbed()
  expect(await failureOf(record([], giving({ rows: [new Socket()] })))).toContain(
    'The result of the tool act cannot be recorded: it holds an instance of Socket at rows[0].',
  )
  expect(await failureOf(record([], calling('a', { id: new Socket() })))).toContain('An argument of the tool act')
  expect(await failureOf(record([], calling('a', [() => {}])))).toContain('holds a function at [0]')
})

test('a tag that was edited wrongly fails the run with its line, even if the app catches it', async () => {
  const { path, text, record, replay } = stubbed()
  await record([], giving(new Date(0)))
  writeFileSync(path, text().replace('1970-01-01', 'soon'))
  expect(await failureOf(replay((run) => giving()(run).catch(() => {})))).toMatch(/run.yaml:\d+: "\$date" holds/)
})

test('a secret is hidden in a Buffer, a Map and the members of an error', async () => {
  const { record, text } = stubbed()
  const config = { headers: { Authorization: 'Bearer Zq9x7Lm2PwTt4' } }
  await record([], async (run) => {
    await giving([Buffer.from(`KEY=sk-${'a1B2c3'.repeat(6)}`), new Map([['access_token', 'Hh7Kp2Qx9Lw3Vb']])])(run)
    await giving(Promise.reject(Object.assign(new Error('401'), { config })))(run).catch(() => {})
  })
  expect(text()).not.toMatch(/a1B2c3|Hh7Kp2|Zq9x7|\$bytes/)
})

const context = () => ({ signal: new AbortController().signal, onOutput() {}, stdio: [new Socket()] })

test('the options beside a signal are compared, and its functions and instances are not', async () => {
  const { record, replay } = stubbed()
  await record([], calling('make', { ...context(), cwd: 'sandbox' }, new Socket()))
  expect(await replay(calling('make', { ...context(), signal: undefined, cwd: 'sandbox' }))).toBe('done')
  expect(await failureOf(replay(calling('make', { ...context(), cwd: 'home' })))).toContain('+ home')
})

test('a signal in the first argument is left out, and so is an object with nothing else in it', async () => {
  const { record, replay } = stubbed()
  const { signal } = new AbortController()
  await record([], calling({ command: 'make', signal }, undefined, { signal }))
  expect(await replay(calling({ command: 'make' }))).toBe('done')
})

test('a call of format 1 has no options and no tags, also once its file has been rewritten', async () => {
  const { path, replay } = stubbed()
  const call = '{ name: act, args: [{ $set: [null] }, { depth: 1 }], result: { $date: today } }'
  writeFileSync(path, `respool: 1\nexchanges: []\ntools:\n- ${call}\ncomplete: true\n`)
  const run = (depth) => calling({ $set: [undefined] }, { depth }, { ...context(), cwd: 'sandbox' })
  expect(await replay(run(1))).toEqual({ $date: 'today' })
  writeCassette(path, readCassette(path))
  expect(await replay(run(1))).toEqual({ $date: 'today' })
  expect(await failureOf(replay(run(2)))).toContain('+ 2')
})

test.for([
  [Object.assign(new Error('Command failed'), { code: 1, stdout: '1 failed', killed: false, signal: null })],
  [Object.assign(new Error('Request failed'), { response: { status: 404, at: new Date(0) } })],
  ['not found'],
  [{ status: 404, detail: ['none'] }],
])('what a tool throws comes back with its data: %o', async ([thrown]) => {
  const { record, replay } = stubbed()
  const fail = () => Promise.reject(thrown)
  const run = ({ cassette }) =>
    cassette
      .tool('act', fail)()
      .catch((error) => [String(error), JSON.stringify(error)])
  const recorded = await record([], run)
  expect(await replay(run)).toEqual(recorded)
})

test('a fatal error is as fatal on replay', async () => {
  const { record, replay } = stubbed()
  const run = ({ cassette, provider }) => {
    const execute = cassette.tool('act', () => Promise.reject(new FatalToolError('No disk')))
    return runAgent({ provider: provider(), prompt: 'Go', tools: [{ name: 'act', execute }] })
  }
  await record([{ toolCalls: [{ name: 'act' }] }], run)
  expect((await replay(run)).status).toBe('error')
})

test('a call that never finished does not finish on replay', async () => {
  const { record, replay } = stubbed()
  const run = ({ cassette }) =>
    Promise.race([cassette.tool('hang', () => new Promise(() => {}))(), new Promise((r) => setTimeout(r, 5, 'late'))])
  await record([], run)
  expect(await replay(run)).toBe('late')
})

test('a secret that is in the environment only while the tool runs is scrubbed', async () => {
  const { record, text } = stubbed()
  await record([], async ({ cassette }) => {
    await cassette.tool('login', () => vi.stubEnv('SESSION_TOKEN', 'Zq9x7Lm2Pw') && 'got Zq9x7Lm2Pw')()
    vi.unstubAllEnvs()
  })
  expect(text()).toContain('got {{secret.SESSION_TOKEN}}')
})
