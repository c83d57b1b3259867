// One project goes through a recording and several replays. `CASE` changes what its tests do.
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { type ScriptedServer, startScriptedServer } from '../../../src/wire/scripted/server.ts'
import { ASK, configWith, echo, explanationOf, RECORD, type Run, workspace } from './project.ts'

const HEAD = `
import { afterEach, aroundEach, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'respool/vitest'
import { ask } from './ask.ts'
const { CASE } = process.env
`

const ENDINGS = [
  'throws',
  'fails softly',
  'times out',
  'skips',
  'fails in after each',
  'fails when finished',
  'fails in teardown',
  'is marked',
  'around > fails in around each',
]
const ODD_TITLES = [
  'costs $5 (or "more")? [y/n]',
  "it's `here`!",
  '--flag',
  '007',
  'two\nlines',
  '修复测试',
  'same',
  'same start',
]

const FILES = {
  'ask.ts': ASK,
  'endings.test.ts': `${HEAD}
const bad = CASE === 'fail' || CASE === 'miss'
const begin = () => ask(CASE === 'fail' ? 'another' : CASE === 'miss' ? 'changed' : 'first').catch(() => {})
const fail = () => { if (bad) throw new Error('own failure ' + process.env.DEPLOY_TOKEN) }
test('throws', async ({ cassette }) => { await begin(); fail() })
test('fails softly', async ({ cassette }) => { await begin(); expect.soft(bad).toBe(false) })
test('times out', { timeout: bad ? 700 : 9000 }, async ({ cassette }) => { await begin(); if (bad) await new Promise(() => {}) })
test('skips', async ({ cassette, skip }) => { await begin(); skip(bad) })
test('fails in after each', async ({ cassette }) => { await begin() })
afterEach(({ task }) => { if (task.name === 'fails in after each') fail() })
test('fails when finished', async ({ cassette }) => { await begin(); onTestFinished(fail) })
test.extend({ thing: [async ({}, use) => { await use(1); fail() }, { auto: true }] })('fails in teardown', async ({ cassette }) => { await begin() })
test('is marked', { fails: bad }, async ({ cassette }) => { await begin(); fail() })
describe('around', () => {
  aroundEach(async (runTest) => { await runTest(); if (CASE === 'fail') fail() })
  test('fails in around each', async ({ cassette }) => { await begin() })
})
test('stops early', async ({ cassette }) => { await ask('first'); if (CASE === 'miss') throw new Error('own failure'); await ask('second') })
`,
  'features.test.ts': `${HEAD}
import OpenAI from 'openai'
const client = new OpenAI({ baseURL: process.env.MODEL_URL + '/v1' })
test('uses a client from module scope', async ({ cassette }) => {
  const reply = await client.chat.completions.create({ model: 'm', messages: [{ role: 'user', content: 'hi' }] })
  expect(reply.choices[0].message.content).toBe('echo hi')
})
test('notes its setting', ({ task }) => { Object.assign(task.meta, { timeout: task.timeout, key: process.env.GROQ_API_KEY }) })
test('runs under fake timers', async ({ cassette }) => {
  vi.useFakeTimers()
  onTestFinished(() => vi.useRealTimers())
  expect(await ask('frozen')).toBe('echo frozen')
})
let tries = 0
test('is retried', { retry: 2 }, async ({ cassette }) => { await ask('try'); expect(++tries).toBe(3) })
test('twice', async ({ cassette }) => { await ask('one') })
test('twice', async ({ cassette }) => { await ask('two') })
test.each([['a', 1], ['b', 2]])('each %s', async (a, n, { cassette }) => { expect(await ask(a + n)).toBe('echo ' + a + n) })
test.each([{ cassette: 1 }])('each with no fixture', ({ cassette }) => { expect(cassette).toBe(1) })
test.extend({ word: 'w' }).concurrent.each(['c'])('extended each %s', async (c, { cassette, word }) => { await ask(c + word) })
test.for(['d'])('for %s', async (d, { cassette }) => { await ask(d) })
test.extend({ all: [({ cassette }, use) => use(cassette), { auto: true }] })('has an automatic cassette', () => ask('auto'))
test('wraps a tool', async ({ cassette }) => {
  const slow = cassette.tool('slow', () => { expect(cassette.mode).toBe('record'); return 'once' })
  await ask(await slow())
})
test('skips itself at once', ({ cassette, skip }) => skip())
describe('hooks', () => {
  beforeEach(async ({ cassette }) => { await ask('before') })
  afterEach(() => ask('after'))
  test('share the cassette', () => ask('body'))
})
describe('options', () => {
  test.override({ cassetteOptions: { ignore: ['model'] } })
  test('ignore the model', async ({ cassette }) => { await ask('x', { model: crypto.randomUUID() }) })
})
describe('own server', () => {
  let url
  beforeAll(async () => {
    const { createServer } = await import('node:http')
    const server = createServer(async (_, response) => response.end(await ask('served')))
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
    url = 'http://127.0.0.1:' + server.address().port + '/api/chat'
    return () => void server.close()
  })
  test('calls the model', async ({ cassette }) => { expect(await (await fetch(url)).text()).toBe('echo served') })
})
`,
  'titles.test.ts': `${HEAD}
for (const [i, title] of ${JSON.stringify(ODD_TITLES)}.entries()) test(title, async ({ cassette }) => { await ask(CASE ? CASE + i : 'plain') })
describe('a suite', () => test('same', async ({ cassette }) => { await ask(CASE ?? 'plain') }))
`,
  'golden.test.ts': `${HEAD}
const matches = async (cassette, prompt) => { await ask(prompt); await expect(await cassette.report()).toMatchGolden() }
test.concurrent.for(['kept', 'missing', 'stale'])('%s', (name, { cassette }) => matches(cassette, name))
test('then fails', async ({ cassette }) => { await matches(cassette, 'x'); expect(CASE).toBeUndefined() })
`,
  'guard.test.ts': `
import { http, HttpResponse } from 'msw'
import { setupServer } from 'msw/node'
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest'
import { test as recorded } from 'respool/vitest'
import { ask } from './ask.ts'
await ask('module scope').catch(() => {})
test('swallows', () => ask('live').catch(() => {}))
test('is innocent', () => {})
describe('hook', () => { beforeEach(() => ask('live').catch(() => {})); test('swallows', () => {}) })
describe.concurrent('together', () => { test('guilty', () => ask('live')); test('innocent', () => new Promise((resolve) => setTimeout(resolve, 20))) })
recorded('was never recorded', async ({ cassette }) => { await ask('live').catch(() => {}) })
describe('msw', () => {
  const mock = http.post('*/chat/completions', async ({ request }) =>
    (await request.clone().text()).includes('mocked') ? HttpResponse.json({ choices: [{ message: { content: 'mock' } }] }) : undefined)
  const server = setupServer(mock)
  beforeAll(() => server.listen({ onUnhandledFrame: 'bypass' }))
  afterAll(() => server.close())
  test('mocks the model', async () => { expect(await ask('mocked')).toBe('mock') })
  test('leaves a call unhandled', () => ask('live').catch(() => {}))
})
test('records by hand', async () => {
  const { openCassette } = await import('respool')
  const cassette = await openCassette(process.env.TMPDIR + '/by-hand.yaml', { mode: 'record' })
  expect((await cassette.fetch(process.env.MODEL_URL + '/v1/embeddings')).status).toBe(404)
  await cassette.close()
})
`,
}
const RECORDED = ['endings', 'features', 'titles', 'golden']

