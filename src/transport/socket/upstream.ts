// Sends a call to the real server over a socket of our own, opened the way the client meant to open its socket.
import { on, once } from 'node:events'
import http from 'node:http'
import net from 'node:net'
import tls from 'node:tls'
import type { Call } from '../../engine/call.ts'
import { hasBody, responseOf } from '../../engine/response-body.ts'
import { decodedBody } from '../http/decode.ts'
import { addressOf, headersOf, headersWithout } from '../http/message.ts'
import { unintercepted } from '../private-api/msw-sockets.ts'
import { runAsUpstream } from '../scope.ts'

/** How to reach a server. For HTTPS behind a proxy, `underlying` is the connection to the proxy, with its `tunnel`. */
export interface ConnectionSettings {
  secure: boolean
  /** As given to `net.connect` or `tls.connect`: the address, and any certificate authority or client certificate. */
  options: tls.ConnectionOptions
  /** The CONNECT request that asks the proxy at the other end for a tunnel. */
  tunnel?: { authority: string; headers: Headers }
  /** The connection that this TLS connection is layered over. */
  underlying?: ConnectionSettings | undefined
}

const PER_CONNECTION = ['connection', 'keep-alive', 'transfer-encoding', 'expect']

/** Fails as `fetch` does. Without `settings`, it connects straight to the URL's host with Node's defaults. */
export function socketUpstream(
  call: Call,
  settings: ConnectionSettings | undefined,
  signal: AbortSignal,
): Promise<Response> {
  return runAsUpstream(async () => {
    try {
      const way = settings ?? directConnection(call.url)
      if (call.channel) return await call.channel.forward(call, () => openConnection(way, signal), signal)
      return toResponse(await send(call, way, signal), call, signal)
    } catch (cause) {
      throw signal.aborted ? signal.reason : new TypeError('fetch failed', { cause })
    }
  })
}

function directConnection(url: URL): ConnectionSettings {
  const { host, port } = addressOf(url)
  return { secure: url.protocol === 'https:', options: { host, port, ...(!net.isIP(host) && { servername: host }) } }
}

async function send(call: Call, settings: ConnectionSettings, signal: AbortSignal): Promise<http.IncomingMessage> {
  const { method, url, body } = call
  const headers = headersWithout(call.headers(), (name) => PER_CONNECTION.includes(name))
  if (!headers.has('host')) headers.set('host', url.host)
  if (body) headers.set('content-length', String(Buffer.byteLength(body)))
  const path = isForwardProxy(settings, url) ? url.href : url.pathname + url.search
  const request = requestOn(await openConnection(settings, signal), {
    method,
    path,
    headers: Object.fromEntries(headers),
    signal,
  })
  const [response] = await once(request.end(body), 'response')
  return response
}

function requestOn(socket: net.Socket, options: http.RequestOptions): http.ClientRequest {
  // An error that comes after the response also reaches whoever reads the body.
  return http.request({ ...options, createConnection: () => socket }).on('error', () => {})
}

/** A client that connects to one place and names another has asked a proxy to forward the request. */
function isForwardProxy({ options, tunnel, underlying }: ConnectionSettings, url: URL): boolean {
  if (tunnel || underlying || options.path) return false
  const { host, port } = addressOf(url)
  return (options.host || 'localhost').toLowerCase() !== host || Number(options.port) !== port
}

/** The socket may still be connecting. */
export async function openConnection(settings: ConnectionSettings, signal: AbortSignal): Promise<net.Socket> {
  const underlyingSocket = settings.underlying && (await openConnection(settings.underlying, signal))
  // The session that the client cached came from a mocked handshake.
  const options = { ...settings.options, socket: underlyingSocket, session: undefined, signal: undefined }
  const socket = unintercepted(() =>
    settings.secure
      ? tls.connect({ ...options, ALPNProtocols: ['http/1.1'] })
      : net.connect(options as net.NetConnectOpts),
  )
  if (!settings.tunnel) return socket
  const { authority, headers } = settings.tunnel
  const request = requestOn(socket, {
    method: 'CONNECT',
    path: authority,
    headers: Object.fromEntries(headers),
    signal,
  })
  const [{ statusCode }, , head] = await once(request.end(), 'connect')
  socket.unshift(head)
  if (statusCode === 200) return socket
  socket.destroy()
  throw Object.assign(new Error(`The proxy answered ${statusCode} to CONNECT ${authority}.`), { code: 'ECONNREFUSED' })
}

export function toResponse(message: http.IncomingMessage, call: Call, signal: AbortSignal): Response {
  const headers = headersOf(message)
  const init = { status: message.statusCode ?? 0, statusText: message.statusMessage ?? '', headers }
  if (hasBody(call.method, init.status)) {
    return responseOf(decodedBody(received(message), headers.get('content-encoding'), signal), init)
  }
  message.resume()
  return responseOf(null, init)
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
