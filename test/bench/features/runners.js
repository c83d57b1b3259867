// Whole suites under Jest and node:test, in which each test makes three calls. The floor's `fetch` answers from memory.
import assert from 'node:assert/strict'
import { symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { CONVERSE, node, projectIn, ROOT, serve, talkOf } from './set-up.js'

const FROM_MEMORY = `globalThis.fetch = async (_, { body }) =>
  new Response(require('./talk.json').find((call) => call.body === body).reply)`

const JEST = {
  name: 'Jest',
  modules: { respool: 'respool/jest', floor: '@jest/globals' },
  args(side, _files, cwd) {
    const config = {
      testEnvironment: side === 'floor' ? 'node' : 'respool/jest-environment',
      testRegex: `${side}-\\d+.test.cjs`,
      transform: {},
      cacheDirectory: join(cwd, 'node_modules/.cache'),
    }
    return [join(ROOT, 'node_modules/jest/bin/jest.js'), '--runInBand', '--config', JSON.stringify(config)]
  },
  passed: ({ stderr }) => /Tests: +(\d+) passed/.exec(stderr)?.[1],
}

const NODE_TEST = {
  name: 'node:test',
  modules: { respool: 'respool/node-test', floor: 'node:test' },
  args: (_side, files) => ['--test', '--test-concurrency=1', '--test-reporter=tap', ...files],
  passed: ({ stdout }) => /^# pass (\d+)/m.exec(stdout)?.[1],
}

async function suite(runner, files, tests, cwd) {
  const talk = talkOf(3)
  projectIn(cwd, talk)
  symlinkSync(join(ROOT, 'node_modules/@jest'), join(cwd, 'node_modules/@jest'))
  const { origin, close } = await serve(talk)
  const jobOf = (side) => {
    const source = `const { test } = require('${runner.modules[side]}')
${CONVERSE}
${side === 'floor' ? FROM_MEMORY : ''}
for (let i = 0; i < ${tests}; i++) test('case ' + i, (${side === 'floor' ? '' : '{ cassette }'}) => converse('${origin}'))`
    const names = Array.from({ length: files }, (_, i) => `${side}-${i}.test.cjs`)
    for (const name of names) writeFileSync(join(cwd, name), source)
    return async (env) => {
      const output = await node(runner.args(side, names, cwd), { cwd, env: { NO_COLOR: '1', ...env } })
      assert.equal(Number(runner.passed(output)), files * tests)
    }
  }
  const jobs = { respool: jobOf('respool'), floor: jobOf('floor') }
  await jobs.respool({ RESPOOL_MODE: 'record' }).finally(close)
  return jobs
}

export const MEASURES = [JEST, NODE_TEST].flatMap((runner) => [
  {
    label: (n) => `${runner.name}, ${n} ${n === 1 ? 'file' : 'files'} of one test`,
    sizes: [1, 10],
    prepare: (files, dir) => suite(runner, files, 1, dir),
  },
  {
    label: (n) => `${runner.name}, one file of ${n} tests`,
    sizes: [10, 100],
    prepare: (tests, dir) => suite(runner, 1, tests, dir),
  },
])