const project = workspace()
const app = project('app', { ...FILES, 'vitest.config.ts': configWith('{ passThrough: [/api\\/chat$/] }') })
let server: ScriptedServer
let env: Record<string, string>
let recording: Run
let cassettes: Record<string, string>

beforeAll(async () => {
  server = await startScriptedServer(echo)
  env = { MODEL_URL: server.url }
  recording = await app.vitest(RECORDED, { ...env, ...RECORD, OPENAI_API_KEY: 'dummy' })
  expect(recording.code, recording.output).toBe(0)
  cassettes = app.files()
})
afterAll(() => server.close())

function copyOfApp(name) {
  const copy = project(name)
  copy.copy(app.dir, '.')
  return copy
}

test('a recording has a cassette and a golden for each test, five minutes, and no dummy key', () => {
  expect(Object.keys(cassettes).filter((path) => path.startsWith('features/'))).toEqual(
    [
      'each-a',
      'each-b',
      'extended-each-c',
      'for-d',
      'has-an-automatic-cassette',
      'hooks--share-the-cassette',
      'is-retried',
      'options--ignore-the-model',
      'own-server--calls-the-model',
      'runs-under-fake-timers',
      'twice.2',
      'twice',
      'uses-a-client-from-module-scope',
      'wraps-a-tool',
    ].flatMap((name) => [`features/${name}.report.json`, `features/${name}.yaml`]),
  )
  expect(cassettes['features/is-retried.yaml'].match(/url:/g)).toHaveLength(1)
  expect(cassettes['features/hooks--share-the-cassette.yaml']).toMatch(/before.*body.*after/s)
  expect(recording.tests['features.test.ts > notes its setting'].meta).toEqual({ timeout: 300_000 })
  expect(recording.stderr).toContain(`0 calls replayed, ${server.requests.length} live, 37 cassettes recorded`)
})

