import { AsyncResource } from 'node:async_hooks'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import http from 'node:http'
import http2 from 'node:http2'
import net from 'node:net'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import tls from 'node:tls'
import * as undici from 'undici'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { fetchThrough } from '../../src/transport/fetch/fetch.ts'
import { installInterception, intercept, setFallbackScope } from '../../src/transport/intercept.ts'
import { CLIENTS, earlierFetch, nodeHttp, read, undiciRequest } from './clients.ts'
import { certificate, listen, MODEL, serve } from './servers.ts'
import { forwardingScope, stubScope } from './stub-scope.ts'

const live = () => serve((response) => response.end('live'))
const post = async (client, url, init = {}) => (await read(await client(url, { body: 'hi', ...init }))).text

// This has to come first: it needs a process that is not intercepted yet.
test('connections kept alive from before interception carry no captured request', async () => {
  const { key, cert: ca } = certificate()
  const [plain, secure] = [await live(), await serve((response) => response.end('live'), { key, cert: ca })]
  const dispatcher = new undici.Agent({ connect: { ca } })
  const h2 = await listen(http2.createServer((_, response) => response.end('live')))
  const session = http2.connect(h2.origin).on('error', () => {})
  expect(await text(session.request({ ':path': MODEL }))).toBe('live')
  const sendAll = async () => [
    await post(CLIENTS['a fetch captured earlier'], plain.origin + MODEL),
    await post(nodeHttp, plain.origin + MODEL),
    await post(nodeHttp, secure.origin + MODEL, { ca }),
    await post(undiciRequest, plain.origin + MODEL, { dispatcher }),
    await post(undiciRequest, secure.origin + MODEL, { dispatcher }),
  ]
  expect(await sendAll()).toEqual(Array(5).fill('live'))
  await sleep(10)

  await intercept(stubScope(), async () => {
    expect(() => session.request({ ':path': MODEL })).toThrow('HTTP/2')
    for (let round = 0; round < 2; round++) expect(await sendAll()).toEqual(Array(5).fill('stub:hi'))
  })
  expect(plain.requests.length + secure.requests.length).toBe(5)
  expect(await intercept(forwardingScope(), sendAll)).toEqual(Array(5).fill('live'))
  expect(await sendAll()).toEqual(Array(5).fill('live'))
})

describe.each(['global fetch', 'a fetch captured earlier', 'node:http', 'undici'])('%s', (name) => {
  const client = CLIENTS[name]

  test('the innermost scope wins, and nothing is dialled', async () => {
    const server = await live()
    const send = () => post(client, server.origin + MODEL)
    const replies = await intercept(stubScope('outer'), async () => [
      await send(),
      await intercept(stubScope('inner'), send),
      await send(),
    ])
    expect(replies).toEqual(['outer:hi', 'inner:hi', 'outer:hi'])
    expect(server.connections()).toBe(0)
  })

  test('a request outside any scope goes to the fallback, or else through', async () => {
    const server = await live()
    setFallbackScope(stubScope('fallback'))
    onTestFinished(() => setFallbackScope(undefined))
    expect(await post(client, server.origin + MODEL)).toBe('fallback:hi')
    expect(await intercept(stubScope(), () => post(client, server.origin + MODEL))).toBe('stub:hi')
    setFallbackScope(undefined)
    expect(await post(client, server.origin + MODEL)).toBe('live')
  })

  test("the app's own server is reached, and streams", async () => {
    const seen = Promise.withResolvers()
    const server = await serve((response) => {
      response.write('a')
      seen.promise.then(() => response.end('b'))
    })
    const scope = stubScope()
    const reply = await intercept(scope, async () => read(await client(`${server.origin}/app`, {}), seen.resolve))
    expect([reply.parts, scope.calls]).toEqual([['a', 'b'], []])
  })

  test('a forwarded request is handled once, and arrives as it was sent', async () => {
    const server = await live()
    const scope = forwardingScope()
    const send = () => post(client, `${server.origin}${MODEL}?a=1`, { headers: { 'x-trace': '7' } })
    expect(await intercept(scope, send)).toBe('live')
    expect(scope.calls).toHaveLength(1)
    expect(server.requests).toMatchObject([
      { url: `${MODEL}?a=1`, headers: { 'x-trace': '7' }, body: Buffer.from('hi') },
    ])
    expect(JSON.stringify(server.requests[0].headers)).not.toContain('respool')
  })

  test('a reply outlives the server that its connection was kept alive with', async () => {
    const server = await live()
    await post(client, `${server.origin}/app`)
    await sleep(5)
    const scope = stubScope('', () => server.stop().then(() => sleep(10, new Response('late'))))
    await intercept(scope, async () => {
      for (let turn = 0; turn < 3; turn++) expect(await post(client, server.origin + MODEL)).toBe('late')
    })
  })

  test('works under fake timers', async () => {
    const server = await live()
    vi.useFakeTimers()
    onTestFinished(() => void vi.useRealTimers())
    expect(await intercept(stubScope(), () => post(client, server.origin + MODEL))).toBe('stub:hi')
    expect(await intercept(forwardingScope(), () => post(client, server.origin + MODEL))).toBe('live')
  })
})

