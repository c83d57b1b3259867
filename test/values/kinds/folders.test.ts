import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { stubbed } from '../../support/stubbed.ts'
import { aged, tempDir } from '../../support/temp-dir.ts'
import { echo, passes, say, saying } from '../say.ts'

afterEach(() => vi.unstubAllEnvs())

const folder = (prefix = 'Repo-', parent = tempDir()) => mkdtempSync(join(parent, prefix))

describe.for([
  ['by its last segment', (dir) => `${basename(dir)}/\n  a.js`],
  ['by that in lower case', (dir) => `~/.cache/${basename(dir).toLowerCase()}/log`],
  ['in lower case', (dir) => `${dir.toLowerCase()}/a.js`],
  ['with dashes for slashes', (dir) => `projects/${dir.replaceAll('/', '-')}/memory`],
  ['with dashes for every mark', (dir) => `projects/-${dir.replace(/[^a-z\d]/gi, '-')}--/memory`],
  ['in a diff', (dir) => `--- a${dir}/x.js`],
  ['in a query', (dir) => `https://ci.example/?dir=${encodeURIComponent(dir)}`],
])('a folder that is named %s', ([, spell]) => {
  test('follows the root, both ways', async () => {
    const { record, replay, text } = stubbed()
    const [then, now] = ['/srv/dev/Shop.api', '/builds/ci 7/Job_12']
    await record(echo, say(spell(then)), { root: then })
    expect(text()).not.toMatch(/shop/i)
    expect(await replay(say(spell(now)), { root: now })).toBe(spell(now))
    expect(await passes(replay(say(spell('/builds/Other_1')), { root: now }))).toBe(false)
  })

  test('follows a temporary folder, also before its path has been sent', async () => {
    const { record, replay } = stubbed()
    vi.stubEnv('TMPDIR', tempDir())
    const run = async (parts) => {
      const dir = folder('Repo-', process.env.TMPDIR)
      for (const text of [spell(dir), dir]) expect(await say(text)(parts)).toBe(text)
    }
    await record(echo, run)
    await replay(run)
  })
})

test('a file URL matches where only one run has something to encode', async () => {
  const { record, replay } = stubbed()
  const run = (root) => say(pathToFileURL(`${root}/a.js`).href)
  await record(saying('See /srv/app/a.js'), run('/srv/app'), { root: '/srv/app' })
  expect(await replay(run('/ci 1/app'), { root: '/ci 1/app' })).toBe('See /ci 1/app/a.js')
})

test("the project's name stays as it is where the prompt only happens to hold it", async () => {
  const { record, replay } = stubbed()
  const run = (root) => say(`You are my-agent, in ${root}`)
  await record(saying('I am my-agent.'), run('/srv/my-agent'), { root: '/srv/my-agent' })
  expect(await replay(run('/ci/build-7'), { root: '/ci/build-7' })).toBe('I am my-agent.')
})

test('the home is hidden where only a reply has it', async () => {
  const { record, replay, text } = stubbed()
  vi.stubEnv('HOME', '/home/alice')
  await record(saying('/home/alice/notes and /home/alice/app/a.js'), say('Where?'), { root: '/home/alice/app' })
  expect(text()).not.toContain('alice')
  vi.stubEnv('HOME', '/home/bo')
  expect(await replay(say('Where?'), { root: '/srv/app' })).toBe('/home/bo/notes and /srv/app/a.js')
})

test('a recording made with the home at / replays with another', async () => {
  const { record, replay } = stubbed()
  const run = (home) => say(`HOME=${home}, see ${join(home, '.config')} and ${join(home, 'notes')} or /etc/hosts`)
  vi.stubEnv('HOME', '/')
  await record(saying('Read /.config/a'), run('/'))
  expect(await replay(run('/'))).toBe('Read /.config/a')
  vi.stubEnv('HOME', '/home/bo')
  expect(await replay(run('/home/bo'))).toBe('Read /home/bo/.config/a')
  expect(await passes(replay(run('/home/other')))).toBe(false)
})

describe('two sub-agents that differ only by their folders may start in the other order', () => {
  const withFile = (dir, content) => writeFileSync(join(dir, 'task'), content) ?? dir
  test.for([
    ['told apart by name', (place, i) => folder(['lint-', 'test-'][i], place), true],
    ['by their files', (place, i) => withFile(folder('job-', place), `task ${i}`), true],
    ['by the order in which they were made', (place) => aged(folder('job-', place)), false],
  ])('%s', async ([, make, madeAtStart]) => {
    const { record, replay } = stubbed()
    const run = (order) => async (parts) => {
      const place = tempDir()
      vi.stubEnv('TMPDIR', place)
      const [dirs, answers] = [[], []]
      for (const i of madeAtStart ? order : [0, 1]) dirs[i] = make(place, i)
      for (const i of order) answers[i] = await say(`Work in ${dirs[i]}`)(parts)
      await say(`${dirs[0]}: ${answers[0]}, ${dirs[1]}: ${answers[1]}`)(parts)
      return answers
    }
    await record(['A', 'B', 'Merged'].map(saying), run([0, 1]))
    vi.unstubAllEnvs()
    expect(await replay(run([1, 0]))).toEqual(['A', 'B'])
  })
})

test('a folder that a test names at random counts', async () => {
  const { record, replay, path } = stubbed()
  const place = tempDir()
  vi.stubEnv('TMPDIR', place)
  const made = (name) => mkdirSync(join(place, name), { recursive: true, mode: 0o755 })
  await record(echo, say(made('agent-k3j2h1x')))
  expect(readFileSync(path, 'utf8')).toContain('{{tmp1}}')
  await replay(say(made('agent-qwertyu')))
})

test('a folder inside a temporary one may be named a moment before it is made', async () => {
  const { record, replay } = stubbed()
  const [then, now] = ['7c9e6679-7425-40de-944b-e07fc1f90ae7', '16fd2706-8baf-433b-82eb-8c7fada847da'].map((id) =>
    join(folder(), 'runs', id),
  )
  mkdirSync(then, { recursive: true })
  await record(echo, say(`${then}/log`))
  expect(await replay(say(`${now}/log`))).toBe(`${now}/log`)
  expect(await passes(replay(say(`${folder()}/runs/latest/log`)))).toBe(false)
})
