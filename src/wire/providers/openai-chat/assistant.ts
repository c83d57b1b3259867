// An assistant turn, which has one shape in a reply and in the history of a later request.
import { asArray, asObject, asString, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import { type ToolCall, toolArguments } from '../../model/completion.ts'
import { assistantMessage, compact, jsonText, omit, readCallId, splitContent } from '../../model/messages.ts'
import type { AssistantMessage } from '../../model/request.ts'
import { VENDOR_MEMBERS } from './accumulator.ts'

/** Kept in `native`, but refused in a request by the providers that send them. */
const OUTPUT_ONLY = ['executed_tools', 'citations', 'search_results']
const KEPT = ['name', 'refusal', 'reasoning', 'reasoning_content', ...VENDOR_MEMBERS, ...OUTPUT_ONLY]

/** `native` is set only when the text and the calls are not the whole message. */
export function readAssistant(message: JsonObject): AssistantMessage {
  const { texts, others } = splitContent(message.content)
  const text = texts.join('')
  const parts = [...others, ...asArray(message.content_parts)]
  const calls = asArray(message.tool_calls).filter(isObject).filter(saysSomething).map(tidyCall)
  const legacy = asObject(message.function_call)
  const audioId = asObject(message.audio).id
  const extras = compact({
    ...Object.fromEntries(KEPT.map((key) => [key, message[key]])),
    // A request names earlier audio by its id alone.
    audio: audioId ? { id: audioId } : null,
    function_call: legacy.name ? tidyFunction(legacy) : null,
  })
  const isPlain = parts.length === 0 && Object.keys(extras).length === 0 && calls.every(isPlainCall)
  const content = parts.length > 0 ? [...parts, ...(text ? [{ type: 'text', text }] : [])] : text || null
  const native = { role: 'assistant', content, ...extras, ...compact({ tool_calls: calls }) }
  const allCalls = calls.length === 0 && legacy.name ? [{ function: legacy }] : calls
  return assistantMessage(text, allCalls.map(callOf), isPlain ? null : { wire: 'openai-chat', message: native })
}

/** Some servers pad a reply with a call whose every member is empty. */
function saysSomething(call: JsonObject): boolean {
  return Boolean(call.id || call.custom || asObject(call.function).name || asObject(call.function).arguments)
}

function tidyFunction(sent: JsonObject): JsonObject {
  return {
    name: asString(sent.name),
    arguments: jsonText(sent.arguments ?? '').trim() === '' ? '{}' : jsonText(sent.arguments),
  }
}

function tidyCall(call: JsonObject): JsonObject {
  return compact({
    ...omit(call, ['index']),
    id: readCallId(call.id),
    type: asString(call.type) || 'function',
    function: call.custom ? null : tidyFunction(asObject(call.function)),
  })
}

const isPlainCall = (call: JsonObject) => Object.keys(call).every((key) => ['id', 'type', 'function'].includes(key))

export function callOf(item: Json): ToolCall {
  const call = asObject(item)
  const sent = asObject(call.custom ?? call.function)
  const args = call.custom ? asString(sent.input) : toolArguments(sent.arguments)
  return { id: readCallId(call.id), name: asString(sent.name), arguments: args }
}

export function writeCall({ id, name, arguments: args }: ToolCall): JsonObject {
  return { id, type: 'function', function: { name, arguments: jsonText(args) } }
}

export function writeAssistant({ content, tool_calls: calls = [], native }: AssistantMessage): JsonObject {
  if (native?.wire !== 'openai-chat') {
    // Content may be null only beside calls.
    return calls.length > 0
      ? { role: 'assistant', content, tool_calls: calls.map(writeCall) }
      : { role: 'assistant', content: content ?? '' }
  }
  const message = omit(asObject(native.message), OUTPUT_ONLY)
  const withId = (call: Json, i: number) => ({ id: calls[i]?.id, ...asObject(call) })
  if (message.tool_calls) message.tool_calls = asArray(message.tool_calls).map(withId)
  else if (!message.function_call) message.content ??= ''
  return message
}
