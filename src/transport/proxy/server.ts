import { once } from 'node:events'
import type { IncomingMessage, Server, ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Duplex } from 'node:stream'
import { messageOf, RespoolError } from '../../core/errors.ts'
import type { Upstream } from '../../engine/call.ts'
import { isLoopback } from '../../engine/match/route.ts'
import type { Hop } from '../fetch/fetch-request.ts'
import { locationOf, MAX_REDIRECTS, nextHop, redirectTarget } from '../fetch/redirect.ts'
import type { Scope } from '../scope.ts'
import { whyTurnedAway } from './guard.ts'
import { bodyOf, breakOff, headersOf, send, sendError } from './messages.ts'
import type { RecordedUrls } from './recorded-urls.ts'
import type { Arrival, Routes } from './routes.ts'

// An `import` would also run the module's lazy getters, which load all of undici.
const { createServer } = process.getBuiltinModule('node:http')

export interface ProxySettings {
  scope: Scope
  routes: Routes
  /** Given on replay, when nothing is forwarded. */
  recorded: RecordedUrls | undefined
  /** For `HTTPS_PROXY`. */
  env: NodeJS.ProcessEnv
  /** A free one by default. */
  port?: number | undefined
  /** Told of trouble that the client sees only as a broken connection. */
  warn?: ((message: string) => void) | undefined
}

export interface ProxyServer {
  /** The origin, such as `http://127.0.0.1:49152`. */
  url: string
  /** Also breaks the connections that are still open. */
  close(): Promise<void>
}

type Context = ProxySettings & { port: number; url: string }

/** A loopback server that gives every request to a scope, under the URL that it would have had without the proxy. */
export async function startProxy(settings: ProxySettings): Promise<ProxyServer> {
  // A model may think for longer than any time-out, and closing an idle connection races with its next request.
  const server = createServer({ requestTimeout: 0, headersTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: 1 << 20 })
  const port = await listen(server, settings.port ?? 0)
  const context = { ...settings, port, url: `http://127.0.0.1:${port}` }
  server.on('request', (incoming, outgoing) => void answer(incoming, outgoing, context))
  server.on('connect', (_, socket) => hangUp(socket, '405 Method Not Allowed'))
  server.on('clientError', (error: NodeJS.ErrnoException, socket) => {
    if (error.code === 'HPE_PAUSED_H2_UPGRADE') {
      const message = 'A client spoke HTTP/2 to the proxy, which speaks HTTP/1.1. Switch that client to HTTP/1.1.'
      settings.scope.refused?.(new RespoolError('unsupported', message))
    }
    hangUp(socket, '400 Bad Request')
  })
  return {
    url: context.url,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve())
        server.closeAllConnections()
      }),
  }
}

async function listen(server: Server, port: number): Promise<number> {
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening')
    return (server.address() as AddressInfo).port
  } catch (cause) {
    const advice = 'Choose another --port, or leave it out to get a free one.'
    throw new RespoolError('usage', `Cannot listen on port ${port}: ${messageOf(cause)}. ${advice}`, { cause })
  }
}

function hangUp(socket: Duplex, status: string): void {
  socket.on('error', () => {}).end(`HTTP/1.1 ${status}\r\nconnection: close\r\n\r\n`, () => socket.destroy())
}

async function answer(incoming: IncomingMessage, outgoing: ServerResponse, context: Context): Promise<void> {
  const turnedAway = whyTurnedAway(incoming, context.port)
  if (turnedAway) return sendError(outgoing, ...turnedAway)

  const gone = new AbortController()
  outgoing.once('close', () => outgoing.writableEnded || gone.abort())
  try {
    const { pathname: path, search: query } = new URL(context.url + incoming.url)
    const arrival = { method: incoming.method ?? 'GET', path, query, headers: headersOf(incoming) }
    const body = await bodyOf(incoming)
    const url = urlFor(arrival, context)
    const { method, headers } = arrival
    const hop: Hop = {
      method,
      url,
      input: url,
      init: undefined,
      redirect: 'follow',
      headers: () => new Headers(headers),
      body,
      signal: gone.signal,
    }
    const response = await follow(hop, context)
    if (response instanceof Response) await send(response, outgoing, gone.signal)
    else sendError(outgoing, 502, response)
  } catch (error) {
    if (error instanceof RespoolError) context.scope.refused?.(error)
    if (error instanceof RespoolError && !outgoing.headersSent) sendError(outgoing, 400, error.message)
    else breakOff(outgoing)
    gone.abort()
  }
}

function urlFor(arrival: Arrival, { routes, recorded, url: origin, port }: Context): URL {
  // On loopback, the URL stands for whichever host was recorded.
  if (recorded) return new URL(origin + recorded.pathFor(arrival.method, routes.endpoint(arrival)) + arrival.query)
  const url = routes.destination(arrival)
  if (!isLoopback(url.hostname) || Number(url.port) !== port) return url
  throw new RespoolError('usage', 'The upstream is the proxy itself. Give the real one with --upstream <url>.')
}

/**
 * A client that saw a redirect would leave the proxy with its key, even on replay. So redirects are followed here,
 * and only within the upstream's origin. Gives the last response, or why there is none.
 */
async function follow(first: Hop, context: Context): Promise<Response | string> {
  for (let hop = first, redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await context.scope.handle(hop, upstreamFor(hop, context))
    const location = locationOf(response)
    if (location === null) return response
    // Read to the end, since cancelling would be recorded as an abort.
    await response.arrayBuffer().catch(() => {})
    const target = redirectTarget(location, hop.url)
    if (!target || !(target.origin === hop.url.origin || context.recorded?.has(target))) {
      return `the upstream redirected to ${target?.origin ?? 'an invalid URL'}, where nothing is forwarded. If you trust it, record with that as --upstream.`
    }
    hop = nextHop(hop, response.status, target)
  }
  return `the upstream redirected more than ${MAX_REDIRECTS} times.`
}

function upstreamFor(hop: Hop, { env, warn }: Context): Upstream {
  return async (signal) => {
    const { sendUpstream } = await import('./upstream.ts')
    return sendUpstream(hop, env, signal).catch((error: Error) => {
      const cause = error.cause as NodeJS.ErrnoException | undefined
      if (!signal.aborted) warn?.(`No reply from ${hop.url.origin}: ${cause?.message || cause?.code || error.message}`)
      throw error
    })
  }
}
