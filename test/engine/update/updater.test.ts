import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { beforeEach, describe, expect, test, vi } from 'vitest'
import { readCassette } from '../../../src/cassette/file.ts'
import { sessionOf } from '../../../src/engine/session-of.ts'
import { httpProvider, replayProvider, runAgent, startScriptedServer, withCassette } from '../../../src/index.ts'
import { injectFault } from '../../../src/properties/index.ts'
import { goldenPath, writeGolden } from '../../../src/report/golden.ts'
import { WIRES } from '../../../src/wire/registry.ts'
import { failureOf, ok, stubbed } from '../../support/stubbed.ts'
import { calls, pick, steps, talk, world } from './world.ts'

let printed
beforeEach(() => {
  printed = vi.spyOn(console, 'error').mockImplementation(() => {})
  return () => {
    printed.mockRestore()
    vi.unstubAllEnvs()
  }
})

const say = (provider, content) => provider().complete({ messages: [{ role: 'user', content }], tools: [] })
const offline = () => Promise.reject(new Error('It went live.'))

describe('pays only for what changed', () => {
  test.for(WIRES.map(({ name }) => name))(
    'a change at turn 4 of 5 costs two calls on %s, and the other entries keep their text',
    async (wire) => {
      const run = world(wire)
      await run.record([talk('A', steps(4)), talk('B', steps(1))])
      const before = run.entries()
      const edited = [talk('A', steps(4, { 2: 'reworded' })), talk('B', steps(1))]
      const answers = await run.update(edited)
      expect(run.asked).toHaveLength(2)
      expect(Object.keys(run.entries())).toEqual(Object.keys(before))
      expect(pick(run.entries(), calls(1, 2, 3, 7))).toEqual(pick(before, calls(1, 2, 3, 7)))
      expect(await run.replay(edited)).toEqual(answers)
    },
  )

  test('withCassette says what a change has cost, and nothing otherwise', async ({ onTestFinished }) => {
    const server = await startScriptedServer(() => 'Hi.')
    onTestFinished(() => server.close())
    const provider = () => httpProvider({ wire: 'anthropic', baseUrl: server.url, model: 'claude-sonnet-4-5' })
    const { path } = stubbed()
    for (const last of ['B', 'B', 'C']) {
      await withCassette(path, { mode: 'update' }, () => say(provider, 'A').then(() => say(provider, last)))
    }
    expect(printed.mock.calls).toEqual([
      [
        expect.stringMatching(
          /updated \S+: 1 call replayed, 1 live\nThe live calls cost \$0\.0\d+\. The replayed ones/,
        ),
      ],
    ])
  })

  test('a conversation that grows leaves the text of the next, which continues it, as it was', async () => {
    const run = world()
    const how = { system: 'A long prompt that both share. '.repeat(40) }
    await run.record([talk('A', steps(2)), talk('B', steps(1))], how)
    const before = run.entries()
    expect(before['call 4']).toContain('continues: 3')
    await run.update([talk('A', steps(4)), talk('B', steps(1))], how)
    expect(pick(run.entries(), calls(1, 2, 4, 5))).toEqual(pick(before, calls(1, 2, 4, 5)))
  })

  test('with no cassette it records', async () => {
    const run = world()
    const answers = await run.update([talk('A', steps(1))])
    expect(await run.replay([talk('A', steps(1))])).toEqual(answers)
  })

  test('a passing cassette keeps every byte, whatever new rules the run has', async () => {
    const run = world()
    await run.record([talk('A', steps(2))], { wrapped: true })
    const byHand = `\uFEFF# Ours.\n${run.text()}`.replaceAll('\n', '\r\n')
    run.write(byHand)
    await run.update(
      [talk('A', steps(2))],
      { wrapped: true },
      { masks: { n: /result \d/ }, variables: { id: /Work/ }, test: ['moved'] },
    )
    expect([run.asked, run.ran, run.text()]).toEqual([[], [], byHand])
  })

  test('a test that only calls less drops entries, with no live call', async () => {
    const run = world()
    await run.record([talk('A', steps(1)), talk('B', steps(1)), talk('C', steps(1))])
    const fewer = [talk('A', steps(1)), talk('C', steps(1))]
    await run.update(fewer)
    expect([run.asked, Object.keys(run.entries())]).toEqual([[], calls(1, 2, 5, 6)])
    await run.replay(fewer)
  })

  test('an entry in the middle gets a number of its own, which a miss names', async () => {
    const run = world()
    await run.record([talk('A', []), talk('B', [])])
    await run.update([talk('A', []), talk('N', steps(1)), talk('B', [])])
    await run.replay([talk('A', []), talk('N', steps(1)), talk('B', [])])
    expect(Object.keys(run.entries())).toEqual(calls(1, 101, 102, 2))
    const miss = await failureOf(run.replay([talk('A', []), talk('N', ['other']), talk('B', [])]))
    expect(miss).toContain('(call 3 of 4, numbered 102)')
  })

  test('equal requests keep their replies in order', async () => {
    const run = stubbed()
    const ask =
      (prompts) =>
      async ({ provider }) => {
        const texts = []
        for (const prompt of prompts) texts.push((await say(provider, prompt)).text)
        return texts
      }
    await run.record(['p', 'q'], ask(['P', 'Q']))
    expect(await run.update(['q2', 'q3'], ask(['Q', 'Q', 'Q']))).toEqual(['q', 'q2', 'q3'])
    expect(await run.replay(ask(['Q', 'Q', 'Q']))).toEqual(['q', 'q2', 'q3'])
  })

  test('a reply that `accept` kept is asked again, with what follows from it', async () => {
    const run = world()
    const talks = [talk('A', steps(2)), talk('B', [])]
    await run.record(talks)
    run.write(run.text().replace(/(- call: 2\n.*\n)/, '$1  accepted: true\n'))
    await run.update(talks)
    expect(run.asked).toHaveLength(2)
    expect(run.text()).not.toContain('accepted')
  })

  test('a reply that the agent now drops is marked so', async () => {
    const run = stubbed()
    const body = () => new Response('x'.repeat(100), { headers: { 'content-type': 'text/plain' } })
    await run.record(body, async ({ post }) => (await post({})).text())
    const dropping = async ({ post }) => (await post({})).body.cancel()
    await expect(run.replay(dropping)).rejects.toThrow('hung up')
    await run.update(offline, dropping)
    await run.replay(dropping)
  })
})

