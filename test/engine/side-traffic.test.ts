import { describe, expect, test } from 'vitest'
import { openCassette } from '../../src/index.ts'
import { failureOf, ok, stubbed } from '../support/stubbed.ts'

const MODEL = 'https://api.example/v1/chat/completions'
const TRACES = 'https://api.example/v1/traces/ingest'
const MODELS = 'https://api.example/v1/models'

const upstream = (other) => (call) => (call.url.href === MODEL ? 'Hi.' : other(call))

async function ask({ fetch }, content = 'Hello', signal = undefined) {
  const body = JSON.stringify({ model: 'm', stream: true, messages: [{ role: 'user', content }] })
  return (await fetch(MODEL, { method: 'POST', body, signal })).text()
}

describe('known telemetry', () => {
  const traced = (times) => async (run) => {
    await ask(run)
    const replies = await Promise.all(Array.from({ length: times }, () => run.post({ span: Math.random() }, TRACES)))
    return replies.map(({ status }) => status)
  }

  test('is sent while recording, is not stored, and is answered however often a replay sends it', async () => {
    const it = stubbed()
    expect(
      await it.record(
        upstream(() => new Response(null, { status: 204 })),
        traced(1),
      ),
    ).toEqual([204])
    expect(it.text()).not.toContain('traces')
    expect(await it.replay(traced(0))).toEqual([])
    expect(await it.replay(traced(2))).toEqual([200, 200])
  })

  test('is answered after the cassette has closed', async () => {
    const it = stubbed()
    await it.record(upstream(ok), ask)
    const { post } = await it.replay(async (run) => (await ask(run)) && run)
    expect((await post({}, TRACES)).status).toBe(200)
    await expect(post({})).rejects.toThrow('is closed')
  })
})

describe('marked side traffic', () => {
  const sideTraffic = ['*.logs.example/v1']
  const LOG = 'https://eu.logs.example/v1/events'
  const logging = (times) => async (run) => {
    await ask(run)
    const replies = []
    for (let i = 0; i < times; i++)
      replies.push(await (await run.post({ note: 'private' }, `${LOG}?n=${Math.random()}`)).json())
    return replies
  }

  test('is stored without its body, and the cassette alone then says that it is never compared', async () => {
    const it = stubbed()
    let n = 0
    await it.record(
      upstream(() => Response.json(++n)),
      logging(2),
      { sideTraffic },
    )
    expect(it.text()).not.toContain('private')
    expect(await it.replay(logging(0))).toEqual([])
    expect(await it.replay(logging(3))).toEqual([1, 2, 2])
  })

  test('that was never recorded is taken, and what it asks for is refused without failing the run', async () => {
    const it = stubbed()
    await it.record(upstream(ok), ask)
    const agent = async (run) => [await logging(1)(run), (await run.fetch(LOG)).status]
    expect(await it.replay(agent, { sideTraffic })).toEqual([[{}], 400])
  })

  test('is known by its recorded path behind the proxy, which hides the host', async () => {
    const it = stubbed()
    await it.record(upstream(ok), logging(1), { sideTraffic })
    const agent = async (run) => (await ask(run)) && (await run.post({}, 'http://127.0.0.1:9/v1/events')).json()
    expect(await it.replay(agent)).toEqual({ ok: true })
  })

  test('may be down when the cassette is recorded again', async () => {
    const it = stubbed()
    await it.record(upstream(ok), logging(1), { sideTraffic })
    await it.record(
      upstream(() => Response.json({}, { status: 503 })),
      logging(1),
    )
    expect(it.text()).toContain('503')
  })

  test('takes in neither a model call nor a path that only starts alike', async () => {
    const it = stubbed()
    await it.record(upstream(ok), ask, { sideTraffic: ['api.example', '/log'] })
    expect(await failureOf(it.replay((run) => ask(run, 'Bye')))).toContain('The user prompt changed')
    expect(await failureOf(it.replay(({ post }) => post({}, 'https://app.example/login')))).toContain(
      '/login is not in',
    )
  })

  test.each([[['/a?b=1']], [['two words']], [['https://']], [[/x/]], ['a.example']])(
    'refuses %j',
    async (sideTraffic) => {
      await expect(openCassette('a.yaml', { sideTraffic })).rejects.toThrow(
        '"sideTraffic" must be a list of hosts or paths',
      )
    },
  )
})

describe('what a process caches', () => {
  const listing =
    (times, url = MODELS) =>
    async (run) => {
      for (let i = 0; i < times; i++) expect(await (await run.fetch(url)).json()).toEqual({ ok: true })
      await ask(run)
    }

  test('a model list may go unused, or be asked for again', async () => {
    const it = stubbed()
    await it.record(upstream(ok), listing(1))
    for (const times of [0, 2]) await it.replay(listing(times))
  })

  test('a miss on one names the cache', async () => {
    const it = stubbed()
    await it.record(upstream(ok), listing(0))
    const message = await failureOf(it.replay(listing(1)))
    expect(message).toMatch(/GET api.example\/v1\/models is not in the cassette.*only the first test recorded it/s)
    expect(message).not.toContain('sideTraffic')
  })

  test('any other request that goes unused fails, with advice that works', async () => {
    const it = stubbed()
    await it.record(upstream(ok), listing(1, 'https://app.example/teams/48213/flags?v=2'))
    expect(await failureOf(it.replay(listing(0)))).toContain("sideTraffic: ['app.example/teams/*/flags']")
    await it.replay(listing(0), { sideTraffic: ['app.example/teams/*/flags'] })
  })

  test('a changed body outside a model call names its URL and the option', async () => {
    const it = stubbed()
    await it.record(ok, ({ post }) => post({ id: 'a' }))
    const message = await failureOf(it.replay(({ post }) => post({ id: 'b' })))
    expect(message).toContain('changed at id (POST api.example/v1/things, call 1 of 1)')
    expect(message).toContain("sideTraffic: ['api.example/v1/things']")
  })
})

describe('an abandoned call', () => {
  function titled(run) {
    const stop = new AbortController()
    const title = ask(run, 'A title', stop.signal).catch(() => {})
    return () => stop.abort() ?? title
  }
  const hanging = (call) =>
    call.body.includes('title') ? new Promise((_, reject) => call.signal.addEventListener('abort', reject)) : 'Hi.'

  test('may go unused, and the Report is the same either way', async () => {
    const it = stubbed()
    const agent = (withTitle) => async (run) => {
      const abandon = withTitle && titled(run)
      await ask(run)
      if (abandon) await abandon()
      const { timing, ...report } = await run.cassette.report()
      return report
    }
    await it.record(hanging, agent(true))
    expect(await it.replay(agent(false))).toEqual(await it.replay(agent(true)))
    expect(await failureOf(it.replay(() => {}))).toContain('stopped early: 1 of 2 recorded calls went unused (call 2)')
  })

  test('is still due if it was the last thing that the agent did', async () => {
    const it = stubbed()
    await it.record(hanging, async (run) => (await ask(run)) && titled(run)())
    expect(await failureOf(it.replay(ask))).toContain('The agent stopped early')
  })
})
