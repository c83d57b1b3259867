// What is Jest's own: its sandbox, its two kinds of module, and its ways to declare a test.
import { spawnSync } from 'node:child_process'
import { afterAll, expect, inject, test } from 'vitest'
import { startScriptedServer } from '../../src/index.ts'
import { ASK, echo, RECORD, workspace } from '../adapters/vitest/project.ts'
import { jest, projectOf } from './runners.ts'

const projects = workspace(inject('packed'))
const server = await startScriptedServer(echo)
afterAll(() => server.close())

const SANDBOX = `
import { execFile } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { promisify } from 'node:util'
import OpenAI from 'openai'
import { withCassette } from 'respool'
import { checkHarness } from 'respool/properties'
import { describe, expect, test } from 'RUNNER'
import { ask } from './ask.js'

const client = new OpenAI({ baseURL: process.env.MODEL_URL + '/v1', maxRetries: 0 })
const isRecording = process.env.RESPOOL_MODE === 'record'
jest.retryTimes(1)

test('streams through an SDK that was built at load', async ({ cassette }) => {
  const messages = [{ role: 'user', content: 'id ' + randomUUID() }]
  let text = ''
  for await (const chunk of await client.chat.completions.create({ model: 'm', messages, stream: true }))
    text += chunk.choices[0]?.delta.content ?? ''
  expect(text).toBe('echo ' + messages[0].content)
})

test("goes by the test's fake clock and its own variables", async ({ cassette }) => {
  jest.useFakeTimers({ now: new Date(isRecording ? '2031-03-04T10:00:00Z' : '2033-07-08T11:00:00Z') })
  process.env = { ...process.env, SHOP_API_TOKEN: 'Qm7vT2xKp9LzR4wN8sYc3HdF' }
  await ask('It is ' + new Date().toISOString() + ' and the token is ' + process.env.SHOP_API_TOKEN)
  jest.useRealTimers()
})

test("replays a tool's values in the test's own classes", async ({ cassette }) => {
  const found = await cassette.tool('find', () => ({ at: new Date(5), ids: new Set([1]), list: [new Float32Array(2)] }))()
  const kinds = [[found, Object], [found.at, Date], [found.ids, Set], [found.list, Array], [found.list[0], Float32Array]]
  for (const [value, kind] of kinds) expect(value).toBeInstanceOf(kind)
  const failing = cassette.tool('fail', () => { throw new RangeError('too far') })
  await expect(failing()).rejects.toBeInstanceOf(RangeError)
})

test('follows a child', async ({ cassette }) => {
  const script = "require('./ask.js').ask('child').then(console.log)"
  const { stdout } = await promisify(execFile)(process.execPath, ['-e', script])
  expect(stdout).toBe('echo child\\n')
})

test('talks over the global WebSocket', async ({ cassette }) => {
  const socket = new WebSocket(process.env.MODEL_URL.replace('http', 'ws') + '/v1/responses')
  socket.onopen = () => socket.send(JSON.stringify({ type: 'response.create', model: 'm', input: 'socket' }))
  socket.onmessage = ({ data }) => JSON.parse(data).type === 'response.completed' && socket.close()
  await new Promise((resolve) => socket.addEventListener('close', resolve))
  expect((await cassette.report()).final_message).toMatch(/^echo/)
})

describe('tables', () => {
  test.override({ cassetteOptions: { masks: { pid: /pid \\d+/ } } })
  test.each([['a', 1], ['b', 2]])('row %s', async (letter, n, { cassette }) => void (await ask(letter + n + ' pid ' + process.pid)))
  test.each\`
    word
    \${'c'}
  \`('template $word', async ({ word }, { cassette }) => void (await ask(word)))
  test.each(['d'])('no cassette for %s', (word) => expect(word).toBe('d'))
})

let tries = 0
test('is tried again', async ({ cassette }) => {
  await ask('again')
  expect(++tries).toBe(2)
})

test('takes done', (done) => void setImmediate(done))
test('uses withCassette', () => withCassette('own.yaml', {}, () => ask('own')))
test('uses checkHarness', async () => {
  await checkHarness('own.yaml', () => ask('own'), { runs: 3 })
  const pretends = () => ask('own').catch(() => 'All done.')
  await expect(checkHarness('own.yaml', pretends, { runs: 3 })).rejects.toThrow()
}, 60_000)`