describe('format 1', () => {
  const FORMAT_1 = `respool: 1
exchanges:
  - request: { url: "https://api.example/v1/things", body: { n: 1 } }
    response: { status: 200, type: text/plain, text: one }
  - request: { url: "https://api.example/v1/things", body: { n: 2 } }
    response: { status: 200, type: text/plain, text: two }
tools:
  - { name: clock, args: [], result: noon }
complete: true
`
  const agent =
    (last) =>
    async ({ post, cassette }) => [
      await (await post({ n: 1 })).text(),
      await cassette.tool('clock', () => 'night')(),
      await (await post({ n: last })).text(),
    ]

  test('stays as it is until it changes, and then keeps what it can', async () => {
    const run = stubbed()
    writeFileSync(run.path, FORMAT_1)
    await run.update(offline, agent(2))
    expect(run.text()).toBe(FORMAT_1)
    await run.update(() => new Response('three'), agent(3))
    expect(await run.replay(agent(3))).toEqual(['one', 'noon', 'three'])
  })
})

describe('side traffic', () => {
  const sideTraffic = ['logs.example']
  const agent =
    (prompt, { cached = false } = {}) =>
    async ({ provider, fetch, post }) => {
      if (!cached) await (await fetch('https://api.openai.com/v1/models')).json()
      if (!cached) await (await post({ at: Math.random() }, 'https://logs.example/events')).json()
      await (await post({ resourceSpans: [] }, 'https://otel.example/v1/traces')).json()
      return (await say(provider, prompt)).text
    }

  test('is neither sent nor dropped', async () => {
    const run = stubbed()
    await run.record([ok(), ok(), ok(), 'a'], agent('A'), { sideTraffic })
    const before = run.text()
    await run.update(offline, agent('A', { cached: true }))
    expect(run.text()).toBe(before)
    await run.update(['b'], agent('B', { cached: true }))
    await run.update(['c'], agent('C'))
    expect(run.text().split('- call: 3')[0]).toBe(before.split('- call: 3')[0])
    expect(await run.replay(agent('C'))).toBe('c')
  })

  test('an abandoned call stays unless another takes its place', async () => {
    const run = stubbed()
    const agent =
      (title, prompt) =>
      async ({ provider, post }) => {
        const body = { model: 'small', stream: true, messages: [{ role: 'user', content: title }] }
        if (title) await (await post(body, 'https://api.openai.com/v1/chat/completions')).body.cancel()
        return (await say(provider, prompt)).text
      }
    await run.record(['a long title', 'a'], agent('Title', 'A'))
    await run.update(['b'], agent(undefined, 'B'))
    expect(run.text()).toContain('Title')
    await run.update(['another long title'], agent('Heading', 'B'))
    expect(run.text()).not.toContain('Title')
    await run.replay(agent('Heading', 'B'))
  })
})

