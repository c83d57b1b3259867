// The Model Context Protocol, as exchanges. Over both transports, each message of the client is one request, and its
// reply holds the server's messages about it. What the server says unasked is the reply to one standing GET:
//
//   POST tools/call         ← progress, a request for sampling, the result
//   POST (sampling result)  ← nothing
//   GET                     ← "the list of tools has changed"
//
// That is Streamable HTTP. stdio.ts gives a server on stdio the same form.
// https://modelcontextprotocol.io/specification
import { asObject, asString, isObject, type Json, type JsonObject, parseJson } from '../../core/json/values.ts'
import { BodySplitter, framingOf } from '../framing/body-splitter.ts'
import type { RawEvent } from '../framing/framing.ts'

export interface McpRequest {
  method: string
  url: string
  json?: Json | undefined
}

export interface McpReply {
  status: number
  headers: Record<string, string>
  frames: Uint8Array[]
}

export interface McpExchange {
  request: McpRequest
  response: McpReply
}

export const SESSION_HEADER = 'mcp-session-id'

const isMessage = (value: Json | undefined): value is JsonObject => isObject(value) && value.jsonrpc === '2.0'

/** The JSON-RPC messages that a value is: one, a batch, or none. */
export function messagesIn(value: Json | undefined): JsonObject[] {
  if (Array.isArray(value)) return value.every(isMessage) ? value : []
  return isMessage(value) ? [value] : []
}

/** The old HTTP+SSE transport answers on another request's stream, in an order of its own. It is plain HTTP to us. */
const OLD_TRANSPORT = /[?&]session_?id=/i

export function messagesSent({ method, url, json }: McpRequest): JsonObject[] {
  const messages = method === 'POST' ? messagesIn(json) : []
  return messages.length > 0 && OLD_TRANSPORT.test(url) ? [] : messages
}

export function eventsOf({ headers, frames }: McpReply): RawEvent[] {
  const framing = framingOf(headers['content-type'], frames, false)
  return frames.flatMap((frame) => framing.read(frame))
}

/** The same for a reply that is arriving. */
export async function* eventsIn({ body, headers }: Response): AsyncGenerator<RawEvent> {
  const splitter = new BodySplitter(headers.get('content-type'), false)
  const read = (frames: Uint8Array[]) => frames.flatMap((frame) => splitter.framing.read(frame))
  for await (const chunk of body ?? []) yield* read(splitter.push(chunk))
  yield* read(splitter.end())
}

export const messagesReceived = (reply: McpReply): JsonObject[] =>
  eventsOf(reply).flatMap(({ data }) => messagesIn(parseJson(data)))

export const isRequest = (message: JsonObject): boolean => 'method' in message && 'id' in message
export const isResponse = (message: JsonObject): boolean => !('method' in message)
export const paramsOf = (message: JsonObject | undefined): JsonObject => asObject(message?.params)

/** An id as a key. The number 1 and the text "1" are two ids. */
export const keyOf = (id: Json | undefined): string => JSON.stringify(id ?? null)

/** The method of a request that is one message. Empty for anything else. */
export function methodOf(request: McpRequest): string {
  const [message, ...more] = messagesSent(request)
  return more.length === 0 ? asString(message?.method) : ''
}

/** A 202 to a request means that its response came on another stream, as on the old transport. */
export const isAnsweredElsewhere = ({ request, response }: McpExchange): boolean =>
  response.status === 202 && messagesSent(request).some(isRequest)

/** The exchanges by their URLs, for the servers that answer each message in its own reply. */
export function byServer<T extends McpExchange>(exchanges: readonly T[]): Map<string, T[]> {
  const servers = Map.groupBy(exchanges, ({ request }) => request.url)
  return new Map([...servers].filter(([, own]) => !own.some(isAnsweredElsewhere)))
}

/** The server's response to a request that is one message. */
export function responseTo({ request, response }: McpExchange): JsonObject | undefined {
  const [sent] = messagesSent(request)
  return sent && messagesReceived(response).findLast((it) => isResponse(it) && keyOf(it.id) === keyOf(sent.id))
}

/** Whether a reply answers all that was sent, so that a client which hangs up has missed nothing. */
export function isAnswered({ request, response }: McpExchange): boolean {
  const sent = messagesSent(request)
  if (!sent.some(isRequest)) return sent.length > 0 && response.status === 202
  const answered = new Set(messagesReceived(response).flatMap((it) => (isResponse(it) ? keyOf(it.id) : [])))
  return sent.filter(isRequest).every(({ id }) => answered.has(keyOf(id)))
}

export const errorResponse = (id: Json | undefined, code: number, message: string): JsonObject => ({
  jsonrpc: '2.0',
  id,
  error: { code, message },
})
