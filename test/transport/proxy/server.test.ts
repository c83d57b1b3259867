import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { createServer, request } from 'node:http'
import { connect as connectHttp2 } from 'node:http2'
import { connect } from 'node:net'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import { createAnthropic } from '@ai-sdk/anthropic'
import Anthropic from '@anthropic-ai/sdk'
import { generateText } from 'ai'
import OpenAI from 'openai'
import { describe, expect, onTestFinished, test } from 'vitest'
import { httpProvider } from '../../../src/agent/providers/http-provider.ts'
import { runAgent } from '../../../src/agent/run-agent.ts'
import { openCassette } from '../../../src/api/open-cassette.ts'
import { readCassette } from '../../../src/cassette/file.ts'
import { sessionOf } from '../../../src/engine/session-of.ts'
import { unintercepted } from '../../../src/transport/private-api/msw-sockets.ts'
import { proxyFor } from '../../../src/transport/proxy/proxy.ts'
import { WIRES } from '../../../src/wire/registry.ts'
import { startScriptedServer } from '../../../src/wire/scripted/server.ts'
import { tempDir } from '../../support/temp-dir.ts'

const newPath = () => join(tempDir(), 'run.yaml')

async function proxied(path, mode, options = {}) {
  const cassette = await openCassette(path, { mode })
  const proxy = await proxyFor(sessionOf(cassette), { env: {}, ...options })
  onTestFinished(() => proxy.close())
  return { cassette, ...proxy }
}

async function scripted(script) {
  const server = await startScriptedServer(script)
  onTestFinished(() => server.close())
  return server
}

