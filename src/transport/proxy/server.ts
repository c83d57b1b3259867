import { once } from 'node:events'
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Duplex } from 'node:stream'
import { messageOf, RespoolError } from '../../core/errors.ts'
import { LIMITS, mebibytes } from '../../core/limits.ts'
import { type Call, type Upstream, withHeaders } from '../../engine/call.ts'
import { isLoopback } from '../../engine/match/route.ts'
import type { Session } from '../../engine/session.ts'
import { isSigned } from '../../wire/vendors.ts'
import type { Upgrade } from '../channel/bridge.ts'
import { LINK_PATH } from '../channel/mcp/link.ts'
import { serveUpgrades } from '../channel/upgrades.ts'
import { headersWithout, lazyHeaders } from '../http/message.ts'
import { followRedirects, MAX_REDIRECTS, redirectTarget } from '../http/redirect.ts'
import { refuse, type Scope } from '../scope.ts'
import type { HttpsProxy } from './https/https-proxy.ts'
import {
  answering,
  errorResponse,
  forwardedHeaders,
  hangUp,
  readCall,
  sendError,
  sendResponse,
  whyRejected,
  whyUnserved,
} from './messages.ts'
import type { RecordedUrls } from './recorded-urls.ts'
import type { ProxyRequest, Routes } from './routes.ts'

