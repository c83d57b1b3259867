// What a live call may not take over from the replay before it.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { beforeEach, describe, expect, test, vi } from 'vitest'
import { runAgent, scriptedResponse } from '../../../src/index.ts'
import { DUMMY_KEY } from '../../../src/wire/vendors.ts'
import { failureOf, ok, stubbed } from '../../support/stubbed.ts'

beforeEach(() => {
  const printed = vi.spyOn(console, 'error').mockImplementation(() => {})
  return () => {
    printed.mockRestore()
    vi.unstubAllEnvs()
  }
})

const AFRESH = /Record this one afresh: +RESPOOL_MODE=record /
const say = (provider, content) => provider.complete({ messages: [{ role: 'user', content }], tools: [] })

/** Runs an update that must be stopped, and gives its message with the calls that were sent. */
async function stopped(run, agent, reply = ok) {
  const [before, sent] = [run.text(), []]
  const upstream = (call) => {
    sent.push(call)
    return reply(call)
  }
  const message = await failureOf(run.update(upstream, agent))
  expect(run.text()).toBe(before)
  return { message, sent }
}

describe('a dummy key', () => {
  const agent =
    (prompt, settings = {}) =>
    ({ provider }) =>
      say(provider({ apiKey: DUMMY_KEY, ...settings }), prompt).catch(() => {})
  const recorded = async (settings?) => {
    const run = stubbed()
    await run.record(['a'], agent('A', { ...settings, apiKey: 'test' }))
    return run
  }

  test('does for a replay, and is never sent to a provider', async () => {
    const run = await recorded()
    await run.update([], agent('A'))
    const { message, sent } = await stopped(run, agent('B'))
    expect(message).toMatch(
      /api\.openai\.com\/v1\/chat\/completions has to go live, and no key is set.*OPENAI_API_KEY/s,
    )
    expect(sent).toEqual([])
  })

  test('is left out for a server on this machine, which may need none', async () => {
    const local = { baseUrl: 'http://127.0.0.1:1/v1' }
    const run = await recorded(local)
    const { message, sent } = await stopped(run, agent('B', local), () => ({ error: { status: 401, message: 'No.' } }))
    expect(message).toContain('no key is set. It got HTTP 401.')
    expect(sent.map((call) => call.headers().get('authorization'))).toEqual([null])
    await run.update(['b'], agent('B', local))
  })

  test('is left out beside a real one', async () => {
    const run = stubbed()
    const headers = { authorization: `Bearer ${DUMMY_KEY}`, 'x-api-key': 'Zq8xT2mLp0Vb7RkW4nYc' }
    const echo = (call) => Response.json([...call.headers().keys()])
    expect(await run.record(echo, async ({ post }) => (await post({}, undefined, headers)).json())).not.toContain(
      'authorization',
    )
  })
})

describe('a secret that was not stored', () => {
  const KEY = 'sk-proj-Zq8xT2mLp0Vb7RkW4nYc9dF3hJ6sA1eU5gK0oP2i'
  const agent = (use) => async (tools) => use(await tools.cassette.tool('read', () => KEY)(), tools)
  const sending = (word, spell = (it) => it) =>
    agent(async (key, { post }) => (await post({ note: `${word} ${spell(key)}` })).text())

  test.for([
    ['a body', sending('now')],
    ['base64', sending('now', (key) => btoa(`user:${key}`))],
    ['a header', agent((key, { post }) => post({}, undefined, { 'x-key': key }))],
    [
      "a real tool's arguments",
      agent((key, { cassette }) =>
        cassette
          .tool('deploy', () => expect.unreachable())(key)
          .catch(() => {}),
      ),
    ],
  ])('does not go live in %s', async ([, edited]) => {
    const run = stubbed()
    await run.record(ok, sending('then'))
    const { message, sent } = await stopped(run, edited)
    expect(message).toContain('a stand-in for a secret')
    expect(message).toMatch(AFRESH)
    expect(sent).toEqual([])
  })

  test('is named if a variable had it, and goes live once that is set', async () => {
    const run = stubbed()
    vi.stubEnv('DEPLOY_TOKEN', KEY)
    await run.record(ok, sending('then'))
    vi.stubEnv('DEPLOY_TOKEN', undefined)
    expect((await stopped(run, sending('now'))).message).toContain('Or set DEPLOY_TOKEN.')
    vi.stubEnv('DEPLOY_TOKEN', KEY)
    expect(await run.update((call) => new Response(String(call.body.includes(KEY))), sending('now'))).toBe('true')
    expect(run.text()).not.toContain(KEY)
  })

  test('nor does a placeholder that this run has no value for', async () => {
    const run = stubbed()
    const agent =
      (word, order) =>
      async ({ cassette, post }) => {
        if (order) cassette.variable('order', order)
        await (await post({ note: `${word} ${await cassette.tool('last', () => order)()}` })).text()
      }
    await run.record(ok, agent('then', 'A-1001'))
    const { message, sent } = await stopped(run, agent('now', undefined))
    expect([message, sent]).toEqual([expect.stringContaining('the placeholder {{order}}'), []])
  })
})

