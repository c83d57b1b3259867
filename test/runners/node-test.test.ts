// What is node:test's own: `t.cassette`, subtests, and the hooks and marks of its context.
import { afterAll, expect, inject, test } from 'vitest'
import { startScriptedServer } from '../../src/index.ts'
import { ASK, echo, RECORD, workspace } from '../adapters/vitest/project.ts'
import { follow, nodeTest, projectOf } from './runners.ts'

const projects = workspace(inject('packed'))
const server = await startScriptedServer(echo)
afterAll(() => server.close())

const ONLINE = { ...RECORD, MODEL_URL: server.url }
const OFFLINE = { MODEL_URL: 'http://127.0.0.1:2' }
const HEAD = `
import { describe, test as plain } from 'node:test'
import { test } from 'RUNNER'
import { ask } from './ask.js'`

test('subtests share a cassette or have their own, and prune knows them', async () => {
  const app = projectOf(projects, nodeTest, 'subtests', {
    'ask.js': ASK,
    'a.test.js': `${HEAD}
      describe('suite', () => {
        test('parent', async (t) => {
          await t.test('child', async (t) => void (await ask('child'), t.cassette))
          await t.test('other', async (t) => void (await ask('other'), t.cassette))
        })
      })
      test('shared', async (context) => {
        const { cassette } = context
        await context.test('step', () => ask('step'))
        context.after(() => ask('after'))
      })
      test('calls back', (t, done) => void ask(t.cassette.variable('word', 'back')).then(() => done(), done))
      test('has a helper', { cassetteOptions: {} }, () => ask('helper'))`,
    'b.test.cjs': "const { test } = require('respool/node-test')\ntest('loads', () => {})",
  })
  const recorded = await app.test([], ONLINE)
  expect(recorded.code, recorded.output).toBe(0)
  expect(Object.keys(app.files('cassettes/a')).filter((name) => name.endsWith('.yaml'))).toEqual(
    ['calls-back', 'has-a-helper', 'shared', 'suite--parent--child', 'suite--parent--other'].map((it) => `${it}.yaml`),
  )
  expect(await app.test([], OFFLINE)).toMatchObject({ code: 0, replayed: 6, live: 0 })

  app.edit('a.test.js', "ask('child')", "ask('kid')")
  const { tests, output } = await app.test(['a.test.js'], OFFLINE)
  expect(output).toMatch(/test at a\.test\.js:8:/)
  const updated = await follow(app, tests.child.message, /RESPOOL_MODE=update .*/, { MODEL_URL: server.url })
  expect(updated.output).toContain('1 call replayed, 1 live')

  app.edit('a.test.js', "'other', async", "'another', async")
  app.edit('a.test.js', "ask('other')", "ask('more')")
  expect((await app.respool(['prune'])).stdout).toBe(
    'cassettes/a/suite--parent--other.yaml\ncassettes/a/suite--parent--other.report.json\n',
  )
})

test('a test that does not pass in the end saves nothing', async () => {
  const app = projectOf(projects, nodeTest, 'endings', {
    'ask.js': ASK,
    'a.test.js': `${HEAD}
      const start = (t) => ask(t.name)
      const taking = { cassetteOptions: {} }
      test('skips', taking, async (t) => void (await start(t), t.skip()))
      test('hook throws', taking, async (t) => void (await start(t), t.after(() => { throw new Error('no') })))
      test('subtest fails', taking, async (t) => void (await start(t), await t.test('step', () => { throw new Error('no') })))
      test('times out', { ...taking, timeout: 300 }, async (t) => {
        const alive = setInterval(() => {}, 50)
        t.after(() => clearInterval(alive))
        await start(t)
        await new Promise(() => {})
      })
      const helper = (it) => it.cassette
      test('hides its use', (t) => helper(t))
      plain('is plain', () => ask('hi').catch(() => {}))`,
  })
  const { tests } = await app.test([], ONLINE)
  expect(app.files()).toEqual({})
  expect(tests.skips.status).toBe('skipped')
  expect(tests['times out'].message).toContain('timed out')
  expect(tests['hides its use'].message).toContain('cassetteOptions: {}')
  expect(tests['is plain'].message).toContain('in a test that has no cassette')
})

test('a miss fails the run even if the test then skips itself', async () => {
  const source = `${HEAD}\ntest('a', async (t) => void (await ask('hi').catch(() => t.skip('no model')), () => t.cassette))`
  const { code, output } = await projectOf(projects, nodeTest, 'skip', { 'ask.js': ASK, 'a.test.js': source }).test(
    [],
    OFFLINE,
  )
  expect(output).toContain('there is no such cassette')
  expect(code).toBe(1)
})

test('--import guards the files that do not import respool', async () => {
  const app = projects('preloaded', {
    'ask.js': ASK,
    'a.test.js':
      "import { test } from 'node:test'\nimport { ask } from './ask.js'\ntest('a', () => ask('hi').catch(() => {}))",
  })
  const { code, output } = await app.run([process.execPath, '--import', 'respool/node-test', '--test'], ONLINE)
  expect(output).toContain('in a test that has no cassette')
  expect(output.match(/tests 1/g)).toHaveLength(1)
  expect(code).toBe(1)
})
