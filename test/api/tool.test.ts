import { expect, test, vi } from 'vitest'
import { FatalToolError, runAgent } from '../../src/index.ts'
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

test.for([Buffer.of(1), new Date(0), new URL('https://a.example')].map((value) => [value]))(
  'a later argument that is data but not JSON is refused, not dropped: %o',
  async ([value]) => expect(await failureOf(stubbed().record([], calling('a', value)))).toContain('cannot be recorded'),
)

test.for([
  [Object.assign(new Error('Command failed'), { code: 1, stdout: '1 failed', killed: false, signal: null })],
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