describe('a replayed access token', () => {
  const TOKEN_URL = 'https://login.example/oauth2/token'
  const issuer =
    (token, more = {}) =>
    (call) =>
      call.url.href === TOKEN_URL ? Response.json({ access_token: token, expires_in: 3600, ...more }) : 'Hi.'
  const agent =
    (prompts, grant = 'client_credentials') =>
    async ({ post, provider }) => {
      const { access_token } = await (await post(`grant_type=${grant}`, TOKEN_URL)).json()
      for (const prompt of prompts) await say(provider({ apiKey: access_token }), prompt)
    }
  const [OLD, NEW] = ['ya29.Zq8xT2mLp0Vb7RkW4nYc9dF3', 'ya29.hJ6sA1eU5gK0oP2iB7nM4vC8']

  test('is asked for again only when a live call needs it, and once', async () => {
    const run = stubbed()
    await run.record(issuer(OLD), agent(['A', 'B']))
    const sent = []
    const server = (call) => {
      sent.push(call.headers().get('authorization'))
      return issuer(NEW)(call)
    }
    await run.update(server, agent(['A', 'B']))
    expect(sent).toEqual([])
    await run.update(server, agent(['A', 'C', 'D']))
    expect(sent).toEqual([null, `Bearer ${NEW}`, `Bearer ${NEW}`])
    expect(run.text()).not.toContain(NEW)
    await run.replay(agent(['A', 'C', 'D']))
  })

  test('stops the run if its server gives none', async () => {
    const run = stubbed()
    await run.record(issuer(OLD), agent(['A']))
    const { message, sent } = await stopped(run, agent(['B']), () => new Response('no', { status: 401 }))
    expect([message, sent.length]).toEqual([expect.stringContaining('login.example/oauth2/token failed (HTTP 401)'), 1])
  })

  test("from the app's own login, and too plain to be hidden, says to record once it is refused", async () => {
    const run = stubbed()
    const agent =
      (prompt) =>
      async ({ post, provider }) =>
        say(provider({ apiKey: await (await post({})).text() }), prompt)
    await run.record([new Response('monday'), 'Hi.'], agent('A'))
    const { message } = await stopped(run, agent('B'), () => ({ error: { status: 401, message: 'Expired.' } }))
    expect(message).toMatch(/has a token from a replayed reply.*afresh/s)
  })

  test('is not renewed where that would use up a refresh token', async () => {
    const run = stubbed()
    await run.record(issuer(OLD, { refresh_token: NEW }), agent(['A'], 'refresh_token'))
    const { message, sent } = await stopped(run, agent(['B'], 'refresh_token'))
    expect([message, sent]).toEqual([expect.stringMatching(AFRESH), []])
  })
})

