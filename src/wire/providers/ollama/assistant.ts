// An assistant turn, which has one shape in a reply and in the history of a later request.

import { asArray, asObject, asString, type JsonObject } from '../../../core/json/values.ts'
import type { ToolCall } from '../../model/completion.ts'
import { assistantMessage, compact } from '../../model/messages.ts'
import type { AssistantMessage } from '../../model/request.ts'
import { callOf } from '../openai-chat/assistant.ts'

/** `native` is set only when the text and the calls are not the whole message. */
export function readAssistant(message: JsonObject): AssistantMessage {
  const text = asString(message.content)
  const calls = asArray(message.tool_calls).map(callOf)
  const extras = compact({ thinking: message.thinking, images: message.images })
  const native = { ...plainMessage(text, calls), ...extras }
  return assistantMessage(text, calls, Object.keys(extras).length > 0 ? { wire: 'ollama', message: native } : null)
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
