// MCP traffic for people: a request as the call of a tool, and a server's list as the definitions of tools.
import { hash } from 'node:crypto'
import { asArray, asObject, asString, isObject, type Json, type JsonObject } from '../../core/json/values.ts'
import { excerpt } from '../../core/text/printable.ts'
import type { ToolSpec } from '../model/request.ts'
import {
  eventsOf,
  isRequest,
  type McpExchange,
  type McpReply,
  type McpRequest,
  messagesSent,
  methodOf,
  paramsOf,
  responseTo,
} from './messages.ts'
import { exitInWords, isStdio, outputOf, START_URL } from './stdio.ts'
import { answeredId, isListening, isMcp, isMcpLookup, isSetup } from './traffic.ts'

/** What a request asks for. */
export interface Asked {
  /** The tool. For any other request, its method, such as `resources/read`. */
  name: string
  args: Json
  isTool: boolean
}

export type McpOutcome = { ok: true; output: Json } | { ok: false; error: string }

/** A server's name on stdio, without the number that tells it from a namesake. Otherwise its URL, without a local port. */
export function serverOf(url: string): string {
  if (isStdio(url)) return url.replace(/^stdio:\/*|\/.*/g, '')
  return url.replace(/^\w+:\/\/|\?.*/gs, '').replace(/^(localhost|127(?:\.\d+){3}|\[::1\]):\d+/, '$1')
}

/** `undefined` unless the request is one MCP message with a method. */
export function askedIn(request: McpRequest): Asked | undefined {
  const method = methodOf(request)
  if (!method || !isMcp(request)) return undefined
  const { _meta, requestState, ...params } = paramsOf(messagesSent(request)[0])
  if (method !== 'tools/call') return { name: method, args: params, isTool: false }
  return { name: asString(params.name), args: params.arguments ?? {}, isTool: true }
}

/** Whether a request is the agent's own work, and not a list, a ping, a handshake or a subscription. */
export const isMcpCall = (request: McpRequest): boolean =>
  askedIn(request) !== undefined &&
  messagesSent(request).some(isRequest) &&
  !(isMcpLookup(request) || isSetup(request) || isListening(request))

/** An MCP request in a few words, which can follow "sent": `the call of read_file to the MCP server files`. */
export function mcpInWords(request: McpRequest): string {
  if (request.url === START_URL) return `the start of an MCP server (${excerpt(commandIn(request), 120)})`
  const [asked, id] = [askedIn(request), answeredId(request)]
  const other = id === undefined ? 'a message' : `the response to request ${excerpt(id)}`
  const what = asked ? `${asked.isTool ? 'the call of ' : 'the message '}${excerpt(asked.name)}` : other
  return `${what} to the MCP server ${excerpt(serverOf(request.url))}`
}

export function commandIn({ json }: McpRequest): string {
  const { command, args } = asObject(json)
  return [command, ...asArray(args)].map(asString).join(' ')
}

export function mcpOutcomeOf(exchange: McpExchange): McpOutcome {
  const response = responseTo(exchange)
  if (!response) return { ok: false, error: exitIn(exchange.response) ?? 'No result came.' }
  if (response.error) return { ok: false, error: asString(asObject(response.error).message) }
  const { _meta, requestState, resultType, ttlMs, cacheScope, isError, ...result } = asObject(response.result)
  const output = result.structuredContent ?? (Array.isArray(result.content) ? contentOf(result.content) : result)
  if (!isError) return { ok: true, output: withoutMedia(output) }
  return { ok: false, error: typeof output === 'string' ? output : JSON.stringify(output) }
}

/** How the server's process ended, if it did so during this reply. */
export function exitIn(reply: McpReply): string | undefined {
  const output = eventsOf(reply).map(outputOf).at(-1)
  return output && 'exit' in output ? exitInWords(output.exit) : undefined
}

function contentOf(blocks: Json[]): Json {
  const parts = blocks.map(asObject)
  return parts.every(({ type }) => type === 'text') ? parts.map(({ text }) => asString(text)).join('\n') : blocks
}

/** Images, audio and binary resources are given by their hashes. */
function withoutMedia(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutMedia)
  if (!isObject(value)) return value
  const isMedia = (key: string) => (key === 'blob' ? 'uri' in value : key === 'data' && 'mimeType' in value)
  const members = Object.entries(value).map(([key, member = null]) => [
    key,
    isMedia(key) ? `<sha256 ${hash('sha256', asString(member)).slice(0, 16)}>` : withoutMedia(member),
  ])
  return Object.fromEntries(members)
}

/** A tool as its server defines it. */
export interface McpTool extends ToolSpec {
  /** The rest of its definition, such as `annotations` and `outputSchema`. */
  more: JsonObject
}

/** `undefined` unless the exchange is a list of tools, or a page of one. */
export function toolsListedIn(exchange: McpExchange): McpTool[] | undefined {
  const tools = methodOf(exchange.request) === 'tools/list' && asObject(responseTo(exchange)?.result).tools
  if (!Array.isArray(tools)) return undefined
  return tools.map(asObject).map(({ name, description, inputSchema = null, ...more }) => ({
    name: asString(name),
    description: asString(description),
    parameters: inputSchema,
    more,
  }))
}
