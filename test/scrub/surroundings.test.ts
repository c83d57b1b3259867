import { mkdirSync } from 'node:fs'
import { afterEach, expect, test, vi } from 'vitest'
import { failureOf, ok, stubbed } from '../support/stubbed.ts'
import { tempDir } from '../support/temp-dir.ts'

afterEach(() => {
  vi.useRealTimers()
  vi.unstubAllEnvs()
})

/** Sends a text, and gives the reply's. */
const say =
  (text) =>
  async ({ post }) =>
    (await (await post({ text })).json()).text
const saying = (text) => () => Response.json({ text })

test('a log that starts like JSON has its date and its variables found', async () => {
  const { record, replay } = stubbed()
  const run = (day, port) => (parts) => {
    vi.useFakeTimers({ now: new Date(`${day}T12:00:00`) })
    return say(`[${day} 12:00] listening on ${parts.cassette.variable('port', port)} now`)(parts)
  }
  await record(saying('[1] see 41234 on 2031-03-04'), run('2031-03-04', 41234))
  expect(await replay(run('2032-02-07', 5000))).toBe('[1] see 5000 on 2032-02-07')
})

test('a recording made with the root at home replays where they are apart', async () => {
  const { record, replay } = stubbed()
  const prompt = (home, root) => say(`Settings in ${home}/.config, code in ${root}/src`)
  vi.stubEnv('HOME', '/root')
  await record(saying('/root/src/a.js'), prompt('/root', '/root'), { root: '/root' })
  vi.stubEnv('HOME', '/home/bo')
  expect(await replay(prompt('/home/bo', '/srv/app'), { root: '/srv/app' })).toBe('/srv/app/src/a.js')
})

test('the home is not taken for the root when they were apart', async () => {
  const { record, replay } = stubbed()
  vi.stubEnv('HOME', '/home/bo')
  await record(ok, say('/home/bo, then delete /srv/app'), { root: '/srv/app' })
  expect(await failureOf(replay(say('/home/bo, then delete /home/bo'), { root: '/srv/app' }))).toContain('changed')
})

test('a home of / stands for the recorded one', async () => {
  const { record, replay } = stubbed()
  vi.stubEnv('HOME', '/home/bo')
  await record(saying('/home/bo/.npmrc'), say('See /home/bo/.config in /home/bo now'))
  vi.stubEnv('HOME', '/')
  expect(await replay(say('See /.config in / now'))).toBe('/.npmrc')
})

test('sub-agents with folders of their own may come in another order', async () => {
  const { record, replay } = stubbed()
  const run = (tasks) => async (parts) => {
    for (const task of tasks) {
      const dir = tempDir()
      expect(await say(`${dir}: ${task}`)(parts)).toBe(`${dir}: ${task}`)
    }
  }
  await record((call) => new Response(call.body), run(['lint', 'test']))
  await replay(run(['test', 'lint']))
})

test('the root may lie in a temporary folder, whose place may end in a slash', async () => {
  const { record, replay } = stubbed()
  const places = [tempDir(), tempDir()]
  const run = (open, place) => {
    vi.stubEnv('TMPDIR', `${place}/`)
    const root = `${tempDir()}/app`
    mkdirSync(root)
    const text = `${root}/a ${tempDir()}/b ${place}/c.txt`
    return open(async (parts) => expect(await say(text)(parts)).toBe(text), { root })
  }
  await run((...rest) => record((call) => new Response(call.body), ...rest), places[0])
  await run(replay, places[1])
})

test("a secret's stand-in may hold the text that follows it", async () => {
  const { record, replay } = stubbed()
  const run = (key) => (parts) => say(`${parts.cassette.secret(key)}/${process.cwd()} ${key}-${key}.`)(parts)
  await record(ok, run('first0key'))
  await replay(run('a/b-c/d'))
})

test.for([
  ['variable', (cassette, id) => cassette.variable('id', id)],
  ['mask', (cassette) => cassette.mask('id', /job-\w+/)],
])('a %s that is declared after its request is named as the cause', async ([kind, declare]) => {
  const { record, replay } = stubbed()
  const run = (id) => (parts) => say(`Run ${id}`)(parts).then(() => declare(parts.cassette, id))
  await record(ok, run('job-a'))
  expect(await failureOf(replay(run('job-b')))).toContain(`Call cassette.${kind}('id', ...) before this request`)
})