export interface ProxySettings {
  scope: Scope
  /** The cassette behind the scope, which takes the bridges to MCP servers. */
  session?(): Session | undefined
  routes: Routes
  https: HttpsProxy
  /** Given when calls are replayed. */
  recorded: RecordedUrls | undefined
  /** With that, whether a call is answered under the URL that a replay gives it. Any other is routed as for a recording. */
  isReplayed?(call: Call): boolean
  /** For `HTTPS_PROXY`. */
  env: NodeJS.ProcessEnv
  /** A free one by default. */
  port?: number | undefined
  /** Told of a URL whose query is sent but not recorded, since a reply may repeat a credential in it. */
  sendsUnrecorded?(url: URL): void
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
  const server = patientServer()
  const port = await listen(server, settings.port ?? 0)
  serveProxy(server, settings, port)
  const upgraded: Duplex[] = []
  server.on('upgrade', (_, socket) => upgraded.push(socket))
  return {
    url: `http://127.0.0.1:${port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve())
        server.closeAllConnections()
        for (const socket of upgraded) socket.destroy()
        settings.https.close()
      }),
  }
}

/** A model may think for longer than any time-out, and closing an idle connection races with its next request. */
export const patientServer = (): Server =>
  createServer({ requestTimeout: 0, headersTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: LIMITS.headBytes })

/** Makes `server` the proxy for the connections that come to `port`. */
export function serveProxy(server: Server, settings: ProxySettings, port: number): Server {
  const context = { ...settings, port, url: `http://127.0.0.1:${port}` }
  server.on('request', (incoming, outgoing) => void answer(incoming, outgoing, context))
  serveUpgrades(server, (incoming) => acceptSocket(incoming, context))
  settings.https.attachTo(server, { warn: settings.warn, refused: (message) => refuse([settings.scope], message) })
  server.on('clientError', (error: NodeJS.ErrnoException, socket) => {
    if (error.code === 'HPE_PAUSED_H2_UPGRADE') {
      const message = 'A client spoke HTTP/2 to the proxy, which speaks HTTP/1.1. Switch that client to HTTP/1.1.'
      refuse([settings.scope], message)
    }
    if (error.code !== 'HPE_HEADER_OVERFLOW') return hangUp(socket, '400 Bad Request')
    refuse(
      [settings.scope],
      `A client sent the proxy a request whose head is over the limit of ${mebibytes(LIMITS.headBytes)}.`,
    )
    hangUp(socket, '431 Request Header Fields Too Large')
  })
  return server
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

async function answer(incoming: IncomingMessage, outgoing: ServerResponse, context: Context): Promise<void> {
  const intercepted = context.https.originOf(incoming.socket)
  const rejection = intercepted ? whyUnserved(incoming) : whyRejected(incoming, context.port)
  if (rejection) return sendError(outgoing, ...rejection)
  if (!intercepted && incoming.url === LINK_PATH)
    return takeBridge(context.session?.(), incoming, outgoing, context.env)

  const refused = (error: RespoolError) => context.scope.refused?.(error)
  await answering(outgoing, refused, async (gone) => {
    const asked = new URL((intercepted ?? context.url) + incoming.url)
    const headers = forwardedHeaders(incoming, { isIntercepted: intercepted !== undefined })
    const call = await readCall(incoming, asked, headers, gone)
    const request = { method: call.method, path: asked.pathname, query: asked.search, headers }
    const response = await (intercepted ? handleIntercepted : handleAtBaseUrl)(call, request, context)
    if (response instanceof Response) await sendResponse(response, outgoing, gone)
    else sendError(outgoing, 502, response)
  })
}

/** Each call of a socket is routed as a request of its own. */
function acceptSocket(incoming: IncomingMessage, context: Context): Omit<Upgrade, 'socket'> | number {
  const intercepted = context.https.originOf(incoming.socket)
  // Google's SDK starts the path with two slashes.
  const checked = { url: incoming.url?.replace(/^\/\/(?=ws\/)/, '/'), headers: incoming.headers }
  const rejection = intercepted ? whyUnserved(checked) : whyRejected(checked, context.port)
  if (rejection) return rejection[0]
  const url = new URL((intercepted ?? context.url) + incoming.url)
  const headers = forwardedHeaders(incoming, { isIntercepted: intercepted !== undefined })
  return {
    url,
    headers,
    refused: (error) => context.scope.refused?.(error),
    async answer(call) {
      const request = { method: call.method, path: url.pathname, query: url.search, headers }
      const response = await (intercepted ? handleIntercepted : handleAtBaseUrl)(call, request, context)
      return response instanceof Response ? response : errorResponse(502, response)
    },
  }
}

/** Answers the process that an MCP client has started in its server's place. */
export async function takeBridge(
  session: Session | undefined,
  incoming: IncomingMessage,
  outgoing: ServerResponse,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  if (!session) return sendError(outgoing, 400, 'there is no cassette for this MCP server.')
  const { acceptBridge } = await import('../channel/mcp/connection.ts')
  return acceptBridge(session, incoming, outgoing, env)
}

/** Gives the response, or why there is none. */
function handleAtBaseUrl(call: Call, request: ProxyRequest, context: Context): Promise<Response | string> {
  const { routes, recorded } = context
  const replayed = recorded && {
    ...call,
    url: replayedUrl(recorded, { ...request, path: routes.endpoint(request) }, context),
  }
  const route = () => notOurs(routes.destination(request), context)
  if (replayed && context.isReplayed?.(replayed)) return handleWithRedirects(replayed, route, context)
  const destination = route()
  // A query on the upstream, such as Azure's `?api-version=`, is sent and not recorded, since the program never asks for it.
  const url = Object.assign(new URL(destination), { search: request.query })
  if (url.search !== destination.search) context.sendsUnrecorded?.(destination)
  return handleWithRedirects({ ...call, url }, () => destination, context)
}

/**
 * The cassette holds the URL that the program asked for, even under `--upstream`, so that a replay knows the host.
 * The program follows a redirect itself, as long as that brings it back here.
 */
async function handleIntercepted(call: Call, request: ProxyRequest, context: Context): Promise<Response | string> {
  const { scope, routes, recorded } = context
  const destination = notOurs(routes.destinationOfIntercepted(request, call.url), context)
  if (call.url.search !== destination.search) context.sendsUnrecorded?.(destination)
  const keepsHost = destination.origin === call.url.origin || isSigned(request.headers)
  const headers = lazyHeaders(headersWithout(request.headers, (name) => name === 'host' && !keepsHost))
  const replayed = recorded?.isBehindGateway(call.method, call.url) && {
    ...call,
    url: replayedUrl(recorded, request, context),
  }
  const handled = replayed && context.isReplayed?.(replayed) ? replayed : call

  const response = await scope.handle(
    { ...handled, headers },
    upstreamFor({ ...call, headers }, () => destination, context),
  )
  const target = redirectTarget(response, call.url)
  if (!target || (target.protocol === 'https:' && routes.hosts.has(target))) return response
  await response.arrayBuffer().catch(() => {})
  return `${call.url.host} redirected to ${target.origin}, which is not intercepted. If you trust it, name it with --host.`
}

/** A loopback host matches whichever host was recorded, so a replay keeps the proxy's own origin. */
function replayedUrl(recorded: RecordedUrls, { method, path, query }: ProxyRequest, { url: origin }: Context): URL {
  return new URL(origin + recorded.pathFor(method, path) + query)
}

function notOurs(url: URL, { port }: Context): URL {
  if (!isLoopback(url.hostname) || Number(url.port) !== port) return url
  throw new RespoolError('usage', 'The upstream is the proxy itself. Give the real one with --upstream <url>.')
}

/**
 * A client that saw a redirect would leave the proxy with its key, even on replay. So redirects are followed here,
 * and only within the upstream's origin. Gives the last response, or why there is none.
 */
async function handleWithRedirects(first: Call, destination: () => URL, context: Context): Promise<Response | string> {
  const last = await followRedirects(
    first,
    (call) => context.scope.handle(call, upstreamFor(call, call === first ? destination : () => call.url, context)),
    (target, from) => target.origin === from.origin || context.recorded?.has(target) === true,
  )
  if (!last.stopped) return last.response
  if (last.stopped === 'too-many') return `the upstream redirected more than ${MAX_REDIRECTS} times.`
  const target = last.stopped === 'not-allowed' ? last.target.origin : 'an invalid URL'
  return `the upstream redirected to ${target}, where nothing is forwarded. If you trust it, record with that as --upstream.`
}

/** `destination` is asked only if the call is sent, since one that is replayed need not have any. */
function upstreamFor(given: Call, destination: () => URL, { env, warn }: Context): Upstream {
  return async (signal, headers) => {
    const call = withHeaders({ ...given, url: destination() }, headers)
    const { sendUpstream } = await import('./upstream.ts')
    return sendUpstream(call, env, signal).catch((error: Error) => {
      const cause = error.cause as NodeJS.ErrnoException | undefined
      if (!signal.aborted) warn?.(`No reply from ${call.url.origin}: ${cause?.message || cause?.code || error.message}`)
      throw error
    })
  }
}
