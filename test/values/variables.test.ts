import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { runAgent } from '../../src/index.ts'
import { WIRES } from '../../src/wire/registry.ts'
import { failureOf, ok, stubbed } from '../support/stubbed.ts'
import { tempDir } from '../support/temp-dir.ts'

afterEach(() => {
  vi.useRealTimers()
  vi.unstubAllEnvs()
})

const on = (day) => vi.useFakeTimers({ now: new Date(`${day}T12:00:00`) })

/** An agent with `system` as its prompt. It gives the arguments that its one tool was called with. */
const agent =
  (system, declare = () => {}) =>
  async ({ provider, cassette }) => {
    declare(cassette)
    const calls = []
    const execute = (args) => calls.push(args) && JSON.stringify(args)
    const report = await runAgent({ provider: provider(), system, prompt: 'Go', tools: [{ name: 'write', execute }] })
    return { args: calls[0], answer: report.final_message, report: await cassette.report() }
  }
const replies = (args, answer = 'Done') => [{ toolCalls: [{ name: 'write', arguments: args }] }, answer]

describe.for(WIRES.map(({ name }) => name))('on %s', (wire) => {
  test('folders and the date follow the run, in fragments and in JSON inside JSON', async () => {
    const { record, replay, text } = stubbed(wire)
    const setting = (day, home) => {
      on(day)
      vi.stubEnv('HOME', home)
      const [a, b, root] = [tempDir(), tempDir(), `${home}/app-${day.slice(0, 4)}`]
      const args = {
        from: `${a}/x.js`,
        to: `${b}/${day}.md`,
        config: JSON.stringify({ dirs: [root, `${home}/.cache`] }),
      }
      return { args, root, system: `In ${a} and ${b}, of ${root}, for ${home}. Today is ${day}.`, answer: `See ${b}.` }
    }
    const then = setting('2031-03-04', '/home/alice')
    const recorded = await record(replies(then.args, then.answer), agent(then.system), { root: then.root })
    expect(text()).not.toMatch(/alice|respool-test|2031-03/)
    expect(recorded.report.tool_calls[0].args).toEqual({
      from: '{{tmp1}}/x.js',
      to: '{{tmp2}}/{{today}}.md',
      config: '{"dirs":["{{root}}","{{home}}/.cache"]}',
    })

    const now = setting('2032-11-12', '/Users/bob smith')
    const replayed = await replay(agent(now.system), { root: now.root })
    expect(replayed).toEqual({ args: now.args, answer: now.answer, report: recorded.report })
  })

  test('a Windows path is escaped for each level of JSON that it stands in', async () => {
    const { record, replay } = stubbed(wire)
    const args = (dir) => ({ path: `${dir}/a`, nested: JSON.stringify({ dir }) })
    const run = (dir) => agent(`Work in ${dir}.`, (cassette) => cassette.variable('dir', dir))
    await record(replies(args('C:\\Users\\al\\new'), 'In C:\\Users\\al\\new'), run('C:\\Users\\al\\new'))
    for (const dir of ['D:\\a\\"b"', '/srv/plain']) {
      expect(await replay(run(dir))).toMatchObject({ args: args(dir), answer: `In ${dir}` })
    }
  })

  test('text that looks like a placeholder stays text', async () => {
    const { record, replay } = stubbed(wire)
    const template = '{{today}} {{!root}} {{tmp1}} {{name}} {{ x }} {{'
    const run = () => agent(`In ${tempDir()} on ${new Date().toDateString()}, render ${template}`)
    await record(replies({ template }, template), run())
    expect(await replay(run())).toMatchObject({
      args: { template },
      answer: template,
      report: { final_message: template },
    })
  })

  test('a number is a variable too', async () => {
    const { record, replay } = stubbed(wire)
    const run = (port) => agent(`The port is ${port}.`, (cassette) => cassette.variable('port', port))
    await record(replies({ port: 41234, url: 'http://localhost:41234/', other: 412345 }), run(41234))
    expect((await replay(run(5000))).args).toEqual({ port: 5000, url: 'http://localhost:5000/', other: 412345 })
  })
})

