// The list of wires. docs/architecture.md says how to add one.

import { RespoolError } from '../core/errors.ts'
import { isObject, type Json } from '../core/json/values.ts'
import type { Wire } from './contract.ts'
import { storedMessages } from './mcp/ids.ts'
import { messagesSent } from './mcp/messages.ts'
import { DISTINCTIVE_PATHS } from './paid-endpoints.ts'
import { anthropic } from './providers/anthropic/wire.ts'
import { bedrockConverse } from './providers/bedrock-converse/wire.ts'
import { bedrockInvoke } from './providers/bedrock-invoke/wire.ts'
import { cohere } from './providers/cohere/wire.ts'
import { gemini } from './providers/gemini/wire.ts'
import { geminiInteractions } from './providers/gemini-interactions/wire.ts'
import { ollama } from './providers/ollama/wire.ts'
import { openaiChat } from './providers/openai-chat/wire.ts'
import { openaiResponses } from './providers/openai-responses/wire.ts'
import { vercelGateway } from './providers/vercel-gateway/wire.ts'
import { AudioMessage } from './sockets/audio.ts'
import { SEND } from './sockets/messages.ts'
import { protocolOf } from './sockets/protocols.ts'

const ALL = [
  openaiChat,
  openaiResponses,
  anthropic,
  gemini,
  bedrockConverse,
  bedrockInvoke,
  ollama,
  vercelGateway,
  cohere,
  geminiInteractions,
] as const

/** The name of a vendor's protocol, such as `openai-chat` or `anthropic`. */
export type WireName = (typeof ALL)[number]['name']

export const WIRES: readonly Wire<WireName>[] = ALL

export function wireNamed(name: string): Wire<WireName> {
  const wire = WIRES.find((candidate) => candidate.name === name)
  if (wire) return wire
  throw new RespoolError('usage', `Unknown wire "${name}". Use one of: ${WIRES.map((w) => w.name).join(', ')}.`)
}

/** A request, live or recorded. */
interface RequestLike {
  method: string
  url: string | URL
  json?: Json | undefined
}

/**
 * The wire of a model call. `undefined` for any other request, such as a GET that lists stored completions.
 * Where no `json` is given, the path alone decides.
 */
export function wireOf(request: RequestLike): Wire<WireName> | undefined {
  if (request.method === SEND) {
    const protocol = protocolOf(request)
    return isObject(request.json) && protocol?.calls?.begins(request.json) ? protocol.wire : undefined
  }
  if (request.method !== 'POST') return undefined
  const path = (typeof request.url === 'string' ? URL.parse(request.url) : request.url)?.pathname ?? ''
  const wire = WIRES.find((candidate) => candidate.recognises(path))
  return request.json === undefined || wire?.recognisesBody?.(request.json) !== false ? wire : undefined
}

/** A request's JSON body with a mark in place of each value that a model or an MCP tool never sees, and a digest for streamed audio. */
export function withoutBookkeeping({ method, url }: RequestLike, body: Json): Json {
  if (messagesSent({ method, url: String(url), json: body }).length > 0) return storedMessages(body)
  if (!isObject(body)) return body
  const protocol = protocolOf({ method, url })
  const sent = AudioMessage.of(protocol, body)?.stored ?? body
  const marked = protocol?.withoutBookkeeping?.(sent) ?? sent
  return wireOf({ method, url, json: body })?.withoutBookkeeping?.(marked) ?? marked
}

/** Whether a path alone shows a call to a model's API, on a wire or not. model-traffic.ts knows the others. */
export function isModelPath(path: string): boolean {
  return WIRES.some((wire) => wire.recognises(path)) || DISTINCTIVE_PATHS.some((pattern) => pattern.test(path))
}
