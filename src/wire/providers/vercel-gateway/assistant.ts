// An assistant turn in the history of a request, and how the AI SDK makes one from the content of a reply.

import {
  asArray,
  asObject,
  asString,
  isObject,
  type Json,
  type JsonObject,
  jsonEqual,
} from '../../../core/json/values.ts'
import { type ToolCall, toolArguments } from '../../model/completion.ts'
import { assistantMessage, compact, omit, readCallId, withIdsOf } from '../../model/messages.ts'
import type { AssistantMessage } from '../../model/request.ts'

const CACHE_MARKERS = ['cacheControl', 'cache_control', 'cachePoint']

/** A message's parts, without the prompt-cache markers in their `providerOptions`. */
export function partsOf(content: Json | undefined): JsonObject[] {
  if (typeof content === 'string') return [{ type: 'text', text: content }]
  return asArray(content).filter(isObject).map(withoutCacheOptions)
}

function withoutCacheOptions(part: JsonObject): JsonObject {
  const { providerOptions, ...bare } = part
  const kept = Object.entries(asObject(providerOptions))
    .map(([provider, options]) => [provider, omit(asObject(options), CACHE_MARKERS)] as const)
    .filter(([, options]) => Object.keys(options).length > 0)
  return kept.length > 0 ? { ...bare, providerOptions: Object.fromEntries(kept) } : bare
}

const isClientCall = (part: JsonObject) => part.type === 'tool-call' && !part.providerExecuted

/** The call that a part asks the client to run, if it is one. */
export function callOf(part: JsonObject): ToolCall | undefined {
  if (!isClientCall(part)) return undefined
  return { id: readCallId(part.toolCallId), name: asString(part.toolName), arguments: toolArguments(part.input) }
}

export function joinParts(parts: JsonObject[], type: 'text' | 'reasoning'): string {
  return parts.map((part) => (part.type === type ? asString(part.text) : '')).join('')
}

/** `native` is set only when the text and the calls are not the whole message. */
export function readAssistant(parts: JsonObject[]): AssistantMessage {
  const text = joinParts(parts, 'text')
  const calls = parts.flatMap((part) => callOf(part) ?? [])
  const content = parts.filter((part) => part.type !== 'text' || part.text || part.providerOptions).map(sendablePart)
  const native = { wire: 'vercel-gateway', message: { role: 'assistant', content } }
  return assistantMessage(text, calls, jsonEqual(content, plainParts(text, calls)) ? null : native)
}

/** Providers take only an object as input, so input that was cut short goes back empty. */
function sendablePart(part: JsonObject): JsonObject {
  if (part.type !== 'tool-call') return part
  const call = { ...part, toolCallId: readCallId(part.toolCallId), input: asObject(toolArguments(part.input)) }
  return part.providerExecuted ? call : omit(call, ['providerExecuted'])
}

/** A reply's parts as a request holds them. Sources and requests for approval do not go back. */
export function asHistory(content: JsonObject[]): JsonObject[] {
  return content
    .filter(({ type, preliminary }) => type !== 'source' && type !== 'tool-approval-request' && !preliminary)
    .map(({ providerMetadata, citations, dynamic, result, isError, ...part }) => ({
      ...part,
      ...(part.type === 'tool-result' && { output: writeOutput(!isError, result ?? null) }),
      ...compact({ providerOptions: providerMetadata }),
    }))
}

export function writeOutput(ok: boolean, value: Json): JsonObject {
  return { type: `${ok ? '' : 'error-'}${typeof value === 'string' ? 'text' : 'json'}`, value }
}

function plainParts(text: string | null, calls: ToolCall[]): JsonObject[] {
  return [
    ...(text ? [{ type: 'text', text }] : []),
    ...calls.map((call) => ({
      type: 'tool-call',
      toolCallId: call.id,
      toolName: call.name,
      input: asObject(call.arguments),
    })),
  ]
}

export function writeAssistant({ content, tool_calls: calls = [], native }: AssistantMessage): JsonObject {
  const parts = native?.wire === 'vercel-gateway' ? asObject(native.message).content : undefined
  if (!Array.isArray(parts)) return { role: 'assistant', content: plainParts(content, calls) }
  return { role: 'assistant', content: withIdsOf(calls, parts, 'toolCallId', isClientCall) }
}
