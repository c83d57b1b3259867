import { afterAll, beforeAll, expect, test } from 'vitest'
import { type ScriptedServer, startScriptedServer } from '../../../../src/wire/scripted/server.ts'
import { ASK, configWith, echo, RECORD, workspace } from '../../../adapters/vitest/project.ts'

const file = (body) => `
import { withCassette } from 'respool'
import { describe, expect, test } from 'respool/vitest'
import { ask } from './ask.ts'
const run = async ({ cassette }) => { await ask('hi'); await expect(await cassette.report()).toMatchGolden() }
${body}`

const BEFORE = {
  'main.test.ts': file(`
    for (const title of ['stays', 'removed', 'skipped', 'todo', 'skip if', 'failing', 'conditional', 'reused']) test(title, run)
    describe('off', () => test('inside', run))
    test('own file', () => withCassette('cassettes/main/by-hand.yaml', {}, () => ask('hi')))
    test('own folder', () => withCassette('cassettes/proxy/run.yaml', {}, () => ask('hi')))`),
  'table.test.ts': file(`describe.each((process.env.MODELS ?? 'a').split(','))('model %s', () => test('works', run))`),
  'helper.ts': file(`
    export const scenario = (title: string) => test(title, run)
    export function contract() { if (process.env.FULL) test.extend({ cassetteOptions: {} })('in a helper', run) }`),
  'helped.test.ts': `import { contract, scenario as check } from './helper.ts'
    contract(); check('always'); check('dropped'); if (process.env.FULL) check('big repo')`,
  'rows.json': '[{ "name": "from a file" }]',
  'data.test.ts': file(`
    import { readFileSync } from 'node:fs'
    test('always', () => {})
    if (process.env.FULL) for (const { name } of JSON.parse(readFileSync('rows.json'))) test(name, run)`),
  'deleted.test.ts': file(`test('was here', run)`),
  'broken.test.ts': file(`test('was fine', run)`),
  'excluded.test.ts': file(`test('elsewhere', run)`),
}

const project = workspace()
const app = project('app', { 'ask.ts': ASK, 'vitest.config.ts': configWith('', 'isolate: false'), ...BEFORE })
let server: ScriptedServer

beforeAll(async () => {
  server = await startScriptedServer(echo)
  app.env.MODEL_URL = server.url
  const { code, output } = await app.vitest([], { ...RECORD, MODELS: 'a,b', FULL: '1' })
  expect(code, output).toBe(0)
})
afterAll(() => server.close())

test('it lists, then deletes, only what is certainly gone', async () => {
  app.remove('deleted.test.ts')
  app.edit('helped.test.ts', "check('dropped');", '')
  app.write({
    'vitest.config.ts': configWith('', "exclude: ['excluded.test.ts'], testNamePattern: 'stays'"),
    'broken.test.ts': "import './nowhere.ts'",
    'replay.sh': 'respool replay cassettes/main/reused.yaml -- ./agent',
    'cassettes/main/damaged.yaml': '<<<<<<< HEAD',
    'cassettes/main/lone.report.json': app.read('cassettes/main/stays.report.json'),
    'cassettes/main/coverage.report.json': '{ "lines": 97 }',
    'main.test.ts': file(`
      test.only('stays', run)
      test.skip('skipped', run)
      test.todo('todo')
      test.skipIf(true)('skip if', run)
      test('failing', async ({ cassette }) => { await ask('live'); throw new Error() })
      if (process.env.NIGHTLY) test('conditional', run)
      describe.skip('off', () => test('inside', run))`),
  })
  const [before, requests] = [app.files(), server.requests.length]
  const gone = [
    'deleted/was-here.yaml',
    'deleted/was-here.report.json',
    'helped/dropped.yaml',
    'helped/dropped.report.json',
    'main/lone.report.json',
    'main/removed.yaml',
    'main/removed.report.json',
  ]
  const listed = await app.respool(['prune'], RECORD)
  expect(listed.stdout, listed.stderr).toBe(gone.map((path) => `cassettes/${path}\n`).join(''))
  expect(listed.stderr.match(/^Kept .*/gm)).toEqual([
    'Kept cassettes/broken/was-fine.yaml: broken.test.ts could not be loaded.',
    'Kept cassettes/data/from-a-file.yaml: data.test.ts computes its titles, and may give this one elsewhere.',
    'Kept cassettes/excluded/elsewhere.yaml: excluded.test.ts exists, though the runner did not list it.',
    'Kept cassettes/helped/big-repo.yaml: helped.test.ts still holds this title, perhaps under a condition.',
    'Kept cassettes/helped/in-a-helper.yaml: helper.ts still holds this title, perhaps under a condition.',
    'Kept cassettes/main/by-hand.yaml: no test runner recorded it.',
    'Kept cassettes/main/conditional.yaml: main.test.ts still holds this title, perhaps under a condition.',
    'Kept cassettes/main/damaged.yaml: it cannot be read as a cassette.',
    'Kept cassettes/main/reused.yaml: replay.sh mentions it.',
    'Kept cassettes/proxy/run.yaml: no test runner recorded it.',
    'Kept cassettes/table/model-b--works.yaml: table.test.ts computes its titles, and may give this one elsewhere.',
  ])
  expect(listed.code).toBe(0)
  expect(app.files()).toEqual(before)

  expect((await app.respool(['prune', '--delete'])).code).toBe(0)
  expect(Object.keys(app.files())).toEqual(Object.keys(before).filter((path) => !gone.includes(path)))
  expect(app.has('cassettes/deleted')).toBe(false)
  expect(server.requests).toHaveLength(requests)
})

test('a test that any project has is not gone, and each project has its own folder', async () => {
  const many = project('many', {
    'ask.ts': ASK,
    'main.test.ts': file("test('stays', run)"),
    'table.test.ts': file("describe('model a', () => test('works', run))"),
    'vitest.config.ts': `
      import { respool } from 'respool/vitest/plugin'
      const named = (name, dir) => ({ plugins: [respool({ dir })], test: { name: name + dir, include: [name + '.test.ts'] } })
      export default { test: { projects: [named('main', 'one'), named('table', 'one'), named('table', 'two')] } }`,
  })
  many.copy(app.path('cassettes/main/stays.yaml'), 'one/main/stays.yaml')
  many.copy(app.path('cassettes/table/model-a--works.yaml'), 'one/table/model-a--works.yaml')
  many.copy(app.path('cassettes/table/model-b--works.yaml'), 'two/table/model-b--works.yaml')
  expect(await many.respool(['prune', '--check'])).toMatchObject({ code: 1, stdout: 'two/table/model-b--works.yaml\n' })
})

test('a config that cannot be loaded prunes nothing', async () => {
  const { code, stderr } = await app.respool(['prune', '--delete', '--config', 'absent.config.ts'])
  expect([code, stderr]).toEqual([2, expect.stringContaining('nothing was pruned')])
})