async function stub(listener) {
  const seen = []
  const server = createServer((incoming, outgoing) => {
    seen.push(incoming)
    listener(incoming, outgoing)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${server.address().port}`, seen }
}

/** Runs `client` against a recording proxy and then a replaying one. Gives both results and the exchanges. */
async function bothWays(upstream, client) {
  const path = newPath()
  const results = []
  for (const mode of ['record', 'replay']) {
    const proxy = await proxied(path, mode, mode === 'record' ? { upstream } : {})
    results.push(await client(proxy))
    await proxy.cassette.close()
  }
  return { results, exchanges: readCassette(path).entries }
}

test('a query on the upstream is sent, is not recorded, and is not needed on replay', async () => {
  const key = 'Zq8x'.repeat(8)
  const server = await stub((incoming, outgoing) => outgoing.end(incoming.url))
  const ask = ({ url }) => fetch(`${url}/v1/models?limit=2`).then((response) => response.text())
  const { results, exchanges } = await bothWays(`${server.url}/v1?api-version=1&api-key=${key}`, ask)
  expect(results[0]).toBe(`/v1/models?api-version=1&api-key=${key}&limit=2`)
  expect(results[1]).toMatch(/^\/v1\/models\?api-version=1&/)
  expect(exchanges[0].request.url).toBe(`${server.url}/v1/models?limit=2`)
  expect(Buffer.concat(exchanges[0].response.frames).toString()).not.toContain(key)
})

const events = (outgoing) => outgoing.writeHead(200, { 'content-type': 'text/event-stream' })

describe.each(WIRES.flatMap((wire) => ['', '/team/a'].map((prefix) => [wire.name, prefix, wire])))(
  '%s under "%s"',
  (name, prefix, { client, vendor }) => {
    const [variable] = client.baseUrlVariables
    const suffix = new URL(client.baseUrl).pathname.replace(/\/$/, '')
    const script = [{ toolCalls: [{ name: 'look', arguments: {} }] }, 'Done.']
    const tools = [{ name: 'look', description: 'Looks.', parameters: { type: 'object' }, execute: () => 'seen' }]
    const run = async (baseUrl, fetch) => {
      // With no base URL, the provider would call the vendor itself.
      expect(new URL(baseUrl).hostname).toBe('127.0.0.1')
      const provider = httpProvider({ wire: name, baseUrl, model: 'm', apiKey: 'test', fetch })
      expect(await runAgent({ provider, prompt: 'Look.', tools })).toMatchObject({ final_message: 'Done.', turns: 2 })
    }

    test('recorded by the proxy, replays in-process', async () => {
      const [path, server] = [newPath(), await scripted(script)]
      const baseUrl = server.url + prefix + suffix
      const proxy = await proxied(path, 'record', variable ? { env: { [variable]: baseUrl } } : { upstream: baseUrl })
      await run(variable ? proxy.env[variable] : proxy.url)
      await proxy.cassette.close()
      await server.close()
      expect(readCassette(path).entries[0].request.url.startsWith(`${baseUrl}/`)).toBe(true)

      const cassette = await openCassette(path)
      await run(baseUrl, cassette.fetch)
      await cassette.close()
    })

    test('recorded in-process, replays through a proxy that knows no base URL', async () => {
      const [path, server] = [newPath(), await scripted(script)]
      const cassette = await openCassette(path, { mode: 'record' })
      await run(server.url + prefix + suffix, cassette.fetch)
      await cassette.close()
      writeFileSync(path, readFileSync(path, 'utf8').replaceAll(server.url, 'https://gateway.test'))

      const bases = [({ url }) => url, vendor.caughtAtHost ? ({ url }) => url + suffix : ({ env }) => env[variable]]
      for (const base of bases) {
        const proxy = await proxied(path, 'replay')
        await run(base(proxy))
        await proxy.cassette.close()
      }
    })
  },
)

test.each(['', '/v1'])('SDKs with different /v1 habits share an upstream that ends in "%s"', async (suffix) => {
  const server = await scripted(() => 'Hi.')
  const messages = [{ role: 'user', content: 'Hello' }]
  const { results } = await bothWays(server.url + suffix, async ({ env, url }) => {
    const [apiKey, baseURL] = ['test', env.ANTHROPIC_BASE_URL]
    const chat = (base) => new OpenAI({ apiKey, baseURL: base }).chat.completions.create({ model: 'm', messages })
    const claude = (base) =>
      new Anthropic({ apiKey, baseURL: base }).messages.create({ model: 'm', max_tokens: 9, messages })
    return [
      (await chat(env.OPENAI_BASE_URL)).choices[0].message.content,
      (await chat(url)).choices[0].message.content,
      (await claude(baseURL)).content[0].text,
      (await claude(`${url}/v1`)).content[0].text,
      (await generateText({ model: createAnthropic({ apiKey, baseURL })('m'), messages, maxOutputTokens: 9 })).text,
    ]
  })
  expect(results.flat()).toEqual(Array(10).fill('Hi.'))
  const paths = server.requests.map(({ url }) => new URL(url).pathname)
  expect(paths).toEqual([...Array(2).fill('/v1/chat/completions'), ...Array(3).fill('/v1/messages')])
})

test("a request on no wire goes to its own variable's upstream, with that host and login", async () => {
  const [a, b] = [await stub((_, outgoing) => outgoing.end('a')), await stub((_, outgoing) => outgoing.end('b'))]
  const given = { OPENAI_BASE_URL: `${a.url.replace('//', '//me:pw@')}/v1`, ANTHROPIC_BASE_URL: b.url }
  const { env } = await proxied(newPath(), 'record', { env: given })
  expect(await (await fetch(`${env.OPENAI_BASE_URL}/models`)).text()).toBe('a')
  expect(await (await fetch(`${env.ANTHROPIC_BASE_URL}/v1/models`)).text()).toBe('b')
  expect(a.seen[0].headers).toMatchObject({ host: new URL(a.url).host, authorization: `Basic ${btoa('me:pw')}` })
})

describe('endings', () => {
  test('what came before a reset is delivered, and then the connection breaks', async () => {
    const { url } = await stub((_, outgoing) => events(outgoing).write('data: 1\n\n', () => outgoing.destroy()))
    const { results, exchanges } = await bothWays(url, async (proxy) => {
      const [response] = await once(request(`${proxy.url}/events`).end(), 'response')
      const seen = []
      response.on('data', (chunk) => seen.push(String(chunk)))
      return [seen, (await once(response, 'error'))[0].code]
    })
    expect(results).toEqual(Array(2).fill([['data: 1\n\n'], 'ECONNRESET']))
    expect(exchanges[0].response.end).toBe('reset')
  })

  test('so does a reset before any reply', async () => {
    const { url } = await stub((_, outgoing) => outgoing.destroy())
    const { results } = await bothWays(url, (proxy) => fetch(`${proxy.url}/events`).catch((error) => error.message))
    expect(results).toEqual(['fetch failed', 'fetch failed'])
  })

  test.each(['aborted', 'open'])('an endless stream arrives at once, and is saved as %s', async (end) => {
    const { url, seen } = await stub((_, outgoing) => events(outgoing).write('data: 1\n\n'))
    const { results, exchanges } = await bothWays(url, async (proxy) => {
      const reader = (await fetch(`${proxy.url}/events`)).body.getReader()
      const first = Buffer.from((await reader.read()).value).toString()
      if (end === 'open') return first
      await reader.cancel()
      await expect.poll(() => seen[0].socket.destroyed, { timeout: 30_000 }).toBe(true)
      return first
    })
    expect(results).toEqual(['data: 1\n\n', 'data: 1\n\n'])
    expect(exchanges[0].response.end).toBe(end)
  })
})

test('large and compressed bodies come through', async () => {
  const body = JSON.stringify({ input: 'many words '.repeat(200_000) })
  const { url } = await stub(async (incoming, outgoing) => {
    outgoing.setHeader('content-encoding', 'gzip').end(gzipSync(await text(incoming), { level: 1 }))
  })
  const { results } = await bothWays(url, async (proxy) => {
    return body === (await (await fetch(`${proxy.url}/v1/embeddings`, { method: 'POST', body })).text())
  })
  expect(results).toEqual([true, true])
})

test('replies without a body keep the connection usable', async () => {
  const { url } = await stub((incoming, outgoing) => outgoing.writeHead(incoming.method === 'HEAD' ? 200 : 204).end())
  const { results } = await bothWays(url, async (proxy) => [
    (await fetch(`${proxy.url}/v1/files/a`, { method: 'HEAD' })).status,
    (await fetch(`${proxy.url}/v1/files/a`, { method: 'DELETE' })).status,
  ])
  expect(results.flat()).toEqual([200, 204, 200, 204])
})

describe('safety', () => {
  const headers = { 'x-api-key': 'test', authorization: 'Bearer test' }

  test('a redirect within the upstream is followed', async () => {
    const server = await stub((incoming, outgoing) =>
      incoming.url === '/new'
        ? outgoing.end('moved')
        : outgoing.writeHead(307, { location: `${server.url}/new` }).end(),
    )
    const ask = async ({ url }) => (await fetch(`${url}/old`, { headers, redirect: 'manual' })).text()
    expect((await bothWays(server.url, ask)).results).toEqual(['moved', 'moved'])
    expect(server.seen).toHaveLength(2)
  })

  test('a redirect to another origin is neither followed nor passed on', async () => {
    const other = await stub((_, outgoing) => outgoing.end())
    const { url } = await stub((_, outgoing) => outgoing.writeHead(307, { location: `${other.url}/old` }).end())
    const { results } = await bothWays(url, async (proxy) => (await fetch(`${proxy.url}/old`, { headers })).status)
    expect(results).toEqual([502, 502])
    expect(other.seen).toEqual([])
  })

  test.each([
    ['GET /v1/models', 'Host: rebound.test:PORT', 403],
    ['GET /v1/models', 'Host: 127.0.0.1:PORT\r\nOrigin: https://page.test', 403],
    ['GET /v1/models', 'Host: 127.0.0.1:PORT\r\nOrigin: null', 403],
    ['GET /v1/models', 'Host: 127.0.0.1:PORT\r\nSec-Fetch-Site: cross-site', 403],
    ['GET http://OTHER/v1/models', 'Host: 127.0.0.1:PORT', 400],
    ['GET //OTHER/v1/models', 'Host: 127.0.0.1:PORT', 400],
    ['GET /\\OTHER/v1/models', 'Host: 127.0.0.1:PORT', 400],
    ['GET /v1/../../admin', 'Host: 127.0.0.1:PORT', 400],
    ['GET /v1/%2e%2E%2fadmin', 'Host: 127.0.0.1:PORT', 400],
    ['CONNECT OTHER', 'Host: OTHER', 407],
    ['GET /v1/responses', 'Host: 127.0.0.1:PORT\r\nUpgrade: websocket\r\nConnection: Upgrade', 400],
    ['GET /v1/responses', 'Host: 127.0.0.1:PORT\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nOrigin: null', 403],
    ['GET /v1/models', 'Host: localhost:PORT', 200],
  ])('%s with %j gets %i', async (line, lines, status) => {
    const [upstream, other] = [await stub((_, outgoing) => outgoing.end()), await stub((_, outgoing) => outgoing.end())]
    const { port, hostname } = new URL((await proxied(newPath(), 'record', { upstream: `${upstream.url}/team` })).url)
    const head = `${line} HTTP/1.1\r\n${lines}\r\nConnection: close\r\n\r\n`
    const socket = connect(Number(port), hostname)
    socket.write(head.replaceAll('PORT', port).replaceAll('OTHER', new URL(other.url).host))
    expect(await text(socket)).toMatch(new RegExp(`^HTTP/1.1 ${status} `))
    expect([upstream.seen.length, other.seen.length]).toEqual([status === 200 ? 1 : 0, 0])
  })

  test("another vendor's key is not forwarded, and fails the run", async () => {
    const server = await stub((_, outgoing) => outgoing.end())
    const env = { OPENAI_BASE_URL: server.url, ANTHROPIC_API_KEY: 'other-key-0001' }
    const headers = { 'x-api-key': env.ANTHROPIC_API_KEY }
    const { url, cassette } = await proxied(newPath(), 'record', { env })
    expect((await fetch(`${url}/v1/chat/completions`, { method: 'POST', headers })).status).toBe(400)
    await expect(cassette.close()).rejects.toThrow(/it carries ANTHROPIC_API_KEY/)
    expect(server.seen).toEqual([])
  })

  test('HTTP/2 fails the run with the reason', async () => {
    const { url, cassette } = await proxied(newPath(), 'record', { upstream: (await stub(() => {})).url })
    await new Promise((resolve) => connectHttp2(url).on('error', resolve).on('close', resolve))
    expect(sessionOf(cassette).failure.message).toMatch(/HTTP\/2/)
  })

  test('a head past the limit fails the run with the reason', async () => {
    const { url, cassette } = await proxied(newPath(), 'record', { upstream: (await stub(() => {})).url })
    // If another file has started MSW, that would wait for the end of the head.
    const socket = unintercepted(() => connect(Number(new URL(url).port), '127.0.0.1')).on('error', () => {})
    await new Promise((closed) =>
      socket
        .on('close', closed)
        .resume()
        .write(`CONNECT ${'a'.repeat(2 ** 21)}`),
    )
    expect(sessionOf(cassette).failure.message).toContain('head is over the limit of 1 MiB')
  })

  test('a replay has dummy keys in place of real ones, and stays clear of HTTP_PROXY', async () => {
    const path = newPath()
    const recording = await proxied(path, 'record', { upstream: (await stub((_, outgoing) => outgoing.end())).url })
    await fetch(`${recording.url}/v1/models`)
    await recording.cassette.close()
    expect(recording.env).not.toHaveProperty('OPENAI_API_KEY')

    const given = { GROQ_API_KEY: 'real', GEMINI_API_KEY: '', GITHUB_TOKEN: 'real', HTTP_PROXY: recording.url }
    const { env } = await proxied(path, 'replay', { env: given })
    const dummy = expect.stringContaining('dummy')
    expect(env).toMatchObject({ GROQ_API_KEY: dummy, OPENAI_API_KEY: dummy, no_proxy: '127.0.0.1,localhost,::1' })
    for (const name of ['GEMINI_API_KEY', 'GITHUB_TOKEN', 'AWS_ACCESS_KEY_ID']) expect(env).not.toHaveProperty(name)
  })
})