describe('wrapped tools', () => {
  test('a replayed result stays, and a new call runs for real', async () => {
    const run = world()
    await run.record([talk('A', steps(2))], { wrapped: true })
    const talks = [talk('A', steps(2, { 0: 'never seen' })), talk('B', steps(1))]
    await run.update(talks, { wrapped: true, system: 'Be thorough.' })
    expect(run.ran).toEqual(['B0'])
    expect(run.text()).not.toContain('never seen')
  })

  test('after a real call, a result that answered a dropped reply is not trusted', async () => {
    const run = stubbed()
    const calling = (name, args = {}) => ({ toolCalls: [{ name, arguments: args }] })
    const agent =
      (prompt) =>
      async ({ provider, cassette }) => {
        let file
        const tools = [
          { name: 'write', execute: cassette.tool('write', ({ text }) => (file = text)) },
          { name: 'check', execute: cassette.tool('check', () => `checked ${file}`) },
        ]
        return (await runAgent({ provider: provider(), prompt, tools })).tool_calls.at(-1).output
      }
    await run.record([calling('write', { text: 'old' }), calling('check'), 'Done.'], agent('A'))
    await run.update([calling('write', { text: 'new' }), calling('check'), 'Done.'], agent('B'))
    expect(await run.replay(agent('B'))).toBe('checked new')
  })
})

describe('forking by hand', () => {
  test('an edited reply stays, and the run goes on live from it', async () => {
    const run = world()
    await run.record([talk('A', steps(3))])
    const second = run.entries()['call 2']
    run.write(run.text().replace(second, second.replace(/^( +\d+ .*)"See"/m, '$1"Odd"')))
    await run.update([talk('A', steps(3))])
    expect(run.asked).toHaveLength(2)
    expect(run.entries()['call 2']).toContain('# "Oddn ')
    await run.replay([talk('A', steps(3))])
  })

  test("so does a wrapped tool's edited result", async () => {
    const run = world()
    await run.record([talk('A', steps(3))], { wrapped: true })
    run.write(run.text().replace('result: result 1', 'result: disk full'))
    await run.update([talk('A', steps(3))], { wrapped: true })
    expect(run.asked.map((it) => it.at(3))).toEqual(['disk full', 'disk full'])
    await run.replay([talk('A', steps(3))], { wrapped: true })
  })

  test('an edit that cannot reach the agent stops the run, and a change to the tool does not', async () => {
    const run = world()
    const talks = [talk('A', steps(3))]
    await run.record(talks)
    writeGolden(
      goldenPath(run.path),
      await run.stub.replay((tools) => run.agent(talks)(tools).then(tools.cassette.report)),
    )
    const recorded = run.text()
    run.write(recorded.replace('content: result 1', 'content: disk full'))
    await expect(run.update(talks)).rejects.toThrow(/the result of step seems to have been edited.*cassette\.tool/s)
    expect([run.asked, run.text()]).toEqual([[], expect.stringContaining('disk full')])
    run.write(recorded)
    await run.update([talk('A', steps(3, { 1: 'result 0' }))])
    expect(run.asked).toHaveLength(2)
  })

  test('a file that an edit has broken is not recorded over', async () => {
    const run = world()
    await run.record([talk('A', [])])
    const broken = run.text().replace('status: 200', 'status: two hundred')
    run.write(broken)
    await expect(run.update([talk('A', [])])).rejects.toThrow(/run\.yaml:\d+/)
    expect([run.asked, run.text()]).toEqual([[], broken])
  })
})

