// An assistant turn, which has one shape in a reply and in the history of a later request.
// Also the helpers for protobuf's JSON, which both requests and replies are written in.
import { asArray, asObject, asString, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import { type ToolCall, toolArguments } from '../../model/completion.ts'
import { assistantMessage } from '../../model/messages.ts'
import type { AssistantMessage } from '../../model/request.ts'

const camelCase = (key: string) => key.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase())

/** Protobuf's JSON takes `function_call` for `functionCall`. One level only: deeper keys may be the user's own. */
export function camelKeys(value: Json | undefined): JsonObject {
  const object = asObject(value)
  if (!Object.keys(object).some((key) => key.includes('_'))) return object
  return Object.fromEntries(Object.entries(object).map(([key, member]) => [camelCase(key), member]))
}

/** A repeated field, for which the API also takes one bare value. */
export function listOf(value: Json | undefined): JsonObject[] {
  return (Array.isArray(value) ? value : [value]).filter(isObject).map(camelKeys)
}

/** Code Assist, which the Gemini CLI calls, wraps each reply or chunk in a `response` member. */
export function unwrapped(data: JsonObject): JsonObject {
  return isObject(data.response) ? data.response : data
}

/** The first candidate of a reply or a chunk. Its index, being 0, is often left out. */
export function firstCandidate(reply: JsonObject): JsonObject {
  return asObject(asArray(reply.candidates).find((candidate) => !asObject(candidate).index))
}

/** Only such parts are joined or dropped: a signature must go back on the very part that it came with. */
export const isBareText = (part: JsonObject): boolean =>
  typeof part.text === 'string' && Object.keys(part).every((key) => key === 'text' || key === 'thought')

/** Adds a part to a turn. Bare text is joined to bare text before it, and dropped if it is empty. `part` is not changed. */
export function addPart(parts: JsonObject[], part: JsonObject): void {
  const last = parts.at(-1)
  if (!isBareText(part)) parts.push(part)
  else if (last && isBareText(last) && !last.thought === !part.thought) last.text = `${last.text}${part.text}`
  else if (part.text) parts.push({ ...part })
}

/** The call that a part asks the client to run, if it is one. */
export function callOf({ functionCall: call }: JsonObject): ToolCall | undefined {
  if (!isObject(call)) return undefined
  return { id: asString(call.id) || null, name: asString(call.name), arguments: toolArguments(call.args) }
}

/** What the parts of one model turn say. */
export function readParts(parts: JsonObject[]) {
  const textOf = (thought: boolean) =>
    parts.map((part) => (Boolean(part.thought) === thought ? asString(part.text) : '')).join('')
  return {
    text: textOf(false),
    reasoning: textOf(true),
    tool_calls: parts.flatMap((part) => callOf(part) ?? []),
  }
}

/** What Google says to send in place of a thought signature, on a call that another model made. */
export const NO_SIGNATURE = 'skip_thought_signature_validator'

/** Whether `content` and `tool_calls` say all that a part does. */
function isPlain({ text: _text, functionCall: _call, thought, thoughtSignature, ...rest }: JsonObject): boolean {
  return !thought && (thoughtSignature ?? NO_SIGNATURE) === NO_SIGNATURE && Object.keys(rest).length === 0
}

/** `native` is set only when the text and the calls are not the whole message. */
export function readAssistant(parts: JsonObject[]): AssistantMessage {
  const { text, tool_calls } = readParts(parts)
  const message = { role: 'model', parts }
  return assistantMessage(text, tool_calls, parts.every(isPlain) ? null : { wire: 'gemini', message })
}

export function writeAssistant(
  { content, tool_calls = [], native }: AssistantMessage,
  needsSignature: boolean,
): JsonObject[] {
  if (native?.wire === 'gemini') return listOf(asObject(native.message).parts)
  const calls = tool_calls.map(({ id, name, arguments: args }, i) => ({
    functionCall: { ...(id && { id }), name, args },
    ...(needsSignature && i === 0 && { thoughtSignature: NO_SIGNATURE }),
  }))
  return [...(content || calls.length === 0 ? [{ text: content ?? '' }] : []), ...calls]
}