/** Records one text and replays another, giving whether they match. */
async function matches(recorded, live, { between = () => {}, options = [{}, {}], declare = () => {} } = {}) {
  const { record, replay } = stubbed()
  await record(ok, ({ post }) => post({ text: recorded() }), options[0])
  between()
  return replay(({ post, cassette }) => {
    declare(cassette)
    return post({ text: live() })
  }, options[1]).then(
    () => true,
    (error) => (error.code === 'miss' ? false : Promise.reject(error)),
  )
}

describe('dates', () => {
  const locale = (name, options) => () => new Date().toLocaleDateString(name, options)
  test.for([
    () => new Date().toISOString().slice(0, 10),
    () => new Date().toDateString(),
    () => new Date().toUTCString().slice(0, 16),
    ...['en-US', 'en-GB', 'de-DE', 'ja-JP'].map((name) => locale(name)),
    ...['full', 'long', 'medium'].flatMap((dateStyle) => ['en-US', 'en-GB'].map((name) => locale(name, { dateStyle }))),
  ])('spelling %# follows the day, even from one that fits several formats', async (spelling) => {
    for (const day of ['2031-03-04', '2031-12-12', '2031-05-21']) {
      on(day)
      expect(await matches(spelling, spelling, { between: () => on('2032-02-07') }), spelling()).toBe(true)
    }
  })

  test.for([
    ['a fixture that holds the day of the recording', 'now 2032-02-07, due 2031-03-04', true],
    ['a day that is neither', 'now 2032-02-08, due 2031-03-04', false],
    ['another format', 'now 2/7/2032, due 2031-03-04', false],
  ])('%s', async ([, live, expected]) => {
    on('2031-03-04')
    expect(
      await matches(
        () => 'now 2031-03-04, due 2031-03-04',
        () => live,
        { between: () => on('2032-02-07') },
      ),
    ).toBe(expected)
  })

  test('a date that only the model brought up stays as it said it', async () => {
    const { record, replay } = stubbed()
    on('2031-03-04')
    await record(replies({ day: '2031-03-04' }, 'On 2031-03-04'), agent('No date here.'))
    on('2032-02-07')
    expect(await replay(agent('No date here.'))).toMatchObject({ args: { day: '2031-03-04' }, answer: 'On 2031-03-04' })
  })
})