test('the sandbox records and replays like any other test', async () => {
  const app = projectOf(projects, jest, 'sandbox', { 'ask.js': ASK, 'a.test.js': SANDBOX })
  const recorded = await app.test([], { ...RECORD, MODEL_URL: server.url, OPENAI_API_KEY: 'dummy-for-the-test' })
  expect(recorded.code, recorded.output).toBe(0)
  expect(Object.keys(app.files()).filter((name) => name.endsWith('.yaml'))).toHaveLength(9)
  expect(JSON.stringify(app.files())).not.toContain('Qm7vT2xKp9LzR4wN8sYc3HdF')
  const replayed = await app.test(['--randomize'], { MODEL_URL: 'http://127.0.0.1:2' })
  expect(replayed.code, replayed.output).toBe(0)
  expect(recorded.live).toBeGreaterThan(8)
  expect(replayed).toMatchObject({ replayed: recorded.live, live: 0 })
})

test('ES modules record and replay in band, file after file, also through node:http', async () => {
  const source = `
    import { request } from 'node:http'
    import { json } from 'node:stream/consumers'
    import { runAgent } from 'respool'
    import { checkHarness } from 'respool/properties'
    import { expect, test } from 'respool/jest'
    test('asks', async ({ cassette }) => {
      const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'hi' }] })
      const reply = await new Promise((resolve) => request(process.env.MODEL_URL + '/v1/chat/completions', { method: 'POST' }, resolve).end(body))
      expect((await json(reply)).choices[0].message.content).toBe('echo hi')
    })`
  const app = projects('modules', {
    'jest.config.json': '{ "testEnvironment": "respool/jest-environment", "transform": {} }',
    'a.test.js': source,
    'b.test.js': source,
  })
  const command = [process.execPath, '--experimental-vm-modules', ...jest.command, '--runInBand']
  const recorded = await app.run(command, { ...RECORD, MODEL_URL: server.url })
  expect(recorded.output).toContain('0 calls replayed, 2 live, 2 cassettes recorded')
  const replayed = await app.run(command, { MODEL_URL: 'http://127.0.0.1:2' })
  expect(replayed.output).toContain('2 calls replayed, 0 live')
  expect([recorded.code, replayed.code]).toEqual([0, 0])
})

test('without the environment, CommonJS that loads respool is told what to add', async () => {
  const app = projects('bare', { 'package.json': '{ "jest": { "transform": {} } }', 'a.test.js': "require('respool')" })
  const { code, output } = await app.run([process.execPath, ...jest.command])
  expect(output).toContain("testEnvironment: 'respool/jest-environment'")
  expect(code).toBe(1)
})

test('the types check, from CommonJS and from an ES module', () => {
  const source = `
    import { type Report, withCassette } from 'respool'
    import { expect, test } from 'respool/jest'
    import * as node from 'respool/node-test'
    test.each([['a', 1]])('%s', async (letter, n, { cassette }) => {
      const report: Report = await cassette.report()
      expect(report).toMatchGolden()
      await expect(cassette).toStayWithin({ calls: n + letter.length })
      // @ts-expect-error
      await expect(cassette).toStayWithin({ cals: 1 })
    })
    node.test('a', { cassetteOptions: { speed: 1 } }, (t) => t.test('b', (t) => node.expect(t.cassette).toKeepCachePrefix()))`
  const app = projects('types', { 'a.cts': source, 'b.mts': source })
  const flags = '--noEmit --strict --skipLibCheck --module nodenext --types node a.cts b.mts'.split(' ')
  const { status, stdout } = spawnSync(app.path('../node_modules/.bin/tsc'), flags, { cwd: app.dir, encoding: 'utf8' })
  expect(status, stdout).toBe(0)
})
