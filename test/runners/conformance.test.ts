// One suite, the same under each runner, from the packed package. The tests of a runner are the steps of one story.
import { afterAll, describe, expect, inject, test } from 'vitest'
import { startScriptedServer } from '../../src/index.ts'
import { ASK, echo, RECORD, workspace } from '../adapters/vitest/project.ts'
import { follow, jest, nodeTest, projectOf, vitest } from './runners.ts'

const projects = workspace(inject('packed'))
const server = await startScriptedServer(echo)
afterAll(() => server.close())

const KEY = 'sk-proj-Zq8LmT3vXw9KpR2sYb7NcD4fGh6JuE1aWo5i'
const ONLINE = { MODEL_URL: server.url, OPENAI_API_KEY: KEY }
/** Nothing listens there. */
const OFFLINE = { MODEL_URL: 'http://127.0.0.1:2' }

const HEAD = `
import assert from 'node:assert/strict'
import { afterEach, describe, expect, test } from 'RUNNER'
import { ask } from './ask.js'`

const suite = (runner) => ({
  'ask.js': ASK,
  'agent.test.js': `${HEAD}
const keyAtLoad = process.env.OPENAI_API_KEY

test('greets (once)', async ({ cassette }) => {
  assert.ok(keyAtLoad)
  assert.equal(await ask('hello'), 'echo hello')
  await expect(await cassette.report()).toMatchGolden()
  await expect(cassette).toStayWithin({ calls: 1 })
  await expect(cassette).not.toHaveCalledTools(['delete'])
  await expect(cassette).toKeepCachePrefix()
})

describe('values', () => {
  test('vary', async ({ cassette }) => {
    const id = crypto.randomUUID()
    assert.ok((await ask(id + ' took ' + process.pid + 'ms')).includes(id))
  })
  ${runner.withOptions('{ masks: { pid: /pid \\d+/ } }', 'have options')}, async ({ cassette }) => {
    await ask('pid ' + process.pid)
  })
})`,
  'parallel.test.js': `${HEAD}
describe('together', ${runner === nodeTest ? '{ concurrency: 2 }, ' : ''}() => {
  let arrived = 0
  const both = Promise.withResolvers()
  for (const name of ['left', 'right']) {
    ${runner.concurrently}(name, async ({ cassette }) => {
      if (++arrived === 2) both.resolve()
      await both.promise
      assert.equal(await ask(name), 'echo ' + name)
      await expect(await cassette.report()).toMatchGolden()
    })
  }
})`,
  'hooks.test.js': `${HEAD}
afterEach(() => ask('tidy up').then(() => {}))
test('twice', async ({ cassette }) => void (await ask('first')))
test('twice', async ({ cassette }) => void (await ask('second')))`,
})

const FAULTS = `${HEAD}
import { withScript } from 'respool'
const swallowed = (prompt) => ask(prompt).catch(() => {})
const early = swallowed('at load')

test('has no cassette', async () => void (await early, await swallowed('hi')))
test('is scripted', async () => assert.equal(await withScript(['yes'], () => ask('hi')), 'yes'))
test('quotes its key', async ({ cassette }) => {
  await ask('hi')
  throw new Error('401 for ' + process.env.OPENAI_API_KEY, { cause: new Error(process.env.OPENAI_API_KEY) })
})
test('forgets to await', async ({ cassette }) => {
  await ask('hi')
  expect(cassette).toStayWithin({ calls: 5 })
})
test('fails a matcher', async ({ cassette }) => {
  await ask('hi')
  await expect(cassette).toHaveCalledTools(['refund'])
})`

