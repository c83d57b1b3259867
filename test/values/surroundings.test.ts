import { mkdirSync } from 'node:fs'
import { afterEach, expect, test, vi } from 'vitest'
import { failureOf, ok, stubbed } from '../support/stubbed.ts'
import { tempDir } from '../support/temp-dir.ts'
import { say, saying } from './say.ts'

afterEach(() => {
  vi.useRealTimers()
  vi.unstubAllEnvs()
})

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
  ['mask', (cassette, id) => cassette.mask('id', id)],
])('a %s that is declared after its request is named as the cause', async ([kind, declare]) => {
  const { record, replay } = stubbed()
  const run = (id) => (parts) => say(`Run ${id}`)(parts).then(() => declare(parts.cassette, id))
  await record(ok, run('job-a'))
  expect(await failureOf(replay(run('job-b')))).toContain(`Call cassette.${kind}('id', ...) before this request`)
})

/** Sends the date on each of `days`, as `sent` has it, and gives the replies. */
const daily =
  (days, sent = days) =>
  async (parts) => {
    const answers = []
    for (const [i, day] of days.entries()) {
      vi.useFakeTimers({ now: new Date(`${day}T12:00:00`) })
      answers.push(await say(`Step ${i} on ${sent[i]}`)(parts))
    }
    return answers
  }

test('each day of a clock that the test moves is a variable of its own', async () => {
  const { record, replay } = stubbed()
  await record([saying('2031-03-04'), saying('2031-03-05, not 2031-03-04')], daily(['2031-03-04', '2031-03-05']))
  const days = ['2032-02-07', '2032-02-08']
  expect(await replay(daily(days))).toEqual(['2032-02-07', '2032-02-08, not 2032-02-07'])
  expect(await failureOf(replay(daily(days, [days[0], days[0]])))).toContain('changed')
})

test.for([
  ['the recording', ['2031-03-04', '2031-03-05'], ['2032-02-07', '2032-02-07']],
  ['the replay', ['2031-03-04', '2031-03-04'], ['2032-02-07', '2032-02-08']],
])('midnight may pass during %s', async ([, then, now]) => {
  const { record, replay } = stubbed()
  await record(then.map(saying), daily(then))
  expect(await replay(daily(now))).toEqual(now)
})

test.for([
  ['2031-03-04 (Tuesday)', '2032-02-07 (Saturday)'],
  ['log-20310304.txt', 'log-20320207.txt'],
  ['4th of March 2031', '7th of February 2032'],
  ['2031年3月4日', '2032年2月7日'],
])('%s is a date', async ([then, now]) => {
  const { record, replay } = stubbed()
  await record(saying(then), daily(['2031-03-04'], [then]))
  expect(await replay(daily(['2032-02-07'], [now]))).toEqual([now])
})

test('a long number in a path under a temporary folder is compared', async () => {
  const { record, replay } = stubbed()
  await record(ok, say(`rm ${tempDir()}/orders/100200300`))
  expect(await failureOf(replay(say(`rm ${tempDir()}/orders/900200300`)))).toContain('+ rm {{tmp1}}/orders/900200300')
})

test('a folder named by the time is a temporary one', async () => {
  const { record, replay } = stubbed()
  const made = (name) => mkdirSync(`${tempDir()}/${name}`, { recursive: true })
  await record(ok, say(made('run-1900000000')))
  await replay(say(made('run-1900000777')))
})

test('a variable follows the run in a Location header', async () => {
  const { record, replay } = stubbed()
  const create = (id) => async (parts) =>
    (await parts.post({ id: parts.cassette.variable('id', id) })).headers.get('location')
  await record(() => new Response('', { status: 201, headers: { location: '/jobs/job-a' } }), create('job-a'))
  expect(await replay(create('job-b'))).toBe('/jobs/job-b')
})

test('a long list of keys with no space between them matches', async () => {
  const { record, replay } = stubbed()
  const keys = () => Array.from({ length: 1000 }, () => `sk-${crypto.randomUUID()}`).join()
  await record(ok, say(keys()))
  await replay(say(keys()))
})
