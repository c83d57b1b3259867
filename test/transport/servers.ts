import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import http from 'node:http'
import https from 'node:https'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { tempDir } from '../support/temp-dir.ts'

/** A path that is captured on loopback. */
export const MODEL = '/v1/chat/completions'

/** Listens on loopback until `stop` is called or the test ends. */
export async function listen(server, scheme = 'http') {
  const sockets = new Set()
  server.on('connection', (socket) => sockets.add(socket))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const stop = async () => {
    for (const socket of sockets) socket.destroy()
    if (server.listening) await new Promise((resolve) => server.close(resolve))
  }
  onTestFinished(stop)
  const { port } = server.address()
  return { port, origin: `${scheme}://127.0.0.1:${port}`, stop, connections: () => sockets.size }
}

/** An HTTP server that calls `reply(response, request)`, and lists the requests that reached it. */
export async function serve(reply, tlsOptions?) {
  const requests = []
  const listener = async (message, response) => {
    const request = { method: message.method, url: message.url, headers: message.headers, body: await buffer(message) }
    requests.push(request)
    await reply(response, request)
  }
  const server = tlsOptions ? https.createServer(tlsOptions, listener) : http.createServer(listener)
  return { ...(await listen(server, tlsOptions ? 'https' : 'http')), requests }
}

/** A new self-signed certificate for 127.0.0.1, or for names such as `DNS:a.test,DNS:b.test`. */
export function certificate(names = 'IP:127.0.0.1') {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(tempDir(), name))
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=respool-test'
  const rest = ['-addext', `subjectAltName=${names}`, '-keyout', key, '-out', cert]
  execFileSync('openssl', [...request.split(' '), ...rest], { stdio: 'pipe' })
  return { key: readFileSync(key, 'utf8'), cert: readFileSync(cert, 'utf8') }
}

/** A server that answers every request with `live`. */
export const live = () => serve((response) => response.end('live'))