test.each(['forks', 'threads'])('it replays offline with no key in the %s pool, and the guard holds', async (pool) => {
  const before = server.requests.length
  const { tests, output } = await app.vitest([`--pool=${pool}`, 'features', 'guard'], { ...env, CI: '1' })
  const failures = Object.entries(tests).filter(([, { status }]) => status === 'failed')
  const noCassette = expect.stringContaining('A model was called in a test that has no cassette: POST http://127.0.0.1')
  expect(Object.fromEntries(failures.map(([name, { message }]) => [name, message])), output).toEqual({
    'guard.test.ts': expect.stringContaining('A model was called outside any test'),
    'guard.test.ts > swallows': noCassette,
    'guard.test.ts > hook > swallows': noCassette,
    'guard.test.ts > together > guilty': noCassette,
    'guard.test.ts > msw > leaves a call unhandled': noCassette,
    'guard.test.ts > was never recorded': expect.stringMatching(
      /no such cassette.*run guard.test.ts -t "was never recorded"/s,
    ),
  })
  expect(tests['features.test.ts > notes its setting'].meta).toEqual({ timeout: 5000, key: 'respool-dummy-key' })
  expect(server.requests.length).toBe(before)
  expect(app.files()).toEqual(cassettes)
})

test('a recording that ends badly, in any way, saves nothing', async () => {
  const before = server.requests.length
  const { output } = await app.vitest(['endings'], { ...env, ...RECORD, CASE: 'fail' })
  expect(server.requests.slice(before).filter((request) => echo(request) === 'echo another')).toHaveLength(
    ENDINGS.length,
  )
  expect(output.match(/was not saved/g)).toHaveLength(ENDINGS.length)
  expect(app.files()).toEqual(cassettes)
})