describe("a server's state", () => {
  const RESPONSES = 'https://api.openai.com/v1/responses'
  const reply = () => scriptedResponse('openai-responses', 'Hi.', { stream: false, seed: crypto.randomUUID() })
  const chained =
    (last) =>
    async ({ post }) => {
      const { id } = await (await post({ model: 'm', input: 'A' }, RESPONSES)).json()
      await (await post({ model: 'm', input: last, previous_response_id: id }, RESPONSES)).json()
      await (await post({ model: 'm', input: `after ${last}` }, RESPONSES)).json()
    }

  test('is used while the server has it', async () => {
    const run = stubbed()
    await run.record(reply, chained('B'))
    await run.update([reply(), reply()], chained('C'))
    await run.replay(chained('C'))
  })

  test('stops the run once it is gone, though the app carries on', async () => {
    const run = stubbed()
    await run.record(reply, chained('B'))
    const gone = ({ body }) =>
      Response.json(
        { error: { message: `Previous response with id '${JSON.parse(body).previous_response_id}' not found.` } },
        { status: 400 },
      )
    const { message, sent } = await stopped(run, chained('C'), gone)
    expect(message).toMatch(/needs resp_\w+, from a replayed reply, and its server no longer has that \(HTTP 400/)
    expect([message, sent.length]).toEqual([expect.stringMatching(AFRESH), 1])
  })

  const made = (id) => (call) => (call.url.href === RESPONSES ? reply() : Response.json({ id }))
  const using =
    (input, member) =>
    async ({ post }) => {
      const { id } = await (await post({})).json()
      await (await post({ model: 'm', ...member(id, input) }, RESPONSES)).json()
    }

  test('so does a file that has expired, but not any other error', async () => {
    const run = stubbed()
    const file = (file_id, text) => ({
      input: [
        {
          role: 'user',
          content: [
            { type: 'input_file', file_id },
            { type: 'input_text', text },
          ],
        },
      ],
    })
    await run.record(made('file-8Hq2'), using('A', file))
    const failing = (status, message) => () => Response.json({ error: { message } }, { status })
    expect((await stopped(run, using('B', file), failing(404, 'Files were not found'))).message).toContain(
      'needs file-8Hq2',
    )
    expect((await stopped(run, using('B', file), failing(400, 'Bad temperature'))).message).not.toMatch(AFRESH)
  })

  test('a conversation that the server has taken further is not added to', async () => {
    const run = stubbed()
    const thread = (conversation, input) => ({ conversation, input })
    await run.record(made('conv_81'), using('A', thread))
    const { message, sent } = await stopped(run, using('B', thread))
    expect([message, sent]).toEqual([expect.stringContaining('would add to conv_81'), []])
  })
})

describe('signed reasoning', () => {
  const agent =
    (folder, result) =>
    ({ provider }) =>
      runAgent({ provider: provider(), prompt: `Look in ${folder}`, tools: [{ name: 'ls', execute: () => result }] })
  const thinking = (reasoning) => [{ reasoning, toolCalls: [{ name: 'ls' }] }, 'Done.']
  const assistantIn = (sent) => (call) => {
    sent.push(JSON.parse(call.body).messages[1])
    return 'Done.'
  }

  test('goes back as it was signed', async () => {
    const [run, sent] = [stubbed('anthropic'), []]
    const folder = process.cwd()
    await run.record([thinking(`I will list ${folder}.`)[0], assistantIn(sent)], agent(folder, 'a'))
    await run.update([assistantIn(sent)], agent(folder, 'b'))
    expect(sent[0].content[0]).toMatchObject({ thinking: `I will list ${folder}.`, signature: expect.any(String) })
    expect(sent[1]).toEqual(sent[0])
  })

  test("is not sent once this run's values are in it", async ({ onTestFinished }) => {
    const run = stubbed('anthropic')
    const [then, now] = [0, 1].map(() => mkdtempSync(join(tmpdir(), 'repo-')))
    onTestFinished(() => [then, now].forEach((folder) => void rmSync(folder, { recursive: true })))
    await run.record(thinking(`I will list ${then}.`), agent(then, 'a'))
    const { message, sent } = await stopped(run, agent(now, 'b'))
    expect([message, sent]).toEqual([expect.stringMatching(/signed reasoning.*\{\{tmp1\}\}.*afresh/s), []])
  })

  test('that the server rejects stops the run', async () => {
    const run = stubbed('anthropic')
    await run.record(thinking('Hm.'), agent('here', 'a'))
    const rejection = () => ({
      error: { status: 400, message: 'messages.1.content.0: Invalid `signature` in `thinking` block' },
    })
    expect((await stopped(run, agent('here', 'b'), rejection)).message).toMatch(AFRESH)
  })
})