test('a second evaluation of the module shares the first one’s patches', async () => {
  await installInterception()
  const patched = [globalThis.fetch, net.Socket.prototype.connect]
  vi.resetModules()
  const again = await import('../../src/transport/intercept.ts')
  const server = await live()
  expect(again.intercept).not.toBe(intercept)
  expect(await again.intercept(stubScope(), () => post(nodeHttp, server.origin + MODEL))).toBe('stub:hi')
  expect([globalThis.fetch, net.Socket.prototype.connect]).toEqual(patched)
})

test('a node:http body that is written late, or after 100 Continue, dials nothing', async () => {
  const server = await live()
  await intercept(stubScope(), async () => {
    const late = http.request(server.origin + MODEL, { method: 'POST', agent: false })
    await sleep(20)
    expect(await text((await once(late.end('late'), 'response'))[0])).toBe('stub:late')
    const asking = http.request(server.origin + MODEL, { method: 'POST', headers: { expect: '100-continue' } })
    await once(asking, 'continue')
    expect(await text((await once(asking.end('asked'), 'response'))[0])).toBe('stub:asked')
  })
  expect(server.connections()).toBe(0)
})

test('HTTP written by hand on a raw socket is captured', async () => {
  const server = await live()
  await intercept(stubScope(), async () => {
    const socket = net.connect(server.port, '127.0.0.1')
    await once(socket, 'connect')
    socket.write(`POST ${MODEL} HTTP/1.1\r\nhost: a\r\ncontent-length: 2\r\n\r\nhi`)
    let reply = ''
    for await (const chunk of socket) {
      reply += chunk
      if (reply.endsWith('0\r\n\r\n')) break
    }
    expect(reply).toContain('stub:hi')
  })
  expect(server.requests).toEqual([])
})

describe('a capped pool', () => {
  const inScopes = (scopes, send) => Promise.allSettled(scopes.map((scope) => intercept(scope, send)))

  test('of node:http keeps scopes apart', async () => {
    const [server, agent] = [await live(), new http.Agent({ keepAlive: true, maxSockets: 1 })]
    const results = await inScopes(
      [...'abc'].map((name) => stubScope(name)),
      () => post(nodeHttp, server.origin + MODEL, { agent }),
    )
    expect(results.map((result) => result.value)).toEqual(['a:hi', 'b:hi', 'c:hi'])
  })

  test('of undici keeps scopes apart, and a request from outside them out of all', async () => {
    const [server, dispatcher] = [await live(), new undici.Agent({ connections: 2 })]
    const send = () => post(undiciRequest, server.origin + MODEL, { dispatcher })
    const results = await inScopes(
      [...'abc'].map((name) => stubScope(name)),
      send,
    )
    expect(results.map((result) => result.value)).toEqual(['a:hi', 'b:hi', 'c:hi'])

    const sendFromOutside = AsyncResource.bind(send)
    const replies = await intercept(stubScope(), () => Promise.all([send(), send(), sendFromOutside(), send()]))
    expect(replies).toEqual(['stub:hi', 'stub:hi', 'live', 'stub:hi'])
  })

  test('of undici refuses a fetch that it queued, even with one scope open', async () => {
    const [server, dispatcher, scope] = [await live(), new undici.Agent({ connections: 2 }), stubScope()]
    const send = () => post(CLIENTS['a fetch captured earlier'], server.origin + MODEL, { dispatcher })
    const [first, , queued] = await intercept(scope, () => Promise.allSettled([send(), send(), send()]))
    expect(first.value).toBe('stub:hi')
    expect(queued.reason.cause.message).toContain('`connections` limit')
    expect(scope.refusals[0].code).toBe('unsupported')
    expect([scope.calls.length, server.connections()]).toEqual([2, 0])
  })

  test('of undici serves the only scope', async () => {
    const [server, dispatcher] = [await live(), new undici.Agent({ connections: 2 })]
    const send = (body) => post(undiciRequest, server.origin + MODEL, { dispatcher, body })
    expect(await intercept(stubScope(), () => Promise.all([...'123'].map(send)))).toEqual([
      'stub:1',
      'stub:2',
      'stub:3',
    ])
  })

  test('given to the global fetch forwards each call once', async () => {
    const [server, dispatcher] = [await live(), new undici.Agent({ connections: 2 })]
    const scopes = [forwardingScope(), forwardingScope(), forwardingScope()]
    const results = await inScopes(scopes, () => post(CLIENTS['global fetch'], server.origin + MODEL, { dispatcher }))
    expect(results.map((result) => result.value ?? result.reason)).toEqual(['live', 'live', 'live'])
    expect(scopes.map((scope) => scope.calls.length)).toEqual([1, 1, 1])
  })
})

test('an injected fetch is not handled again by the scope around it', async () => {
  const [server, around, own] = [await live(), stubScope(), forwardingScope()]
  const response = await intercept(around, () => fetchThrough(own.handle)(server.origin + MODEL))
  expect([await response.text(), own.calls.length, around.calls.length]).toEqual(['live', 1, 0])
})

