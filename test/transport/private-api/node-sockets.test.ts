import { once } from 'node:events'
import http from 'node:http'
import http2 from 'node:http2'
import net from 'node:net'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import * as undici from 'undici'
import { expect, onTestFinished, test } from 'vitest'
import { intercept } from '../../../src/transport/intercept.ts'
import { unintercepted } from '../../../src/transport/private-api/msw-sockets.ts'
import { replaceSocket } from '../../../src/transport/private-api/node-sockets.ts'
import { CLIENTS, nodeHttp, post, undiciRequest } from '../clients.ts'
import { certificate, listen, live, MODEL, serve } from '../servers.ts'
import { forwardingScope, stubScope } from '../stub-scope.ts'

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

test('a replaced socket no longer hears its old server', async () => {
  const old = await listen(net.createServer())
  const next = await listen(net.createServer((socket) => socket.pipe(socket)))
  const socket = unintercepted(() => net.connect(old.port, '127.0.0.1')).resume()
  onTestFinished(() => void socket.destroy())
  await once(socket, 'connect')
  await expect.poll(old.connections).toBe(1)
  replaceSocket(socket, new URL(next.origin))
  await old.stop()
  socket.write('echo')
  expect(String(await Promise.race([once(socket, 'data'), once(socket, 'end')]))).toBe('echo')
})
