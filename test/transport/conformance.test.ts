import { once } from 'node:events'
import http2 from 'node:http2'
import { join } from 'node:path'
import tls from 'node:tls'
import zlib from 'node:zlib'
import * as undici from 'undici'
import { describe, expect, onTestFinished, test } from 'vitest'
import { withCassette } from '../../src/index.ts'
import { tempDir } from '../support/temp-dir.ts'
import { anthropic, CLIENTS, earlierFetch, nodeHttp, openai, read, undiciRequest } from './clients.ts'
import { certificate, listen, MODEL, serve } from './servers.ts'

const EVENTS = ['one', 'twö', '三'].map((word) => `data: {"text":"${word}"}\n\n`)
const SSE = { 'content-type': 'text/event-stream' }
const ASK = { body: '{"model":"m","messages":[]}' }

const newPath = () => join(tempDir(), 'cassette.yaml')

/** Runs `fn` against the server with no cassette, then while recording, then on replay with the server stopped. */
async function threeWays(server, fn) {
  const path = newPath()
  const real = await fn({ fetch: earlierFetch })
  const recorded = await withCassette(path, { mode: 'record' }, fn)
  await server.stop()
  return [real, recorded, await withCassette(path, { mode: 'replay' }, fn)]
}

/** Sends each event only once the client has the one before, so that any buffering on the way would hang the test. */
async function lockstep(finish, compress?, headers = {}) {
  let advance = () => {}
  const server = await serve(async (response) => {
    response.writeHead(200, { ...SSE, ...headers })
    const sink = compress?.() ?? response
    if (compress) sink.pipe(response)
    for (const event of EVENTS) {
      await new Promise((resolve) => {
        advance = resolve
        sink.write(event)
        sink.flush?.()
      })
    }
    finish(sink, response)
  })
  return { ...server, url: server.origin + MODEL, advance: () => advance() }
}

const redirecting = () =>
  serve((response, { url, method, body }) => {
    if (url === MODEL) response.writeHead(307, { location: '/moved' }).end('See /moved')
    else if (url === '/moved') response.writeHead(303, { location: `/result?sent=${body.length}` }).end()
    else response.end(`${method} ${url}`)
  })

