import { createHash } from 'node:crypto'
import { once } from 'node:events'
import http from 'node:http'
import http2 from 'node:http2'
import net from 'node:net'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import tls from 'node:tls'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { intercept } from '../../../src/transport/intercept.ts'
import { certificate, listen, live, MODEL } from '../servers.ts'
import { stubScope } from '../stub-scope.ts'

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

  test("the app's own WebSocket", async () => {
    const sockets = http.createServer().on('upgrade', ({ headers }, socket) => {
      const accept = createHash('sha1').update(`${headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`)
      const head = `Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept.digest('base64')}`
      socket.write(`HTTP/1.1 101 Switching Protocols\r\n${head}\r\n\r\n`)
      socket.once('data', () => socket.write(Buffer.from('\x81\x04pong', 'latin1')))
    })
    const server = await listen(sockets, 'ws')
    await inScope(async () => {
      const socket = new WebSocket(`${server.origin}/chat`)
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
