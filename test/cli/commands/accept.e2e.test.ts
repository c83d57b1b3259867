// Under node:test with `withCassette`. test/adapters/vitest/coding-agent.e2e.test.ts does the same under Vitest.
import { once } from 'node:events'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { type ScriptedServer, startScriptedServer } from '../../../src/wire/scripted/server.ts'
import { ASK, RECORD, workspace } from '../../adapters/vitest/project.ts'

const TESTS = `
import assert from 'node:assert/strict'
import { appendFileSync } from 'node:fs'
import { describe, test } from 'node:test'
import { withCassette } from 'respool'
import { ask } from './ask.js'
const { SYSTEM: system, CASE } = process.env
const tools = CASE === 'tool' ? [] : [{ type: 'function', function: { name: 'look', parameters: {} } }]

describe('agent', { concurrency: true }, () => {
  test('one', () => withCassette('cassettes/one.yaml', {}, async () => {
    assert.equal(await ask('one', { system }), 'echo one')
    await ask('again', { system })
  }))
  test('two', () => withCassette('cassettes/two.yaml', { mode: CASE === 'record' ? 'record' : undefined }, async () => {
    await ask(CASE === 'diverge' ? 'three' : 'two', { system, tools, model: CASE === 'model' ? 'other' : 'm' }).catch(() => {})
    assert.notEqual(CASE, 'fail')
  }))
})
if (CASE === 'shared') test('shared', () => withCassette('cassettes/two.yaml', {}, () => ask('two', { system: 'Be odd.', tools })))
if (CASE === 'touch') test('touch', async () => {
  await new Promise((resolve) => setTimeout(resolve, 50))
  appendFileSync('cassettes/one.yaml', '# mine\\n')
})
if (CASE === 'hang') test('hang', () => { console.log('waiting'); return new Promise(() => setInterval(() => {}, 1000)) })
`
const NODE_TEST = [process.execPath, '--test', 'agent.test.js']

const project = workspace()
const app = project('app', { 'ask.js': ASK, 'agent.test.js': TESTS })
let server: ScriptedServer
let recorded: Record<string, string>

beforeAll(async () => {
  server = await startScriptedServer(({ messages, tools }) => ({
    text: `echo ${messages.at(-1).content}`,
    toolCalls: tools.map(({ name }) => ({ name })),
  }))
  app.env.MODEL_URL = server.url
  const { code, output } = await app.run(NODE_TEST, RECORD)
  expect(code, output).toBe(0)
  recorded = app.files()
})
afterAll(() => server.close())

function edited(name) {
  const copy = project(name)
  copy.copy(app.dir, '.')
  Object.assign(copy.env, app.env, { SYSTEM: 'Be kind.' })
  return copy
}

test.concurrent('a prompt edit fails, is shown once, and then replays, all offline', async () => {
  const copy = edited('edit')
  const failing = await copy.run(NODE_TEST)
  expect(failing.code).toBe(1)
  expect(failing.output).toContain('npx respool accept -- node --test agent.test.js')

  const { code, stdout, stderr } = await copy.respool(['accept', '--', ...NODE_TEST], { ...RECORD, CASE: 'record' })
  expect(code).toBe(0)
  expect(stdout.split('The system prompt changed').slice(1)).toEqual([
    ' (3 calls in 2 cassettes)\n\n  - Be brief.\n  + Be kind.\n',
  ])
  expect(stderr).toContain('Updated 2 cassettes')
  expect((await copy.run(NODE_TEST)).code).toBe(0)
  expect(server.requests).toHaveLength(3)
})

test.concurrent('with no edit, nothing is written', async () => {
  const { code, stderr } = await app.respool(['accept', '--', ...NODE_TEST])
  expect([code, stderr.trim()]).toEqual([0, expect.stringMatching(/^Nothing to accept/)])
  expect(app.files()).toEqual(recorded)
})

test.concurrent.each([
  ['diverge', 'the conversation itself diverged'],
  ['model', 'the model changed'],
  ['tool', 'the tool look, which is gone'],
  ['shared', 'with different edits'],
  ['fail', 'The command failed with exit code 1'],
])('no cassette is written in the case of: %s', async (CASE, reason) => {
  const copy = edited(CASE)
  const { code, stderr } = await copy.respool(['accept', '--', process.execPath, 'agent.test.js'], { CASE })
  expect(stderr).toContain(reason)
  expect(code).toBe(1)
  expect(copy.files()).toEqual(recorded)
})

test.concurrent('a refusal counts even when the command hides it', async () => {
  const copy = edited('hidden')
  const { code } = await copy.respool(['accept', '--', 'sh', '-c', '"$0" agent.test.js; true', process.execPath], {
    CASE: 'model',
  })
  expect(code).toBe(1)
  expect(copy.files()).toEqual(recorded)
})

test.concurrent('an edit made to a cassette meanwhile is not overwritten', async () => {
  const copy = edited('touch')
  const { stderr } = await copy.respool(['accept', '--', process.execPath, 'agent.test.js'], { CASE: 'touch' })
  expect(stderr).toContain('The file changed while the command ran')
  expect(copy.files()).toEqual({ ...recorded, 'one.yaml': `${recorded['one.yaml']}# mine\n` })
})

test.concurrent('Ctrl-C writes nothing', async () => {
  const copy = edited('interrupt')
  const command = [process.execPath, copy.respoolBin, 'accept', '--', process.execPath, 'agent.test.js']
  const { child, done } = copy.start(command, { CASE: 'hang' })
  while (!String(await once(child.stdout, 'data')).includes('waiting'));
  child.kill('SIGINT')
  expect(await done).toMatchObject({ code: 130, stderr: expect.stringContaining('interrupted') })
  expect(copy.files()).toEqual(recorded)
})

test.concurrent.each([[[]], [['--', 'no-such-command']]])('bad usage exits with 2: %j', async (args) => {
  expect((await app.respool(['accept', ...args])).code).toBe(2)
})