describe.each(Object.entries(CLIENTS))('%s', (_, client) => {
  const ask =
    (url, init = ASK, onChunk?) =>
    async (cassette) =>
      read(await client(url, init, cassette), onChunk)

  test.each([
    ['identity', undefined],
    ['gzip', zlib.createGzip],
    ['deflate', zlib.createDeflate],
    ['br', zlib.createBrotliCompress],
    ['zstd', zlib.createZstdCompress],
  ])('%s events arrive unbuffered while recording, and one per chunk on replay', async (coding, compress) => {
    const server = await lockstep((sink) => sink.end(), compress, { 'content-encoding': coding })
    const [real, ...replies] = await threeWays(server, ask(server.url, ASK, server.advance))
    // Not every client decompresses by itself.
    expect(real).toMatchObject({ status: 200, error: undefined })
    for (const reply of replies) expect(reply).toMatchObject({ status: 200, parts: EVENTS, error: undefined })
  })

  test('events that came in one piece are given one per chunk', async () => {
    const server = await serve((response) => response.writeHead(200, SSE).end(EVENTS.join('')))
    const [, recorded, replayed] = await threeWays(server, ask(server.origin + MODEL))
    expect([recorded.parts, replayed.parts]).toEqual([EVENTS, EVENTS])
  })

  // Only newer versions of Node can add to the authorities that fetch trusts.
  test.runIf(tls.setDefaultCACertificates)('TLS', async () => {
    const own = certificate()
    const trusted = tls.getCACertificates()
    tls.setDefaultCACertificates([own.cert])
    onTestFinished(() => tls.setDefaultCACertificates(trusted))
    const server = await serve((response) => response.end('secure'), own)
    for (const reply of await threeWays(server, ask(server.origin + MODEL))) expect(reply.text).toBe('secure')
  })

  test('redirects, replayed through every client', async () => {
    const [server, path] = [await redirecting(), newPath()]
    const expected = `GET /result?sent=${ASK.body.length}`
    expect((await withCassette(path, { mode: 'record' }, ask(server.origin + MODEL))).text).toBe(expected)
    await server.stop()
    for (const other of Object.values(CLIENTS)) {
      const replay = async (cassette) => read(await other(server.origin + MODEL, ASK, cassette))
      expect((await withCassette(path, { mode: 'replay' }, replay)).text).toBe(expected)
    }
  })

  test('a 429, then success', async () => {
    const server = await serve((response) => response.writeHead(server.requests.length % 2 === 1 ? 429 : 200).end('{}'))
    const once = ask(server.origin + MODEL)
    const twice = async (cassette) => [(await once(cassette)).status, (await once(cassette)).status]
    for (const statuses of await threeWays(server, twice)) expect(statuses).toEqual([429, 200])
  })

  test('a reset in mid-stream', async () => {
    const server = await lockstep((_, response) => response.socket.resetAndDestroy())
    for (const reply of await threeWays(server, ask(server.url, ASK, server.advance))) {
      expect(reply.parts).toEqual(EVENTS)
      expect(reply.error).toBeInstanceOf(Error)
    }
  })

  test('a refused connection', async () => {
    const [up, down] = [await serve((response) => response.end('up')), await serve(() => {})]
    await down.stop()
    const run = async (cassette) => {
      await expect(ask(down.origin + MODEL)(cassette)).rejects.toThrow()
      return (await ask(up.origin + MODEL)(cassette)).text
    }
    expect(await threeWays(up, run)).toEqual(['up', 'up', 'up'])
  })

  test('a client abort', async () => {
    let hungUp: Promise<unknown>
    const server = await serve((response) => {
      hungUp = once(response, 'close')
      response.writeHead(200, SSE).write(EVENTS[0])
    })
    const run = async (cassette) => {
      const controller = new AbortController()
      const reply = await ask(server.origin + MODEL, { ...ASK, signal: controller.signal }, () => controller.abort())(
        cassette,
      )
      await hungUp
      return reply
    }
    for (const reply of await threeWays(server, run)) {
      expect(reply.parts).toEqual([EVENTS[0]])
      expect(reply.error).toBeInstanceOf(Error)
    }
  })

  test('a stream that stays open', async () => {
    const server = await serve((response) => response.writeHead(200, SSE).write(EVENTS[0]))
    const firstEvent = async (cassette) => {
      const arrived = Promise.withResolvers()
      const reply = await client(server.origin + MODEL, ASK, cassette)
      let ended = false
      read(reply, arrived.resolve).then(() => {
        ended = true
      })
      const count = await arrived.promise
      await new Promise((resolve) => setTimeout(resolve, 10))
      return { count, ended }
    }
    for (const seen of await threeWays(server, firstEvent)) expect(seen).toEqual({ count: 1, ended: false })
  })

  test('binary bodies', async () => {
    const body = Buffer.from(Array.from({ length: 200_000 }, (_, index) => (index * 7) % 256))
    const headers = { 'content-type': 'application/octet-stream' }
    const server = await serve((response, request) => response.writeHead(200, headers).end(request.body.reverse()))
    for (const reply of await threeWays(server, ask(server.origin + MODEL, { body, headers }))) {
      expect(reply.bytes.equals(body.toReversed())).toBe(true)
    }
  })

  test('multipart, with a new boundary each time', async () => {
    const server = await serve((response, { body }) => response.end(body.includes('RIFF') ? 'heard' : 'nothing'))
    const upload = async (cassette) => {
      const form = new FormData()
      form.set('model', 'm')
      form.set('file', new Blob(['RIFF', new Uint8Array([0, 255])]), 'a.wav')
      const encoded = new Response(form)
      const init = { headers: Object.fromEntries(encoded.headers), body: Buffer.from(await encoded.arrayBuffer()) }
      return (await ask(server.origin + MODEL, init)(cassette)).text
    }
    expect(await threeWays(server, upload)).toEqual(['heard', 'heard', 'heard'])
  })

  test('twenty concurrent cassettes share the client', async () => {
    // Every request is the same, so only the cassette that it went to decides the reply.
    const server = await serve((response, { headers }) =>
      setTimeout(() => response.end(headers['x-run']), Math.random() * 5),
    )
    const paths = Array.from({ length: 20 }, newPath)
    const runAll = (mode) =>
      paths.map((path, run) =>
        withCassette(path, { mode }, async (cassette) => {
          const turn = async (n) =>
            (await ask(server.origin + MODEL, { ...ASK, headers: { 'x-run': `${run}.${n}` } })(cassette)).text
          return [await turn(1), await turn(2), await turn(3)]
        }),
      )
    const expected = paths.map((_, run) => [`${run}.1`, `${run}.2`, `${run}.3`])
    expect(await Promise.all(runAll('record'))).toEqual(expected)
    await server.stop()
    expect(await Promise.all(runAll('replay'))).toEqual(expected)
  })
})

