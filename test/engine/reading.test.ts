import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import http from 'node:http'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { readCassette, writeCassette } from '../../src/cassette/file.ts'
import { sessionOf } from '../../src/engine/session-of.ts'
import { openCassette, withCassette } from '../../src/index.ts'
import { injectFault } from '../../src/properties/index.ts'
import { proxyFor } from '../../src/transport/proxy/proxy.ts'
import { failureOf, stubbed } from '../support/stubbed.ts'
import { tempDir } from '../support/temp-dir.ts'
import { CLIENTS } from '../transport/clients.ts'
import { MODEL, serve } from '../transport/servers.ts'

const SSE = { 'content-type': 'text/event-stream' }
const event = (delta, finish_reason = null) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`
/** `words` events of content, then a finish reason and the terminator. */
const streamOf = (words, word = 'la ') =>
  `${event({ content: word }).repeat(words)}${event({}, 'stop')}data: [DONE]\n\n`
/** The whole stream comes in one chunk. */
const says = (words) => () => new Response(streamOf(words), { headers: SSE })

const ask = (fetch, content = 'Hi', signal?) => {
  const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content }] })
  return fetch(`https://api.example${MODEL}`, { method: 'POST', body, signal })
}
const agent =
  (use) =>
  async ({ fetch, cassette }) =>
    use(await ask(fetch), cassette)
const readsAll = (response) => response.text()

async function take(body, count) {
  const reader = body.getReader()
  for (let i = 0; i < count; i++) await reader.read()
  return reader
}

const DROPS = [
  ['hangs up', async ({ body }) => (await take(body, 1)).cancel(), 'hung up on a reply after 1 of its 12 events'],
  ['misses the last word', async ({ body }) => (await take(body, 9)).cancel(), 'hung up on a reply after 9 of'],
  ['walks away', ({ body }) => take(body, 2), 'stopped reading a reply after 2 of its 12 events'],
  ['walks away from a pipe', ({ body }) => take(body.pipeThrough(new TextDecoderStream()), 1), 'stopped reading'],
  ['never reads', () => {}, 'never read a reply (call 1 of 1)'],
  ['only clones', (response) => void response.clone(), 'never read a reply'],
]

describe.each(DROPS)('an agent that %s', (_, drops, headline) => {
  test('fails where the recording read to the end, and gets no Report', async () => {
    const { record, replay, text } = stubbed()
    await record(says(10), agent(readsAll))
    expect(text()).not.toContain('unread')
    const run = agent(async (response, cassette) => {
      await drops(response)
      await expect(cassette.report()).rejects.toThrow(`The agent ${headline}`)
    })
    const message = await failureOf(replay(run))
    expect(message.startsWith(`The agent ${headline}`)).toBe(true)
    expect(message).toMatch(
      /run\.yaml:\d+\n.*read this reply to its end\.\nThe model said "la la.*RESPOOL_MODE=update/s,
    )
  })

  test('passes where it did the same when it was recorded', async () => {
    const { record, replay } = stubbed()
    await record(says(10), agent(drops))
    await expect(replay(agent(async (response) => void (await drops(response))))).resolves.toBeUndefined()
  })
})

test.for([
  ['hangs up at the last word', async ({ body }) => (await take(body, 10)).cancel()],
  ['walks away at the terminator', ({ body }) => take(body, 12)],
  ['reads only a clone', (response) => response.clone().text()],
  ['reads one branch of a tee', ({ body }) => Array.fromAsync(body.tee()[1])],
  ['is still reading at the end', (response) => void response.text()],
  ['is slowly reading at the end', ({ body }) => void Array.fromAsync(body, () => sleep(20))],
  ['starts to read after the end', (response) => void sleep(30).then(() => response.text())],
])('an agent that %s has read the reply', async ([, reads]) => {
  const { record, replay } = stubbed()
  await record(says(10), agent(readsAll))
  const run = agent(async (response, cassette) => {
    await reads(response)
    return cassette.report()
  })
  expect((await replay(run)).status).toBe('completed')
})

test('a Report may be taken before a reply is read, if the recording did that too', async () => {
  const { record, replay } = stubbed()
  const run = agent((response, cassette) => cassette.report().then(() => response.text()))
  await record(says(3), run)
  expect(await replay(run)).toBe(streamOf(3))
})

test('a reply that is no model call must be read too, unless it is an error or is empty', async () => {
  const { record, replay } = stubbed()
  const run =
    (use) =>
    async ({ post }) =>
      use(await post({}))
  await record(() => Response.json({ id: 1 }), run(readsAll))
  expect(await failureOf(replay(run(() => {})))).toContain('It answers POST api.example/v1/things.')
  for (const reply of [new Response('No', { status: 404 }), new Response('')]) {
    const other = stubbed()
    await other.record([reply], run(readsAll))
    await other.replay(run(() => {}))
  }
})