test('a client behind a proxy records through it, and replays without it', async () => {
  const { key, cert: ca } = certificate()
  const server = await serve((response) => response.end('live'), { key, cert: ca })
  const tunnels = http.createServer().on('connect', (_, client) => {
    const target = net.connect(server.port, '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'))
    client
      .on('error', () => {})
      .pipe(target.on('error', () => {}))
      .pipe(client)
  })
  const proxy = await listen(tunnels)
  const captures = (url) => url.port === String(server.port)
  const send = () => {
    const dispatcher = new undici.ProxyAgent({ uri: proxy.origin, requestTls: { ca } })
    return post(undiciRequest, server.origin + MODEL, { dispatcher })
  }
  expect(await intercept({ ...stubScope(), captures }, send)).toBe('stub:hi')
  expect(proxy.connections()).toBe(0)
  expect(await intercept({ ...forwardingScope(), captures }, send)).toBe('live')
  expect(proxy.connections()).toBe(1)
})

test('forwarding checks the certificate as the client would', async () => {
  const server = await serve((response) => response.end('live'), certificate())
  await intercept(forwardingScope(), async () => {
    await expect(post(nodeHttp, server.origin + MODEL)).rejects.toMatchObject({ code: 'DEPTH_ZERO_SELF_SIGNED_CERT' })
    await expect(earlierFetch(server.origin + MODEL)).rejects.toThrow('fetch failed')
    expect(await post(nodeHttp, server.origin + MODEL, { rejectUnauthorized: false })).toBe('live')
  })
})

describe.each(['real', 'fake'])('other protocols, under %s timers', (timers) => {
  const inScope = (fn) => {
    if (timers === 'fake') vi.useFakeTimers()
    onTestFinished(() => void vi.useRealTimers())
    return intercept(stubScope(), fn)
  }
  const next = async (socket) => String((await once(socket, 'data'))[0])

  test('a server that speaks first, then upgrades to TLS', async () => {
    const { key, cert } = certificate()
    const server = await listen(
      net.createServer(async (socket) => {
        socket.write('hello')
        await once(socket, 'data')
        socket.write('go ahead')
        const secure = new tls.TLSSocket(socket, { isServer: true, key, cert }).on('error', () => {})
        secure.pipe(secure)
      }),
    )
    await inScope(async () => {
      const socket = net.connect(server.port, '127.0.0.1')
      expect(await next(socket)).toBe('hello')
      socket.write('STARTTLS')
      expect(await next(socket)).toBe('go ahead')
      const secure = tls.connect({ socket, ca: cert, host: '127.0.0.1' })
      await once(secure, 'secureConnect')
      secure.write('secret')
      expect(await next(secure)).toBe('secret')
      secure.destroy()
    })
  })

  test('a client that speaks first', async () => {
    const server = await listen(net.createServer((socket) => socket.pipe(socket)))
    await inScope(async () => {
      for (const message of ['*1\r\n$4\r\nPING\r\n', 'get key\r\n']) {
        const socket = net.connect(server.port, '127.0.0.1')
        socket.write(message)
        expect(await next(socket)).toBe(message)
        socket.destroy()
      }
    })
  })

  test('a probe of a closed port fails', async () => {
    const server = await live()
    await server.stop()
    const probe = () => once(net.connect(server.port, '127.0.0.1'), 'connect')
    await expect(inScope(probe)).rejects.toMatchObject({ code: 'ECONNREFUSED' })
  })

  test('a WebSocket, even on a captured path', async () => {
    const sockets = http.createServer().on('upgrade', ({ headers }, socket) => {
      const accept = createHash('sha1').update(`${headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`)
      const head = `Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept.digest('base64')}`
      socket.write(`HTTP/1.1 101 Switching Protocols\r\n${head}\r\n\r\n`)
      socket.once('data', () => socket.write(Buffer.from('\x81\x04pong', 'latin1')))
    })
    const server = await listen(sockets, 'ws')
    await inScope(async () => {
      const socket = new WebSocket(server.origin + MODEL)
      await once(socket, 'open')
      socket.send('ping')
      expect((await once(socket, 'message'))[0].data).toBe('pong')
    })
  })

  test.each(['http', 'https'])('HTTP/2 over %s to a path that is not captured', async (scheme) => {
    const { key, cert } = certificate()
    const reply = (_, response) => response.end('live')
    const h2 = scheme === 'http' ? http2.createServer(reply) : http2.createSecureServer({ key, cert }, reply)
    const server = await listen(h2, scheme)
    await inScope(async () => {
      const session = http2.connect(server.origin, { ca: cert })
      expect(await text(session.request({ ':path': '/app' }))).toBe('live')
      session.destroy()
    })
  })
})

test('an HTTP/2 session with a captured host is refused, and not dialled', async () => {
  const server = await listen(http2.createServer())
  const scope = { ...stubScope(), captures: () => true }
  const [error] = await intercept(scope, () => once(http2.connect(server.origin), 'error'))
  expect(error.message).toContain('requestHandler: new NodeHttpHandler()')
  expect([scope.refusals, server.connections()]).toEqual([[error], 0])
})