test.each([
  ['node:https', (url, ca) => nodeHttp(url, { ...ASK, ca })],
  ['undici', (url, ca) => undiciRequest(url, { ...ASK, dispatcher: new undici.Agent({ connect: { ca } }) })],
])('%s records with its own certificate authority', async (_, send) => {
  const own = certificate()
  const server = await serve((response) => response.end('secure'), own)
  const run = async () => (await read(await send(server.origin + MODEL, own.cert))).text
  expect(await threeWays(server, run)).toEqual(['secure', 'secure', 'secure'])
})

describe('an SDK retries a 429 by itself, and reads the stream', () => {
  const limitedOnce = async (stream) => {
    const server = await serve((response) => {
      if (server.requests.length % 2 === 1) response.writeHead(429, { 'retry-after-ms': '1' }).end('{}')
      else response.writeHead(200, SSE).end(stream)
    })
    return server
  }
  const question = { model: 'm', max_tokens: 9, stream: true, messages: [{ role: 'user', content: 'Hi' }] }

  test('openai', async () => {
    const chunk = { choices: [{ index: 0, delta: { content: 'Hello' }, finish_reason: 'stop' }] }
    const server = await limitedOnce(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`)
    const sdk = openai.withOptions({ baseURL: `${server.origin}/v1`, maxRetries: 1 })
    const run = async () => Array.fromAsync(await sdk.chat.completions.create(question))
    expect(await threeWays(server, run)).toEqual([[chunk], [chunk], [chunk]])
  })

  test('@anthropic-ai/sdk', async () => {
    const event = { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'Hello' } }
    const server = await limitedOnce(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
    const sdk = anthropic.withOptions({ baseURL: server.origin, maxRetries: 1 })
    const run = async () => Array.fromAsync(await sdk.messages.create(question))
    expect(await threeWays(server, run)).toEqual([[event], [event], [event]])
  })
})

test('HTTP/2 fails at once with the remedy, even when the client swallows the error', async () => {
  const [server, path] = [await serve((response) => response.end('ok')), newPath()]
  const ask = () => nodeHttp(server.origin + MODEL, ASK).then(read)
  await withCassette(path, { mode: 'record' }, ask)
  let streams = 0
  const h2 = await listen(http2.createServer().on('stream', () => streams++))
  for (const mode of ['record', 'replay']) {
    const run = withCassette(path, { mode }, async () => {
      if (mode === 'replay') await ask()
      const session = http2.connect(h2.origin)
      expect(() => session.request({ ':method': 'POST', ':path': '/model/m/converse-stream' })).toThrow('HTTP/2')
      await once(session, 'close')
    })
    await expect(run).rejects.toMatchObject({ code: 'unsupported', message: expect.stringContaining('requestHandler') })
  }
  expect(streams).toBe(0)
})