test('a cassette of format 1 does not say what was read, so nothing is asked', async () => {
  const { replay, path } = stubbed()
  const exchange =
    '{ request: { url: "https://api.example/v1/things", body: {} }, response: { status: 200, text: "{}" } }'
  writeFileSync(path, `respool: 1\nexchanges:\n  - ${exchange}\ncomplete: true\n`)
  expect((await replay(({ post }) => post({}))).status).toBe(200)
})

test('after an injected fault, the agent may drop what it likes', async () => {
  const { record, replay } = stubbed()
  await record(says(10), agent(readsAll))
  const fault = await replay(async ({ cassette, fetch }) => {
    const injected = injectFault(cassette, { kind: 'cut' })
    await (await ask(fetch)).body.cancel()
    return injected
  })
  expect(fault.count).toBe(1)
})

describe('calls in parallel', () => {
  /** Answers "slow" only once `release` has been called. */
  function upstream(words) {
    const { promise, resolve } = Promise.withResolvers()
    const reply = ({ body }) => (body.includes('slow') ? promise.then(says(words.slow)) : says(words.quick)())
    return { reply, release: resolve }
  }

  test('a background call that is aborted at the end may be cut short, if the cassette has no order', async () => {
    const { path, record, replay } = stubbed()
    const { reply, release } = upstream({ quick: 500, slow: 1 })
    const run = async ({ fetch }) => {
      const controller = new AbortController()
      const background = ask(fetch, 'quick', controller.signal).then(readsAll).then(release)
      await ask(fetch, 'slow').then(readsAll)
      controller.abort()
      return background.then(
        () => 'read',
        ({ name }) => name,
      )
    }
    expect([await record(reply, run), await replay(run)]).toEqual(['read', 'read'])
    const recording = readCassette(path)
    writeCassette(path, { ...recording, entries: recording.entries.map(({ waits, ...entry }) => entry) })
    expect(await replay(run)).toBe('AbortError')
  })

  test('a race may have another winner', async () => {
    const { record, replay } = stubbed()
    const { reply, release } = upstream({ quick: 2, slow: 3 })
    const run = async ({ fetch }) => {
      const calls = [ask(fetch, 'slow'), ask(fetch, 'quick')]
      const text = await (await Promise.race(calls)).text()
      release()
      await Promise.all(calls)
      return text
    }
    expect([await record(reply, run), await replay(run)]).toEqual([streamOf(2), streamOf(3)])
  })

  test('hanging up on all of them fails', async () => {
    const { record, replay } = stubbed()
    const run =
      (use) =>
      ({ fetch }) =>
        Promise.all(['a', 'b'].map((it) => ask(fetch, it).then(use)))
    await record(says(10), run(readsAll))
    expect(await failureOf(replay(run(DROPS[0][1])))).toContain('hung up')
  })
})

test.for(Object.entries(CLIENTS))('hanging up is seen through %s', async ([, client]) => {
  const server = await serve((response) => response.writeHead(200, SSE).end(streamOf(50)))
  const [whole, cut] = [join(tempDir(), 'whole.yaml'), join(tempDir(), 'cut.yaml')]
  const run = (hangsUp) => async (cassette) => {
    const { chunks } = await client(server.origin + MODEL, { body: '{"model":"m"}' }, cassette)
    for await (const _ of chunks) if (hangsUp) break
  }
  await withCassette(whole, { mode: 'record' }, run(false))
  await withCassette(cut, { mode: 'record' }, run(true))
  await withCassette(cut, { mode: 'replay' }, run(true))
  await expect(withCassette(whole, { mode: 'replay' }, run(true))).rejects.toThrow('The agent hung up on a reply')
})

test('hanging up is seen through the proxy, when the reply is longer than a socket holds', async () => {
  const server = await serve((response) => response.writeHead(200, SSE).end(streamOf(160, 'la'.repeat(50_000))))
  const path = join(tempDir(), 'run.yaml')
  async function run(mode, use) {
    const cassette = await openCassette(path, { mode })
    const proxy = await proxyFor(sessionOf(cassette), { upstream: server.origin, env: {} })
    const [response] = await once(http.request(proxy.url + MODEL, { method: 'POST' }).end('{"model":"m"}'), 'response')
    await once(use(response), 'close')
    await proxy.close()
    await cassette.close()
  }
  await run('record', (response) => response.resume())
  await expect(run('replay', (response) => response.destroy())).rejects.toThrow('The agent hung up on a reply')
})
