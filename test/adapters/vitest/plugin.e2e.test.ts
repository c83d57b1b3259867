import { once } from 'node:events'
import { readdirSync } from 'node:fs'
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
  expect(merged.stderr.trim()).toBe(
    'respool  4 calls replayed, 2 live, 1 cassette recorded\n             The live calls cost an unknown amount.',
  )
  expect(Object.keys(app.files('tapes'))).toEqual(
    ['a', 'b', 'c'].flatMap((name) => [`${name}/same/asks.report.json`, `${name}/same/asks.yaml`]),
  )
})

function watching(project, filter, env) {
  const { child, done } = project.start([process.execPath, app.vitestBin, '--watch', filter], env)
  let seen = ''
  child.stdout.on('data', (chunk) => {
    seen += chunk
  })
  return {
    async runEnds(pattern, change) {
      seen = ''
      change?.()
      while (!/for file changes/.test(seen)) await once(child.stdout, 'data')
      expect(seen).toMatch(pattern)
    },
    stop() {
      process.kill(-child.pid, 'SIGKILL')
      return done
    },
    done,
  }
}

test('watch mode replays afresh after an edit to a test or to its cassette', async () => {
  const copy = project('watched')
  copy.copy(app.dir, '.')
  const { runEnds, stop, done } = watching(copy, 'a/same', env)
  try {
    await runEnds(/1 passed/)
    await runEnds(/1 failed/, () => copy.edit('a/same.test.ts', "'more'", "'less'"))
    await runEnds(/1 passed/, () => copy.edit('tapes/a/same/asks.yaml', 'content: more', 'content: less'))
  } finally {
    await stop()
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

test('of two tests that record to one path, the second fails before any call, and a retry or a rerun does not', async () => {
  const byHand = (title, path, options = '{}') => `
    test('${title}', ${options}, async ({ task }) => {
      await withCassette('cassettes/${path}.yaml', {}, () => ask('${title}'))
      if (task.retry) expect(task.result.retryCount).toBe(1)
    })`
  const head =
    "import { withCassette } from 'respool'; import { expect, test } from 'vitest'; import { ask } from './ask.ts'"
  const clashing = project('clashing', {
    'ask.ts': ASK,
    'a/same.test.ts': testFile('a'),
    'first.test.ts': head + byHand('cats', 'pets') + byHand('dogs', 'pets') + byHand('here', 'far'),
    'second.test.ts':
      head +
      byHand('there', 'far') +
      byHand('retried', 'r', '{ retry: 1 }') +
      byHand('repeated', 's', '{ repeats: 1 }'),
    'vitest.config.ts': `
      import { respool } from 'respool/vitest/plugin'
      const named = (name, include) => ({ plugins: [respool()], test: { name, include } })
      export default { test: { projects: [named('one', ['**/*.test.ts']), named('two', ['a/*.test.ts'])] } }`,
  })
  const before = server.requests.length
  const { stderr, stdout } = await clashing.run(clashing.vitestCommand('--maxWorkers=2'), { ...env, ...RECORD })
  const clashes = [...stderr.matchAll(/(\S+): two tests record to this file.*\n +First: +(.*)\n +Refused: +(.*)/g)]
  expect(Object.fromEntries(clashes.map(([, path, ...names]) => [path, names.sort()])), stderr).toEqual({
    'cassettes/pets.yaml': ['[one] first.test.ts > cats', '[one] first.test.ts > dogs'],
    'cassettes/far.yaml': ['[one] first.test.ts > here', '[one] second.test.ts > there'],
    'cassettes/a/same/asks.yaml': ['[one] a/same.test.ts > asks', '[two] a/same.test.ts > asks'],
  })
  expect(stdout).toContain('3 failed | 5 passed')
  expect(server.requests.length - before).toBe(8)
  expect(clashing.read('cassettes/pets.yaml')).toContain('echo cats')
  expect(readdirSync(clashing.env.TMPDIR).filter((name) => name.includes('claims'))).toEqual([])

  clashing.write({ 'first.test.ts': head + byHand('cats', 'pets') })
  const watch = watching(clashing, 'first', { ...env, ...RECORD })
  try {
    await watch.runEnds(/1 passed/)
    await watch.runEnds(/1 passed/, () =>
      clashing.write({ 'first.test.ts': `${head}\ntest.todo('moves the next test')${byHand('mice', 'pets')}` }),
    )
  } finally {
    await watch.stop()
  }
  expect(clashing.read('cassettes/pets.yaml')).toContain('echo mice')
})

test('without the plugin, two tests of one file still cannot record to one path', async () => {
  const plain = project('plain', {
    'ask.ts': ASK,
    'a.test.ts': `import { withCassette } from 'respool'; import { test } from 'respool/vitest'; import { ask } from './ask.ts'
      test('cats', async ({ cassette }) => { await ask('cats') })
      test('dogs', () => withCassette('cassettes/a/cats.yaml', {}, () => ask('dogs')))`,
  })
  const { tests } = await plain.vitest([], { ...env, ...RECORD })
  expect(tests['a.test.ts > dogs'].message).toMatch(/First: +a.test.ts > cats\n +Refused: +a.test.ts > dogs/)
  expect(plain.read('cassettes/a/cats.yaml')).toContain('echo cats')
})

test.each([
  [{ ignores: [] }, /unknown option "ignores".*ignore.*dir, guard/],
  [{ mode: 'once' }, /"mode" must be one of: replay/],
  [{ passThrough: ['/api'] }, /list of regular expressions/],
  [{ capture: () => true }, /unknown option "capture".*passThrough/],
])('the option %o is refused', (options, message) => {
  expect(() => respool(options)).toThrow(message)
})
