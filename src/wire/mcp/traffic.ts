// Which requests are MCP's, and which of those depend on timing or on a cache more than on the agent.
import { asObject, asString, type Json, type JsonObject, jsonEqual } from '../../core/json/values.ts'
import { oncePerObject } from '../../core/remember.ts'
import type { Sent } from '../model-traffic.ts'
import {
  byServer,
  errorResponse,
  isRequest,
  isResponse,
  keyOf,
  type McpExchange,
  type McpRequest,
  messagesReceived,
  messagesSent,
  methodOf,
  paramsOf,
  responseTo,
  SESSION_HEADER,
} from './messages.ts'
import { isStdio, START_URL } from './stdio.ts'

export const PROBE = 'server/discover'
const LISTEN = 'subscriptions/listen'

const METHOD = /^(?:ping$|(?:server|tools|resources|prompts|completion|logging|subscriptions|notifications)\/)/

/** Other protocols on JSON-RPC have `initialize` and `tasks/get` too. */
function isMcpMessage(message: JsonObject): boolean {
  const { protocolVersion, taskId } = paramsOf(message)
  return isResponse(message) || METHOD.test(asString(message.method)) || (protocolVersion ?? taskId) !== undefined
}

/** Whether a request is MCP's, as far as its URL and body show. */
export const isMcp = (request: McpRequest): boolean => isStdio(request.url) || messagesSent(request).some(isMcpMessage)

/** The same for a request that is being sent, whose body may be still to come. */
export function isSentToMcpServer(url: URL, sent: Sent | undefined): boolean {
  const headers = sent?.headers?.()
  if (!sent || !headers) return false
  const hasOwnHeader = headers.has(SESSION_HEADER) || headers.has('mcp-protocol-version')
  const accept = headers.get('accept') ?? ''
  // The search for an OAuth server sends the version too.
  if (sent.method !== 'POST') return hasOwnHeader && (sent.method === 'DELETE' || accept.includes('text/event-stream'))
  if (!accept.includes('application/json') || !accept.includes('text/event-stream')) return false
  return hasOwnHeader || !sent.body || isMcp({ method: 'POST', url: url.href, json: sent.body().json })
}

/** The URLs of the servers among these exchanges. A GET or a DELETE is known to be MCP's only by going to one. */
export const mcpUrlsIn = (exchanges: readonly McpExchange[]): Set<string> =>
  new Set(byServer(exchanges.filter(({ request }) => isMcp(request))).keys())

/** For a request to an MCP server: its reply has no end, and brings what the server says unasked. */
export const isListening = (request: McpRequest): boolean => request.method === 'GET' || methodOf(request) === LISTEN

const LOOKUP = /^(?:ping|server\/discover|(?:tools|prompts|resources|resources\/templates)\/list)$/

/** What a client may ask any number of times, or not at all. */
export const isMcpLookup = (request: McpRequest): boolean => request.url === START_URL || LOOKUP.test(methodOf(request))

/** In the versions of MCP that have no handshake, the `server/discover` that this message's client would send. */
export function probeLike(message: JsonObject | undefined): JsonObject | undefined {
  const meta = asObject(paramsOf(message)._meta)
  const names = ['protocolVersion', 'clientInfo', 'clientCapabilities'].map((it) => `io.modelcontextprotocol/${it}`)
  const _meta = Object.fromEntries(names.flatMap((name) => (name in meta ? [[name, meta[name]]] : [])))
  return Object.keys(_meta).length > 0 ? { jsonrpc: '2.0', id: 'probe', method: PROBE, params: { _meta } } : undefined
}

/** A message that sets a session up, without which a server would treat the later ones differently. */
export const isSetup = (request: McpRequest): boolean =>
  /^(?:initialize|notifications\/initialized|logging\/setLevel|resources\/(?:un)?subscribe)$/.test(methodOf(request))

/** The id of the server's request that this one answers, if it is a response. */
export function answeredId(request: McpRequest): string | undefined {
  const [message] = messagesSent(request)
  return message && isResponse(message) ? keyOf(message.id) : undefined
}

/** The ids of the requests that the server made in an exchange's reply. */
const askedIds = oncePerObject(
  ({ response }: McpExchange) =>
    new Set(messagesReceived(response).flatMap((it) => (isRequest(it) ? keyOf(it.id) : []))),
)

/**
 * The exchanges other than lookups that another run of the same agent may not make: a standing GET, the DELETE of a
 * session, a read that the client may have cached, and a response that races with the client's closing.
 */
export function dispensableIn<T extends McpExchange>(
  exchanges: readonly T[],
  hadBegunByEnd: (other: T, exchange: T) => boolean,
): T[] {
  const urls = mcpUrlsIn(exchanges)
  const all = exchanges.filter(({ request }) => urls.has(request.url))
  const isCall = ({ request }: T) =>
    !isMcpLookup(request) && !isListening(request) && messagesSent(request).some(isRequest)
  const lifetimes = new Map<string, Json | undefined>()
  return all.filter((exchange, i) => {
    const { request } = exchange
    if (request.method !== 'POST') return true
    const [message] = messagesSent(request)
    if (message?.method === 'resources/read') {
      const key = `${request.url} ${asString(paramsOf(message).uri)}`
      const mayBeCached = Number(lifetimes.get(key)) > 0
      lifetimes.set(key, asObject(responseTo(exchange)?.result).ttlMs)
      return mayBeCached
    }
    if (!message || !isResponse(message)) return false
    // The response to a ping, or one that no call was waiting for, is in a race with the client's closing.
    const asker = all.findLast(
      (it, j) => j < i && it.request.url === request.url && askedIds(it).has(keyOf(message.id)),
    )
    // A call that began after the server asked is not waiting for the answer: another run may make that call first.
    const mayHaveAsked = (it: T) => !asker || isListening(asker.request) || hadBegunByEnd(it, asker)
    const isAwaited = (it: T, j: number) => j < i && isCall(it) && mayHaveAsked(it) && hadBegunByEnd(exchange, it)
    return jsonEqual(message.result, {}) || !all.some(isAwaited)
  })
}

/**
 * The reply to a request that only timing has kept out of the recording. `recorded` holds the requests to its server.
 * `undefined` for one that says something about the agent.
 */
export function unrecordedReply(request: McpRequest, recorded: readonly McpRequest[]): Response | undefined {
  if (!recorded.some(isMcp)) return undefined
  // This is how a server says that it has no standing stream, and that sessions are not the client's to end.
  if (request.method === 'GET' || request.method === 'DELETE') return new Response(null, { status: 405 })
  const [method, id, answered] = [methodOf(request), messagesSent(request)[0]?.id, answeredId(request)]
  if (method === 'ping') return Response.json({ jsonrpc: '2.0', id, result: {} })
  if (method === PROBE && !recorded.some((it) => methodOf(it) === PROBE)) {
    return Response.json(errorResponse(id, -32601, 'Method not found'))
  }
  const wasLeftUnanswered = answered !== undefined && !recorded.some((it) => answeredId(it) === answered)
  return wasLeftUnanswered ? new Response(null, { status: 202 }) : undefined
}