describe('on replay', () => {
  let run: Run
  beforeAll(async () => {
    run = await app.vitest(['endings', 'titles'], { ...env, CASE: 'miss', DEPLOY_TOKEN: 'Wn4hT7qLx2Zc9RbV' })
  })

  test.each(ENDINGS)('a swallowed miss is the failure of a test that %s', (title) => {
    const { status, message } = run.tests[`endings.test.ts > ${title}`]
    expect(status).toBe('failed')
    expect(message).toMatch(/^RespoolError: The user prompt changed/)
    expect(explanationOf(run, `endings.test.ts > ${title}`)).toMatch(/- first.*\+ changed/s)
    // Vitest 4.1 runs a teardown that threw a second time, once the test has ended.
    const repeatsTeardown = title === 'fails in teardown' && run.stdout.includes(' v4.')
    expect(message.split('Error: own failure').length - 1).toBe(repeatsTeardown ? 1 : 0)
    expect(message).not.toContain('Wn4hT7qLx2Zc9RbV')
  })

  test('unused exchanges add nothing to a failure', () => {
    const { message } = run.tests['endings.test.ts > stops early']
    expect(message).toContain('own failure')
    expect(message).not.toContain('unused')
  })

  test('each printed command selects its own test and no other', async () => {
    const names = [...ODD_TITLES, 'a suite > same']
    const commandFor = (name) => /again: +(.*)/.exec(run.tests[`titles.test.ts > ${name}`].message)[1]
    // A real shell reads every command, with `npx` standing for a program that prints the pattern.
    const script = ['npx() { echo "$5"; }', ...names.map(commandFor)].join('\n').replace('echo', "printf '%s\\n'")
    const patterns = (await app.run(['sh', '-c', script])).stdout.trimEnd().split('\n')
    expect(patterns.map((pattern) => names.filter((name) => new RegExp(pattern).test(name)))).toEqual(
      names.map((name) => [name]),
    )

    const copy = copyOfApp('rerun')
    const npx = `npx() { shift; "${process.execPath}" "${app.vitestBin}" "$@"; }`
    const rerun = await copy.run(['sh', '-c', `${npx}; export ${commandFor('a suite > same').replace(' ', '; ')}`], {
      ...env,
      CASE: 'miss',
    })
    expect(rerun.stderr).toContain('1 live')
    expect(Object.keys(cassettes).filter((path) => copy.files()[path] !== cassettes[path])).toEqual([
      'titles/a-suite--same.report.json',
      'titles/a-suite--same.yaml',
    ])
  })
})

test('goldens follow the habits of snapshots', async () => {
  const copy = copyOfApp('goldens')
  const golden = (name) => `cassettes/golden/${name}.report.json`
  copy.remove(golden('missing'))
  copy.remove(golden('then-fails'))
  copy.edit(golden('stale'), '"final_message": "echo stale"', '"final_message": "echo older"')
  const before = copy.files()
  const run = (args, more) => copy.vitest(['golden', ...args], { ...env, CASE: 'fail', ...more })

  const inCi = await run([], { CI: '1' })
  expect(inCi.tests['golden.test.ts > kept'].status).toBe('passed')
  expect(inCi.tests['golden.test.ts > missing'].message).toContain('There is no golden')
  expect(inCi.tests['golden.test.ts > stale'].message).toMatch(
    /older.*stale.*npx vitest run golden.test.ts -t stale -u/s,
  )
  expect(copy.files()).toEqual(before)

  const local = await run([])
  expect(local.tests['golden.test.ts > stale'].status).toBe('failed')
  expect(local.stderr).toContain('1 golden written')
  expect(copy.read(golden('missing'))).toBe(app.read(golden('missing')))

  expect((await run(['-u'])).stderr).toContain('1 golden updated')
  expect(copy.read(golden('stale'))).toBe(app.read(golden('stale')))
  expect(copy.has(golden('then-fails'))).toBe(false)
})

test('without the plugin, a recording prints what changed in a golden, passes and saves it', async () => {
  const copy = copyOfApp('plain')
  copy.remove('vitest.config.ts')
  copy.edit('golden.test.ts', 'await ask(prompt)', "await ask(prompt.replace('stale', 'fresh'))")
  const { code, output, tests } = await copy.vitest(['golden', 'features'], {
    ...env,
    ...RECORD,
    OPENAI_API_KEY: 'dummy',
  })
  expect(output).toMatch(/This recording changes cassettes.golden.stale.report.json:\n.*fresh/)
  expect(copy.read('cassettes/golden/stale.report.json')).toContain('echo fresh')
  expect(tests['features.test.ts > notes its setting'].meta).toEqual({ timeout: 300_000 })
  expect(code, output).toBe(0)
})
