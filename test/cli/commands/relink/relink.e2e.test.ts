import { renameSync } from 'node:fs'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { startScriptedServer } from '../../../../src/index.ts'
import { ASK, configWith, echo, RECORD, workspace } from '../../../adapters/vitest/project.ts'

const project = workspace()
const SLOW = { timeout: 400_000 }
let server
beforeAll(async () => {
  server = await startScriptedServer(echo)
})
afterAll(() => server.close())

/** A test file, from the prompts of each title. */
const file = (tests, more = '') => `
import { expect, test } from 'respool/vitest'
import { ask } from './ask.js'
const asking = (prompts) => async ({ cassette }) => {
  const id = cassette.variable('id', String(Math.random()))
  for (const prompt of prompts) await (prompt.startsWith('tool') ? cassette.tool('t', () => 1)(prompt) : ask(prompt + ' ' + id))
  expect(await cassette.report()).toMatchGolden()
}
${Object.entries(tests)
  .map(([title, prompts]) => `test('${title}', asking(${JSON.stringify(prompts.split(' '))}))`)
  .join('\n')}
${more}`

async function recorded(name, files, env = {}) {
  const config = configWith('', "pool: 'threads', isolate: false, maxWorkers: 1")
  const app = project(name, { 'vitest.config.js': config, 'ask.js': ASK, ...files })
  app.env.MODEL_URL = server.url
  const { code, output } = await app.vitest([], { ...RECORD, ...env })
  expect(code, output).toBe(0)
  server.requests.length = 0
  const relink = (...args) => app.respool(['relink', '--', ...app.vitestCommand(...args)], RECORD)
  return { app, relink, before: app.files() }
}

/** The files after these moves, each from and to "file/title". */
function moved(files, moves) {
  const key = (name) => `test:\n- ${name.replace('/', '.test.js\n- ')}\n`
  return Object.fromEntries(
    Object.entries(files).map(([name, text]) => {
      const from = name.replace(/\..*/, '')
      const to = moves[from] ?? from
      return [name.replace(from, to), text.replace(key(from), key(to))]
    }),
  )
}

test('renames, swaps, chains and moves follow the traffic, whatever the names say', SLOW, async () => {
  const { app, relink, before } = await recorded('moves', {
    'a.test.js': file({
      left: 'l',
      right: 'r',
      one: '1',
      two: '2',
      short: 'same',
      long: 'same more',
      away: 'w',
      tool: 'tool1 t',
    }),
    'b.test.js': file({ whole: 'tool2 f' }),
    'c.test.js': file({ stays: 's' }),
  })
  app.write({
    'a.test.js': file({
      right: 'l',
      left: 'r',
      two: '1',
      three: '2',
      longer: 'same',
      shorter: 'same more',
      wrapped: 'tool1 t',
    }),
    'c.test.js': file({ stays: 's', here: 'w' }),
  })
  renameSync(app.path('b.test.js'), app.path('d.test.js'))

  const { code, stdout, stderr } = await relink()
  expect(code, stderr).toBe(0)
  expect(stdout).toContain('cassettes/b/whole.yaml → cassettes/d/whole.yaml\n')
  // The first call rules out all but the two cassettes that start alike.
  expect(stderr.match(/^Trying/gm).length).toBeLessThanOrEqual(3)
  expect(app.files()).toEqual(
    moved(before, {
      'a/left': 'a/right',
      'a/right': 'a/left',
      'a/one': 'a/two',
      'a/two': 'a/three',
      'a/short': 'a/longer',
      'a/long': 'a/shorter',
      'a/tool': 'a/wrapped',
      'a/away': 'c/here',
      'b/whole': 'd/whole',
    }),
  )
  expect(await relink()).toMatchObject({ code: 0, stdout: '', stderr: expect.stringContaining('Nothing to relink') })
  expect(server.requests).toEqual([])
})

test('nothing moves that is ambiguous, in use, changed or in the way', SLOW, async () => {
  const sometimes = "if (process.env.FULL) test('sometimes', asking(['c']))"
  const { app, relink, before } = await recorded(
    'refusals',
    {
      'a.test.js': file(
        { twin: 't', triplet: 't', single: 's', hidden: 'h', edited: 'e old', first: 'f', second: 'x', fine: 'k' },
        sometimes,
      ),
      'b.test.js': file({ unrun: 'u' }),
    },
    { FULL: '1' },
  )
  const tests = {
    'new twin': 't',
    'new copy': 's',
    'new too': 's',
    hidden: 'h',
    'new hidden': 'h',
    'new edited': 'e new',
  }
  app.write({
    'a.test.js': file({ ...tests, second: 'f', 'new unrun': 'u', 'new sometimes': 'c', newer: 'k' }, sometimes),
  })

  const { code, stderr } = await relink('a.test.js', '-t', 'new|second')
  expect([code, app.files()]).toEqual([1, moved(before, { 'a/fine': 'a/newer' })])
  expect(stderr).toMatch(/new twin\n.*ambiguous.*triplet.yaml, .*twin.yaml/)
  expect(stderr).toMatch(/new copy\n.*ambiguous: so does a.test.js > new too/)
  expect(stderr).toMatch(/second\n.*first.yaml, but cassettes.a.second.yaml is in the way/)
  expect(stderr).toMatch(
    /No cassette replays for these.*\n(?: {2}a.test.js > new (?:edited|hidden|sometimes|unrun)\n){4}/,
  )
  expect(stderr).toContain('a.test.js still declares "sometimes"')
  expect(stderr).toContain('b.test.js exists, and ran no test')
})

test('a command that stops at its first failure is run until it passes', SLOW, async () => {
  const { app, relink, before } = await recorded('bail', { 'a.test.js': file({ one: '1', two: '2' }) })
  app.write({ 'a.test.js': file({ 'one more': '1', 'two more': '2' }) })
  expect((await relink('--bail=1')).code).toBe(0)
  expect(Object.keys(app.files())).toEqual(Object.keys(before).map((name) => name.replace('.', '-more.')))
})

test('a command that runs no test with a cassette is named as the cause', async () => {
  const app = project('none')
  expect(await app.respool(['relink', '--', 'true'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('No test'),
  })
  expect(await app.respool(['relink', '--', 'false'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('exit code 1'),
  })
})