describe('folders', () => {
  test('the mapping is one-to-one', async () => {
    const [a, b, c, d] = [tempDir(), tempDir(), tempDir(), tempDir()]
    expect(
      await matches(
        () => `${a} ${b} ${a}`,
        () => `${c} ${d} ${c}`,
      ),
    ).toBe(true)
    expect(
      await matches(
        () => `${a} ${b}`,
        () => `${c} ${c}`,
      ),
    ).toBe(false)
    expect(
      await matches(
        () => `${a} ${a}`,
        () => `${c} ${d}`,
      ),
    ).toBe(false)
    expect(
      await matches(
        () => `${a}/x`,
        () => `${c}/src/x`,
      ),
    ).toBe(false)
  })

  test('paths match whole segments', async () => {
    const { record, text } = stubbed()
    const untouched = '/srv/app-2 /srv/apple /x/srv/app https://h/srv/app /srv/app.js /tmp/notes.txt'
    await record(ok, ({ post }) => post({ text: `${untouched} file:///srv/app/a (/srv/app).` }), { root: '/srv/app' })
    expect(text()).toContain(`${untouched} file://{{root}}/a ({{root}}).`)
  })

  test('a fixture may hold the path that was the root, or is now', async () => {
    const options = [{ root: '/srv/old' }, { root: '/srv/new' }]
    expect(
      await matches(
        () => '/srv/old/a /srv/old/b /srv/new/c',
        () => '/srv/new/a /srv/old/b /srv/new/c',
        { options },
      ),
    ).toBe(true)
    expect(
      await matches(
        () => '/srv/old/a',
        () => '/srv/other/a',
        { options },
      ),
    ).toBe(false)
  })

  test('a temporary folder is the same through a symbolic link', async () => {
    const [real, link] = [join(tempDir(), 'real'), join(tempDir(), 'link')]
    mkdirSync(real)
    symlinkSync(real, link)
    const { record, replay, text } = stubbed()
    const other = tempDir()
    vi.stubEnv('TMPDIR', link)
    const dir = tempDir()
    await record(ok, ({ post }) => post({ text: `${dir} is ${realpathSync(dir)}` }))
    expect(text()).toContain('{{tmp1}} is {{tmp1}}')
    vi.unstubAllEnvs()
    await replay(({ post }) => post({ text: `${other} is ${other}` }))
  })

  test('temporary folders may be nested, hold a space, or be gone before the save', async () => {
    const { record, replay } = stubbed()
    const parent = tempDir()
    const run = async ({ post }) => {
      const dir = mkdtempSync(join(parent, 'my run-1'))
      await post({ text: `cd ${dir} now, then ${dir}/src` })
      rmSync(dir, { recursive: true })
    }
    await record(ok, run)
    await expect(replay(run)).resolves.toBeUndefined()
  })

  test('a name alone makes no temporary folder, and nor does a folder that was not made as one', async () => {
    const place = tempDir()
    vi.stubEnv('TMPDIR', place)
    const named = (name) => () => `make ${join(place, name)}/out`
    expect(await matches(named('job-a8Kq2x'), named('job-Zr93Lm'))).toBe(false)
    for (const name of ['backup2023', 'backup2024']) mkdirSync(join(place, name), { mode: 0o755 })
    expect(await matches(named('backup2023'), named('backup2024'))).toBe(false)
    expect(await matches(named('backup2023'), named('backup2023'))).toBe(true)
  })

  test('a path after a folder may use the other slash', async () => {
    const options = [{ root: '/srv/app' }, {}]
    const declare = (cassette) => cassette.variable('root', 'C:\\app')
    expect(
      await matches(
        () => 'see /srv/app/src/a.js now',
        () => 'see C:\\app\\src\\a.js now',
        { options, declare },
      ),
    ).toBe(true)
  })

  test('variables work in keys, queries and forms', async () => {
    const { record, replay } = stubbed()
    const run = async ({ post }) => {
      const dir = tempDir()
      await post({ [`${dir}/a`]: 1 }, `https://api.example/ls?${new URLSearchParams({ dir })}`)
      return (await post(String(new URLSearchParams({ dir })))).status
    }
    await record(ok, run)
    expect(await replay(run)).toBe(200)
  })
})

describe('masks', () => {
  test('one that is added later works without recording again, on a timestamp of today too', async () => {
    const declare = (cassette) => cassette.mask('time', /\d{4}-\d\d-\d\dT[\d:.]+Z/)
    const stamp = () => `on ${new Date().toDateString()} at ${new Date().toISOString()}`
    on('2031-03-04')
    expect(await matches(stamp, stamp, { declare, between: () => vi.setSystemTime(2e12) })).toBe(true)
    expect(await matches(stamp, () => `${stamp()}!`, { declare })).toBe(false)
  })

  test('masked text is stored as a placeholder, must be there, and does not bite into a folder', async () => {
    const { record, replay, text } = stubbed()
    const run =
      (took) =>
      ({ post, cassette }) => {
        cassette.mask('n', /\d+(ms)?/)
        return post({ out: JSON.stringify({ log: `${tempDir()}\n${took} done` }) })
      }
    await record(ok, run('12ms'))
    expect(text()).toContain('{{tmp1}}\\n{{mask:n}} done')
    await replay(run('3456ms'))
    expect(await failureOf(replay(run('')))).toContain('changed')
    expect(await failureOf(replay(run('long')))).toContain('long done')
  })
})

test('a bad name or value is refused', async () => {
  await stubbed().record(ok, ({ cassette, post }) => {
    expect(() => cassette.variable('a b', 'x')).toThrow('the name must be made of letters')
    expect(() => cassette.variable('a', '')).toThrow('not empty')
    expect(() => cassette.variable('a', undefined)).toThrow('must be a string, a number or a regular expression')
    return post({})
  })
})
