import { expect, test } from 'vitest'
import { ask, CURL, model, printing } from '../../transport/child/programs.ts'
import { configWith, RECORD, workspace } from './project.ts'

const project = workspace()

const HEAD = `
import { exec, execSync } from 'node:child_process'
import { promisify } from 'node:util'
import { Worker } from 'node:worker_threads'
import { once } from 'node:events'
import { beforeAll, expect } from 'vitest'
import { test } from 'respool/vitest'
const sh = async (command) => (await promisify(exec)(command)).stdout
`
const FILES = { 'vitest.config.ts': configWith(), 'ask.js': printing(ask()), 'ask.sh': CURL }

test.for(['forks', 'threads'])("a child's model call fails a test that has no cassette, with %s", async (pool) => {
  const server = await model()
  const tests = `${HEAD}
    test('node', () => sh('node ask.js'))
    test('curl', () => sh('sh ask.sh'))
    test('worker', () => once(new Worker('./ask.js'), 'exit'))
    test('sync', () => void execSync('sh ask.sh'))
    test('no model', async () => expect(await sh('echo a') + execSync('node -p 1')).toBe('a\\n1\\n'))`
  const app = project(pool, { ...FILES, 'a.test.js': tests })
  const run = await app.vitest([`--pool=${pool}`], { OPENAI_BASE_URL: server.base })
  for (const name of ['node', 'curl', 'worker']) {
    expect(run.tests[`a.test.js > ${name}`].message).toContain('A model was called in a test that has no cassette')
  }
  expect(run.tests['a.test.js > sync'].message).toContain('A model was called from a synchronous child process')
  expect(run.tests['a.test.js > no model'].status).toBe('passed')
  expect(server.requests).toEqual([])
})

test("a child's calls go to its test's cassette, also when beforeAll started it", async () => {
  const server = await model()
  const tests = `${HEAD}
    let shared
    beforeAll(() => {
      shared = exec('while read line; do node ask.js; done')
      return () => void shared.stdin.end()
    })
    test('own', async ({ cassette }) => expect(await sh('sh ask.sh')).toContain('echo hi'))
    test.for([1, 2])('shared %i', async (_, { cassette }) => {
      shared.stdin.write('\\n')
      expect(await once(shared.stdout, 'data')).toEqual(['echo hi\\n'])
    })`
  const app = project('cassettes', { ...FILES, 'a.test.js': tests })
  for (const mode of [RECORD, {}]) {
    const run = await app.vitest([], { OPENAI_BASE_URL: server.base, ...mode })
    expect(run.code, run.output).toBe(0)
  }
  expect(server.requests).toHaveLength(3)
})

test('a guarded test may run respool, or a Vitest with cassettes of its own', async () => {
  const server = await model()
  const app = project('nested', FILES)
  const respool = `node ${app.respoolBin}`
  app.write({
    'outer.test.js': `${HEAD}
      test('commands', async () => {
        await sh('${respool} record run.yaml -- node ask.js')
        expect(String(execSync('${respool} replay run.yaml -- sh ask.sh'))).toContain('echo hi')
      }, 60_000)
      test('vitest', () => sh('RESPOOL_MODE=record node ${app.vitestBin} run inner'), 60_000)`,
    'inner.test.js': `${HEAD} test('inner', ({ cassette }) => sh('sh ask.sh'))`,
  })
  const run = await app.vitest(['outer'], { OPENAI_BASE_URL: server.base })
  expect(run.code, run.output).toBe(0)
  expect(server.requests).toHaveLength(2)
  const cassettes = Object.entries(app.files()).flatMap(([name, text]) => (name.endsWith('.yaml') ? text : []))
  for (const text of [app.read('run.yaml'), ...cassettes]) expect(text).toContain(server.base)
})
