// An assistant turn, which has one shape in a reply and in the history of a later request.
import { asArray, asObject, asString, type Json, type JsonObject } from '../../../core/json/values.ts'
import { type ToolCall, toolArguments } from '../../model/completion.ts'
import { assistantMessage, compact, readCallId } from '../../model/messages.ts'
import type { AssistantMessage } from '../../model/request.ts'

/** `native` is set only when the text and the calls are not the whole message. */
export function readAssistant(message: JsonObject): AssistantMessage {
  const text = asString(message.content)
  const calls = asArray(message.tool_calls).map(callOf)
  const extras = compact({ thinking: message.thinking, images: message.images })
  const native = { ...plainMessage(text, calls), ...extras }
  return assistantMessage(text, calls, Object.keys(extras).length > 0 ? { wire: 'ollama', message: native } : null)
}

export function callOf(call: Json): ToolCall {
  const sent = asObject(asObject(call).function)
  return { id: readCallId(asObject(call).id), name: asString(sent.name), arguments: toolArguments(sent.arguments) }
}

function plainMessage(text: string | null, calls: ToolCall[]): JsonObject {
  // The server takes only an object as arguments.
  const sent = calls.map(({ id, name, arguments: args }) =>
    compact({ id, function: { name, arguments: asObject(args) } }),
  )
  return { role: 'assistant', content: text ?? '', ...compact({ tool_calls: sent }) }
}

export function writeAssistant({ content, tool_calls = [], native }: AssistantMessage): JsonObject {
  return native?.wire === 'ollama' ? asObject(native.message) : plainMessage(content, tool_calls)
}
