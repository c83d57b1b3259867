// An assistant turn, which has one shape in a reply and in the history of a later request.
// What the model says before it calls tools is its `tool_plan`. Cohere refuses text in `content` beside calls.

import { asArray, asObject, asString, type Json, type JsonObject } from '../../../core/json/values.ts'
import type { ToolCall } from '../../model/completion.ts'
import { assistantMessage, compact, splitContent } from '../../model/messages.ts'
import type { AssistantMessage } from '../../model/request.ts'
import { callOf as chatCallOf, writeCall } from '../openai-chat/assistant.ts'

/** `native` is set only when the text and the calls are not the whole message. */
export function readAssistant(message: JsonObject): AssistantMessage {
  const { texts, others } = splitContent(message.content)
  const text = asString(message.tool_plan) + texts.join('')
  const calls = asArray(message.tool_calls).map(callOf)
  const content = calls.length > 0 ? others : [...others, ...(text ? [{ type: 'text', text }] : [])]
  const extras = compact({ content: others.length > 0 ? content : null, citations: message.citations })
  const native = { wire: 'cohere', message: { ...plainMessage(text, calls), ...extras } }
  return assistantMessage(text, calls, Object.keys(extras).length > 0 ? native : null)
}

export function callOf(sent: Json): ToolCall {
  const call = chatCallOf(sent)
  // A tool with no parameters is called with the text `null`.
  return { ...call, arguments: call.arguments ?? {} }
}

function plainMessage(text: string | null, calls: ToolCall[]): JsonObject {
  if (calls.length === 0) return { role: 'assistant', content: text ?? '' }
  return { role: 'assistant', ...compact({ tool_plan: text }), tool_calls: calls.map(writeCall) }
}

export function writeAssistant({ content, tool_calls: calls = [], native }: AssistantMessage): JsonObject {
  if (native?.wire !== 'cohere') return plainMessage(content, calls)
  return { ...asObject(native.message), ...compact({ tool_calls: calls.map(writeCall) }) }
}