describe('placeholders and rules', () => {
  test('kept entries keep their names and marks, and a live one continues them', async ({ onTestFinished }) => {
    const run = world()
    const talks = (last) => {
      const [a, b, c] = ['a', 'b', 'c'].map((name) => mkdtempSync(join(tmpdir(), `${name}-`)))
      onTestFinished(() => [a, b, c].forEach((folder) => void rmSync(folder, { recursive: true })))
      const id = crypto.randomUUID()
      return [talk('A', [`${a} ${id} took ${Math.ceil(Math.random() * 99)}ms`, last(b, id)]), talk('B', [c])]
    }
    // The model's digest would differ with the folders, which is no matter here.
    await run.record(
      talks(() => `id ${crypto.randomUUID()}`),
      {},
      { masks: { took: /\d+ms/ } },
    )
    const [before, old] = [run.entries(), readCassette(run.path).variables]
    const edited = (folder, id) => `${folder} for ${id} took 7ms`
    await run.update(talks(edited))
    expect(run.asked).toHaveLength(1)
    const { variables, rules } = readCassette(run.path)
    expect(variables).toEqual({ tmp1: old.tmp1, uuid1: old.uuid1, tmp2: old.tmp2, tmp3: expect.any(String) })
    expect(rules.masks).toEqual({ took: ['/\\d+ms/'] })
    expect(pick(run.entries(), calls(1, 2, 5))).toEqual(pick(before, calls(1, 2, 5)))
    expect(run.entries()['call 3']).toContain('{{tmp3}} for {{uuid1}} took {{mask:took}}')
    expect(run.entries()['call 3']).not.toContain('changes')
    await run.replay(talks(edited))
  })

  test('a secret that only the recording knew for one is hidden in the live entries too', async () => {
    const run = stubbed()
    const value = 'Zq8xT2mLp0Vb7RkW4nYc'
    const agent =
      (word, isDeclared) =>
      async ({ cassette, post }) => {
        if (isDeclared) cassette.secret(value)
        await (await post({ note: `use ${value}` })).json()
        await (await post({ note: `${word} ${value}` })).json()
      }
    await run.record(ok, agent('again', true))
    await run.update(ok, agent('once more', false))
    expect(run.text()).toContain('once more {{secret.declared1}}')
    expect(run.text()).not.toContain(value)
  })
})

