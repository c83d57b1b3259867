import { on, once } from 'node:events'
import http from 'node:http'
import net from 'node:net'
import tls from 'node:tls'
import type { Call } from '../../engine/call.ts'
import { unintercepted } from '../private-api/msw-bridge.ts'
import { shared } from '../scope.ts'
import { addressOf, type Route } from './connection.ts'
import { decodedBody } from './decode.ts'

const PER_CONNECTION = ['connection', 'keep-alive', 'transfer-encoding', 'expect']
const BODILESS = new Set([204, 205, 304])

/** Sends a call over a real connection, made with the client's own options. Fails as `fetch` does. */
export function socketUpstream(call: Call, route: Route | undefined, signal: AbortSignal): Promise<Response> {
  return shared.sender.run('upstream', async () => {
    try {
      return toResponse(await send(call, route ?? directRoute(call.url), signal), call, signal)
    } catch (cause) {
      throw signal.aborted ? signal.reason : new TypeError('fetch failed', { cause })
    }
  })
}

function directRoute(url: URL): Route {
  const { host, port } = addressOf(url)
  return { secure: url.protocol === 'https:', options: { host, port, ...(!net.isIP(host) && { servername: host }) } }
}

async function send(call: Call, route: Route, signal: AbortSignal): Promise<http.IncomingMessage> {
  const { method, url, body } = call
  const headers = call.headers()
  for (const name of PER_CONNECTION) headers.delete(name)
  if (!headers.has('host')) headers.set('host', url.host)
  if (body) headers.set('content-length', String(Buffer.byteLength(body)))
  const path = isForwardProxy(route, url) ? url.href : url.pathname + url.search
  const request = requestOn(await open(route, signal), { method, path, headers: Object.fromEntries(headers), signal })
  const [response] = await once(request.end(body), 'response')
  return response
}

function requestOn(socket: net.Socket, options: http.RequestOptions): http.ClientRequest {
  // An error that comes after the response also reaches whoever reads the body.
  return http.request({ ...options, createConnection: () => socket }).on('error', () => {})
}

/** A client that connects to one place and names another has asked a proxy to forward the request. */
function isForwardProxy({ options, tunnel, carrier }: Route, url: URL): boolean {
  if (tunnel || carrier || options.path) return false
  const { host, port } = addressOf(url)
  return (options.host || 'localhost').toLowerCase() !== host || Number(options.port) !== port
}

async function open(route: Route, signal: AbortSignal): Promise<net.Socket> {
  const carrier = route.carrier && (await open(route.carrier, signal))
  // The session that the client cached came from a mocked handshake.
  const options = { ...route.options, socket: carrier, session: undefined, signal: undefined }
  const socket = unintercepted(() =>
    route.secure
      ? tls.connect({ ...options, ALPNProtocols: ['http/1.1'] })
      : net.connect(options as net.NetConnectOpts),
  )
  if (!route.tunnel) return socket
  const { authority, headers } = route.tunnel
  const request = requestOn(socket, {
    method: 'CONNECT',
    path: authority,
    headers: Object.fromEntries(headers),
    signal,
  })
  const [{ statusCode }] = await once(request.end(), 'connect')
  if (statusCode === 200) return socket
  socket.destroy()
  throw Object.assign(new Error(`The proxy answered ${statusCode} to CONNECT ${authority}.`), { code: 'ECONNREFUSED' })
}

function toResponse(message: http.IncomingMessage, call: Call, signal: AbortSignal): Response {
  const headers = new Headers()
  for (const [name, values = []] of Object.entries(message.headersDistinct)) {
    for (const value of values) headers.append(name, value)
  }
  const init = { status: message.statusCode ?? 0, statusText: message.statusMessage ?? '', headers }
  if (call.method !== 'HEAD' && !BODILESS.has(init.status)) {
    return new Response(decodedBody(received(message), headers.get('content-encoding'), signal), init)
  }
  message.resume()
  return new Response(null, init)
}

/** A message's own iterator drops what it has buffered when the connection breaks. This one gives that first. */
function received(message: http.IncomingMessage): AsyncIterable<Uint8Array> {
  const chunks = on(message, 'data', { close: ['end'], highWaterMark: 64 })
  return (async function* () {
    try {
      for await (const [chunk] of chunks) yield chunk
    } finally {
      message.destroy()
    }
  })()
}
