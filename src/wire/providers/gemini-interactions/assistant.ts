// The steps of a model's turn, which have one shape in a reply and in the history of a later request:
//
//   thought, google_search_call, google_search_result, model_output, function_call

import { asArray, asObject, asString, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import { type Media, type ProviderCall, type ToolCall, toolArguments } from '../../model/completion.ts'
import { assistantMessage, readCallId, textPart } from '../../model/messages.ts'
import type { AssistantMessage } from '../../model/request.ts'
import { MEDIA_KINDS, mediaOf, providerToolName } from '../../reply/completion-parts.ts'

export const WIRE = 'gemini-interactions'

/** Whether a `type` is that of a part of a step's content. */
export const isPartType = (type: Json | undefined): boolean => type === 'text' || MEDIA_KINDS.has(asString(type))

/** Content as a list. The API also takes one part, or a bare string. */
export function partsOf(content: Json | undefined): JsonObject[] {
  return [content ?? []]
    .flat()
    .map((part) => (typeof part === 'string' ? textPart(part) : part))
    .filter(isObject)
}

/**
 * A list as steps. Parts that stand in it by themselves become a step of the type `holder`. That is the short form of a
 * user's input, and until May 2026 it was the only form of `outputs`, and of the `{ role, content }` turns of a history.
 */
export function stepsOf(list: Json | undefined, holder: 'user_input' | 'model_output'): JsonObject[] {
  const steps: JsonObject[] = []
  let loose: JsonObject[] | undefined
  for (const item of partsOf(list)) {
    if (isPartType(item.type)) {
      if (!loose) {
        loose = []
        steps.push({ type: holder, content: loose })
      }
      loose.push(item)
      continue
    }
    loose = undefined
    if (item.type || !item.role) steps.push(item)
    else steps.push(...stepsOf(item.content, item.role === 'model' ? 'model_output' : 'user_input'))
  }
  return steps
}

const textOf = (parts: JsonObject[]) => parts.map((part) => asString(part.text)).join('')
const outputOf = (step: JsonObject) => (step.type === 'model_output' ? partsOf(step.content) : [])

export function callOf({ type, id, name, arguments: args }: JsonObject): ToolCall | undefined {
  if (type !== 'function_call') return undefined
  return { id: readCallId(id), name: asString(name), arguments: toolArguments(args) }
}

/** A function that finds a call's result among `steps`. */
function resultsIn(steps: JsonObject[]): (call: JsonObject) => JsonObject | undefined {
  const byCall = Map.groupBy(steps, ({ call_id }) => call_id)
  return ({ id }) => (id ? byCall.get(id)?.[0] : undefined)
}

/** What the steps of one turn say. A function whose result is among them was run by the server, as an agent's are. */
export function readSteps(steps: JsonObject[]) {
  const resultOf = resultsIn(steps)
  return {
    text: textOf(steps.flatMap(outputOf)),
    reasoning: textOf(steps.flatMap((step) => (step.type === 'thought' ? partsOf(step.summary) : []))),
    tool_calls: steps.flatMap((step) => (resultOf(step) ? [] : (callOf(step) ?? []))),
  }
}

/** The last run of text, which no tool or media interrupts. It is what Google's SDKs give as `output_text`. */
export function answerIn(steps: JsonObject[]): string | undefined {
  const sequence = steps.flatMap((step) => (step.type === 'model_output' ? outputOf(step) : [step]))
  const said = sequence.filter(({ type }) => type !== 'thought')
  const untilLastText = said.slice(0, said.findLastIndex(({ type }) => type === 'text') + 1)
  return textOf(untilLastText.slice(untilLastText.findLastIndex(({ type }) => type !== 'text') + 1)) || undefined
}

/** A built-in tool is named by the type of its steps: `google_search` by `google_search_call`. */
export function providerCallsIn(steps: JsonObject[]): ProviderCall[] {
  const resultOf = resultsIn(steps)
  return steps.flatMap((step) => {
    const type = asString(step.type)
    if (!type.endsWith('_call')) return []
    const result = resultOf(step)
    if (type === 'function_call' && !result) return []
    const name = providerToolName(step) || type.replace(/_call$/, '')
    return { name, args: toolArguments(step.arguments), ok: result?.is_error !== true }
  })
}

/** Speech is streamed in many parts, which are one piece of media however they were cut. */
export function mediaIn(steps: JsonObject[]): Media[] {
  const parts = steps.flatMap(outputOf)
  const speech = parts.filter(({ type, data }) => type === 'audio' && typeof data === 'string')
  const whole = Buffer.concat(speech.map(({ data }) => Buffer.from(asString(data), 'base64'))).toString('base64')
  const isSpeech = new Set(speech)
  return parts.flatMap((part) => {
    if (isSpeech.has(part)) return part === speech[0] ? mediaOf('audio', whole) : []
    const kind = MEDIA_KINDS.get(asString(part.type))
    return kind ? mediaOf(kind, part.data ?? part.uri) : []
  })
}

/** Whether `content` and `tool_calls` say all that a step does. */
function isPlain(step: JsonObject): boolean {
  if (step.type !== 'model_output') return step.type === 'function_call' && !step.signature
  return outputOf(step).every(({ type, annotations }) => type === 'text' && asArray(annotations).length === 0)
}

export function readAssistant(steps: JsonObject[]): AssistantMessage {
  const { text, tool_calls } = readSteps(steps)
  return assistantMessage(text, tool_calls, steps.every(isPlain) ? null : { wire: WIRE, message: steps })
}

export function functionCallStep({ id, name, arguments: args }: ToolCall): JsonObject {
  return { type: 'function_call', id, name, arguments: args }
}

export function writeAssistant({ content, tool_calls = [], native }: AssistantMessage): JsonObject[] {
  const steps =
    native?.wire === WIRE
      ? asArray(native.message).map(asObject)
      : [
          ...(content || tool_calls.length === 0 ? [{ type: 'model_output', content: [textPart(content ?? '')] }] : []),
          ...tool_calls.map(functionCallStep),
        ]
  // The API takes only an object, so arguments that were broken JSON go back empty.
  return steps.map((step: JsonObject) =>
    step.type === 'function_call' && !isObject(step.arguments) ? { ...step, arguments: {} } : step,
  )
}