describe('a failure loses nothing', () => {
  test.for([
    [
      'an outage that the agent swallows',
      { error: { status: 503, message: 'No.' } },
      () => {},
      /ended in a failed model call/,
    ],
    ['a test that throws', 'fine', () => Promise.reject(new Error('assertion')), /assertion/],
  ])('%s', async ([, reply, end, message]) => {
    const run = stubbed()
    const agent =
      (last, end) =>
      async ({ provider }) => {
        await say(provider, 'A')
        await say(provider, last).catch(() => {})
        await end()
      }
    await run.record(
      ['a', 'b'],
      agent('B', () => {}),
    )
    const before = run.text()
    await expect(run.update(reply, agent('C', end))).rejects.toThrow(message)
    expect(run.text()).toBe(before)
    const [aside] = /\S+run\.yaml$/.exec(printed.mock.lastCall[0])
    expect(readFileSync(aside, 'utf8')).toContain('content: C')
  })

  test('a recorded failure is replayed, and named if the test then fails', async () => {
    const run = stubbed()
    await run.record([{ error: { status: 400, message: 'No.' } }], ({ provider }) => say(provider, 'A').catch(() => {}))
    const before = run.text()
    await run.update(offline, ({ provider }) => say(provider, 'A').catch(() => {}))
    await expect(run.update(offline, ({ provider }) => say(provider, 'A'))).rejects.toThrow()
    expect(printed.mock.lastCall[0]).toMatch(/an HTTP 400, replayed from .*run\.yaml:\d+.*RESPOOL_MODE=record/)
    expect(run.text()).toBe(before)
  })

  test('two updates may share a file while at most one changes it', async () => {
    const run = stubbed()
    const agent =
      (prompt) =>
      ({ provider }) =>
        say(provider, prompt)
    await run.record(['a'], agent('A'))
    await Promise.all([run.update(offline, agent('A')), run.update(offline, agent('A'))])
    const both = Promise.allSettled([run.update(['b'], agent('B')), run.update(['c'], agent('C'))])
    expect((await both).map(({ reason }) => reason?.message ?? 'saved').sort()).toEqual([
      expect.stringContaining('share this file'),
      'saved',
    ])
  })
})

describe('what needs a replay still works', () => {
  test('injectFault strikes, and what it leaves unused stays', async () => {
    const run = world()
    await run.record([talk('A', steps(2))])
    const before = run.text()
    await run.stub.update(offline, async (tools) => {
      const fault = injectFault(tools.cassette, { call: 2, kind: 400 })
      await expect(run.agent([talk('A', steps(2))])(tools)).rejects.toThrow()
      expect(fault.count).toBe(1)
    })
    expect(run.text()).toBe(before)
  })

  test('replayProvider answers, and its miss says to record', async () => {
    const run = stubbed()
    await run.record(['a'], ({ provider }) => say(provider, 'A'))
    const agent =
      (prompt) =>
      ({ cassette }) =>
        say(() => replayProvider(cassette), prompt)
    expect((await run.update(offline, agent('A'))).text).toBe('a')
    await expect(run.update(offline, agent('B'))).rejects.toThrow('RESPOOL_MODE=record')
  })
})

describe('order', () => {
  const slow = (name) => (name === 'A' ? 40 : 5)
  const parallel = { parallel: true }
  const overdueIn = async (run, talks) => {
    let session
    const answers = await run.stub.replay((tools) => {
      session = sessionOf(tools.cassette)
      return run.agent(talks, parallel)(tools)
    })
    return [answers, session.order.heldByTime.overdue]
  }

  test.for(['A', 'B'])(
    'with %s live, the conversations end as they did, and the other keeps its times',
    async (changed) => {
      const run = world('openai-chat', slow)
      const talks = (changes) => ['A', 'B'].map((name) => talk(name, steps(2, name === changed ? changes : {})))
      await run.record(talks({}), parallel)
      const times = () =>
        readCassette(run.path)
          .entries.filter(({ request }) => !request.json.messages[1].content.startsWith(changed))
          .map(({ number, at, response }) => [number, at, response.delays])
      const before = times()
      const answers = await run.update(talks({ 0: 'other' }), parallel)
      expect(run.asked).toHaveLength(2)
      expect(times()).toEqual(before)
      expect(await overdueIn(run, talks({ 0: 'other' }))).toEqual([answers, 0])
    },
  )

  test('a new call beside a replayed one ends after it on replay too', async () => {
    const run = world('openai-chat', slow)
    await run.record([talk('B', steps(1))])
    const talks = [talk('A', []), talk('B', steps(1))]
    const answers = await run.update(talks, parallel)
    expect(await overdueIn(run, talks)).toEqual([answers, 0])
  })

  test('nothing waits for a dropped conversation afterwards', async () => {
    const run = world('openai-chat', slow)
    await run.record([talk('A', steps(1)), talk('B', steps(2))], parallel)
    const answers = await run.update([talk('A', steps(1))], parallel)
    expect(run.asked).toEqual([])
    expect(await overdueIn(run, [talk('A', steps(1))])).toEqual([answers, 0])
  })
})