describe.for([vitest, jest, nodeTest])('$name', (runner) => {
  const app = projectOf(projects, runner, 'story', suite(runner), '{ dir: "tapes", masks: { took: /\\d+ms/ } }')
  const tapes = () => app.files('tapes')
  const advice = (prefix = '') => new RegExp(`${prefix}${runner.advised} .*`)
  const passes = async (running) => {
    const run = await running
    expect(run.code, run.output).toBe(0)
    return run
  }
  const respool = (verb, ...args) => app.respool([verb, '--', ...app.command(...args)], OFFLINE)
  const ONE = ['one.test.js']
  const one = (title, body = "await ask('one')") => ({
    [ONE[0]]: `${HEAD}\ntest('${title}', async ({ cassette }) => {\n${body}\nawait expect(await cassette.report()).toMatchGolden()\n})`,
  })

  test('records several files in workers, each test under its own name', async () => {
    const run = await passes(
      app.test(runner === jest ? ['--maxWorkers=2', '--workerIdleMemoryLimit=9GB'] : [], { ...ONLINE, ...RECORD }),
    )
    expect(Object.keys(tapes()).filter((name) => name.endsWith('.yaml'))).toEqual(
      [
        'agent/greets-once.HASH.yaml',
        'agent/values--have-options.yaml',
        'agent/values--vary.yaml',
        'hooks/twice.2.yaml',
        'hooks/twice.yaml',
        'parallel/together--left.yaml',
        'parallel/together--right.yaml',
      ].map((name) => expect.stringMatching(name.replace('HASH', '[0-9a-f]{6}'))),
    )
    expect(tapes()['parallel/together--left.yaml']).not.toContain('right')
    expect(tapes()['hooks/twice.2.yaml']).toMatch(/second.*tidy up/s)
    expect(run).toMatchObject({ replayed: 0, live: 9, summaries: runner === nodeTest ? 3 : 1 })
  })

  test('replays them with no key and no server, and changes nothing', async () => {
    const before = tapes()
    const run = await passes(app.test(runner === jest ? ['--runInBand'] : [], OFFLINE))
    expect(run).toMatchObject({ replayed: 9, live: 0 })
    expect(tapes()).toEqual(before)
  })

  test('explains a miss, and the command that it advises updates that test alone', async () => {
    app.edit('agent.test.js', "assert.equal(await ask('hello'), 'echo hello')", "await ask('howdy').catch(() => {})")
    const { code, tests } = await app.test(['agent.test.js'], OFFLINE)
    const { status, message } = tests['greets (once)']
    expect([code, status, tests.vary.status]).toEqual([1, 'failed', 'passed'])
    expect(message).toMatch(/hello.*howdy/s)

    const before = server.requests.length
    const { output } = await passes(follow(app, message, advice('RESPOOL_MODE=update '), ONLINE))
    expect(output).toContain('0 calls replayed, 1 live, 1 cassette updated')
    expect(server.requests.length).toBe(before + 1)
  })

  test('fails what it must while recording, and saves none of it', async () => {
    app.add({ 'faults.test.js': FAULTS })
    const [before, calls] = [tapes(), server.requests.length]
    const { code, tests, output } = await app.test(['faults.test.js'], { ...ONLINE, ...RECORD })
    app.remove('faults.test.js')
    expect(tests['has no cassette'].message).toMatch(`Import test from 'respool/${runner.name}'`)
    expect(output).toContain('A model was called outside any test')
    expect(tests['is scripted'].status).toBe('passed')
    expect(tests['quotes its key'].message).toContain('401 for {{')
    expect(output).not.toContain(KEY)
    expect(tests['forgets to await'].message).toContain('toStayWithin() was not awaited')
    expect(tests['fails a matcher'].message).toContain('refund')
    expect([code, server.requests.length, tapes()]).toEqual([1, calls + 3, before])
  })

  test('records a new test under `missing`, and checks it under `live`', async () => {
    app.add(one('first name'))
    expect(await passes(app.test(ONE, { ...ONLINE, RESPOOL_MODE: 'missing' }))).toMatchObject({ live: 1 })
    const before = tapes()
    expect(await passes(app.test(ONE, { ...ONLINE, RESPOOL_MODE: 'live' }))).toMatchObject({ live: 1 })
    expect(tapes()).toEqual(before)
  })

  test('lets no miss be excused', async () => {
    app.add(one('first name', "await ask('other').catch(() => {})"))
    app.edit(ONE[0], "\ntest('", `\n${runner.expectedToFail}('`)
    const { code, output } = await app.test(ONE, OFFLINE)
    expect(output).toMatch(/RESPOOL_MODE=update/)
    expect(code).toBe(1)
  })

  test('compares a golden, and updates it by its own flag', async () => {
    app.add(one('first name'))
    const golden = 'tapes/one/first-name.report.json'
    const before = app.read(golden)
    app.edit(golden, 'echo one', 'echo none')
    const { message } = (await app.test(ONE, OFFLINE)).tests['first name']
    expect(message).toContain('differs from its golden')
    expect(message).toContain(` ${runner.updateFlag}`)
    await passes(follow(app, message, advice(), OFFLINE))
    expect(app.read(golden)).toBe(before)

    app.remove(golden)
    expect((await app.test(ONE, { ...OFFLINE, CI: 'true' })).tests['first name'].message).toContain('CI writes none')
    app.write({ [golden]: before })
  })

  test('relink follows a renamed test', async () => {
    app.add(one('second name'))
    await passes(respool('relink', ...ONE))
    expect(Object.keys(app.files('tapes/one'))).toEqual(['second-name.report.json', 'second-name.yaml'])
  })

  test('accept takes a prompt edit', async () => {
    app.add({
      [ONE[0]]: `${HEAD}\ntest('second name', async ({ cassette }) => void (await ask('one', { system: 'Be kind.' })))`,
    })
    await passes(respool('accept', ...ONE))
    expect(tapes()['one/second-name.yaml']).toContain('Be kind.')
  })

  test('learn finds what varies', async () => {
    app.edit(ONE[0], "ask('one'", "ask('build ' + crypto.getRandomValues(new BigUint64Array(1))[0].toString(16) + 'a1'")
    await passes(app.test(ONE, { ...ONLINE, ...RECORD }))
    await passes(respool('learn', ...ONE))
    expect(tapes()['one/second-name.yaml']).toMatch(/build \{\{/)
  })

  test('prune deletes the files of tests that are gone, keeps a skipped one, and runs no test', async () => {
    app.remove(ONE[0])
    app.edit('agent.test.js', "test('vary'", "test.skip('vary'")
    app.edit('agent.test.js', "'have options'", "'renamed'")
    app.edit('agent.test.js', 'assert.ok(keyAtLoad)', "process.getBuiltinModule('fs').writeFileSync('ran', '')")
    const { stdout } = await passes(app.respool(['prune', '--delete'], OFFLINE))
    expect(stdout.split('\n').filter((line) => line.endsWith('.yaml'))).toEqual([
      'tapes/agent/values--have-options.yaml',
      'tapes/one/second-name.yaml',
    ])
    expect([app.has('tapes/agent/values--vary.yaml'), app.has('tapes/one'), app.has('ran')]).toEqual([
      true,
      false,
      false,
    ])
  })
})
