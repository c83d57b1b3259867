import { once } from 'node:events'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { respool } from '../../../src/adapters/vitest/plugin.ts'
import { type ScriptedServer, startScriptedServer } from '../../../src/wire/scripted/server.ts'
import { ASK, configWith, echo, RECORD, workspace } from './project.ts'

const testFile = (prompt) => `
import { expect, test } from 'respool/vitest'
import { ask } from '../ask.ts'
test('asks', async ({ cassette }) => { await ask('${prompt}'); await ask('more') })`

const project = workspace()
const app = project('app', {
  'ask.ts': ASK,
  'vitest.config.ts': configWith("{ dir: 'tapes', mode: process.env.PLUGIN_MODE }"),
  ...Object.fromEntries(['a', 'b', 'c'].map((name) => [`${name}/same.test.ts`, testFile(name)])),
})
let server: ScriptedServer
let env: Record<string, string>

beforeAll(async () => {
  server = await startScriptedServer(echo)
  env = { MODEL_URL: server.url }
  const { code, output } = await app.vitest(['a/same', 'b/same'], { ...env, ...RECORD })
  expect(code, output).toBe(0)
})
afterAll(() => server.close())

test('merged shards give one summary, with the calls of all', async () => {
  const shard = (n) =>
    app.run(app.vitestCommand(`--shard=${n}/2`, '--reporter=blob', `--outputFile=blobs/${n}.json`), {
      ...env,
      PLUGIN_MODE: 'missing',
    })
  expect((await Promise.all([shard(1), shard(2)])).map(({ code }) => code)).toEqual([0, 0])
  const merged = await app.run(app.vitestCommand('--merge-reports=blobs', '--reporter=default'))
  expect(merged.stdout).toContain('3 passed')
  expect(merged.stderr.trim()).toBe('respool  4 calls replayed, 2 live, 1 cassette recorded')
  expect(Object.keys(app.files('tapes'))).toEqual(['a/same/asks.yaml', 'b/same/asks.yaml', 'c/same/asks.yaml'])
})

test('watch mode replays afresh after an edit to a test or to its cassette', async () => {
  const copy = project('watched')
  copy.copy(app.dir, '.')
  const { child, done } = copy.start([process.execPath, app.vitestBin, '--watch', 'a/same'], env)
  let seen = ''
  child.stdout.on('data', (chunk) => {
    seen += chunk
  })
  const runEnds = async (pattern, change) => {
    seen = ''
    change?.()
    while (!/for file changes/.test(seen)) await once(child.stdout, 'data')
    expect(seen).toMatch(pattern)
  }
  try {
    await runEnds(/1 passed/)
    await runEnds(/1 failed/, () => copy.edit('a/same.test.ts', "'more'", "'less'"))
    await runEnds(/1 passed/, () => copy.edit('tapes/a/same/asks.yaml', 'content: more', 'content: less'))
  } finally {
    process.kill(-child.pid, 'SIGKILL')
  }
  expect((await done).stderr.match(/\d+ calls? replayed/g)).toEqual([
    '2 calls replayed',
    '1 call replayed',
    '2 calls replayed',
  ])
})

test('each project has its own options, and its commands name it', async () => {
  const projects = project('projects', {
    'ask.ts': ASK,
    'a/same.test.ts': testFile('a'),
    'other.config.ts': `
      import { respool } from 'respool/vitest/plugin'
      const named = (name) => ({ plugins: [respool({ dir: 'cassettes/' + name })], test: { name } })
      export default { test: { projects: [named('one'), named('two')] } }`,
  })
  projects.copy(app.path('tapes/a'), 'cassettes/one/a')
  const { stderr } = await projects.vitest(['-c', 'other.config.ts'], env)
  expect(stderr).toContain('cassettes/two/a/same/asks.yaml: there is no such cassette')
  expect(stderr).toContain('npx vitest run --config other.config.ts --project two a/same.test.ts -t asks')
  expect(stderr.match(/respool {2}.*/g)).toEqual(['respool  2 calls replayed, 0 live'])
})

test.each([
  [{ ignores: [] }, /Unknown option "ignores".*ignore.*dir, guard/],
  [{ mode: 'live' }, /Unknown mode "live"/],
  [{ passThrough: ['/api'] }, /list of regular expressions/],
  [{ capture: () => true }, /passThrough/],
])('the option %o is refused', (options, message) => {
  expect(() => respool(options)).toThrow(message)
})
