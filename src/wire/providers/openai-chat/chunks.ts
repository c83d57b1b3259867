// Splits and merges the chunks of a Chat Completions stream without changing what they say.
// For example, the delta {"content":"Hello"} splits into {"content":"Hel"} and {"content":"lo"}.
import {
  asArray,
  asObject,
  asString,
  isObject,
  type Json,
  type JsonObject,
  jsonEqual,
} from '../../../core/json/values.ts'
import { compact, omit } from '../../model/messages.ts'
import type { Cutter, JsonEvent } from '../../variations/contract.ts'

/** The members whose text is split and merged. Reasoning is left alone, since OpenAI's SDK keeps only its last delta. */
const TEXTS = ['refusal', 'content']

/** The choice of a chunk that has exactly one. */
export function choiceOf({ choices }: JsonObject): JsonObject | undefined {
  return Array.isArray(choices) && choices.length === 1 && isObject(choices[0]) ? choices[0] : undefined
}

export const deltaOf = (chunk: JsonObject): JsonObject => asObject(choiceOf(chunk)?.delta)
export const callsOf = (delta: JsonObject): JsonObject[] => asArray(delta.tool_calls).map(asObject)
export const argumentsOf = (call: JsonObject): Json | undefined => asObject(call.function).arguments
export const opensCall = (call: JsonObject): boolean => Boolean(asObject(call.function).name)

export function withChoice(chunk: JsonObject, members: JsonObject): JsonObject {
  return { ...chunk, choices: [{ ...choiceOf(chunk), ...members }] }
}

export function withFunction(call: JsonObject, members: JsonObject): JsonObject {
  return { ...call, function: { ...asObject(call.function), ...members } }
}

/** The one member that a chunk's delta has besides `role`: `""` if it has none, `undefined` if the chunk cannot be cut. */
function deltaMemberOf(chunk: JsonObject): string | undefined {
  const choice = choiceOf(chunk)
  // These repeat the delta, and would have to be cut to match.
  if (!choice || choice.logprobs || choice.text || choice.message) return undefined
  const delta = deltaOf(chunk)
  const [member = '', ...others] = Object.keys(compact(omit(delta, ['role'])))
  const hasTextArguments = (call: JsonObject) => !call.custom && typeof (argumentsOf(call) ?? '') === 'string'
  const isSimple =
    member === 'tool_calls'
      ? callsOf(delta).every(hasTextArguments)
      : TEXTS.includes(member) && !Array.isArray(delta[member])
  return others.length === 0 && (member === '' || isSimple) ? member : undefined
}

/** A call's first fragment names it, and the rest carry only its index. */
function splitCall(call: JsonObject, cut: Cutter): JsonObject[] {
  const text = asString(argumentsOf(call))
  if (text === '' || typeof call.index !== 'number') return [call]
  const pieces = [...(opensCall(call) ? [''] : []), ...cut(text)]
  return pieces.map((piece, i) =>
    i === 0 ? withFunction(call, { arguments: piece }) : { index: call.index, function: { arguments: piece } },
  )
}

export function splitChunk(event: JsonEvent, cut: Cutter): JsonEvent[] {
  const member = deltaMemberOf(event.data)
  if (!member) return [event]
  const delta = deltaOf(event.data)
  const pieces: Json[] =
    member === 'tool_calls'
      ? callsOf(delta).flatMap((call) => splitCall(call, cut).map((fragment) => [fragment]))
      : cut(asString(delta[member]))
  return pieces.map((piece, i) => {
    const data = withChoice(event.data, { delta: { ...(i === 0 && delta), [member]: piece } })
    if (i === pieces.length - 1) return { ...event, data }
    return { ...event, data: withChoice(data.usage ? omit(data, ['usage']) : data, { finish_reason: null }) }
  })
}

function joinCalls(fragments: JsonObject[]): JsonObject[] {
  const calls: JsonObject[] = []
  for (const fragment of fragments) {
    const last = calls.at(-1)
    const continues =
      last && last.index === fragment.index && (fragment.id ? fragment.id === last.id : !opensCall(fragment))
    if (!continues) calls.push(fragment)
    else {
      const text = asString(argumentsOf(last)) + asString(argumentsOf(fragment))
      calls[calls.length - 1] = withFunction({ ...fragment, ...last }, { arguments: text })
    }
  }
  return calls
}

/** The second chunk with the delta of the first before its own, if one delta can say both. */
export function joinChunks(first: JsonEvent, second: JsonEvent): JsonEvent | undefined {
  const [member, next] = [deltaMemberOf(first.data), deltaMemberOf(second.data)]
  const [before, after] = [choiceOf(first.data), choiceOf(second.data)]
  if (!member || (next !== member && next !== '') || before?.finish_reason || !jsonEqual(before?.index, after?.index)) {
    return undefined
  }
  const [a, b] = [deltaOf(first.data), deltaOf(second.data)]
  const both =
    member === 'tool_calls' ? joinCalls([...callsOf(a), ...callsOf(b)]) : asString(a[member]) + asString(b[member])
  return {
    ...second,
    data: withChoice(
      { ...first.data, ...second.data },
      { delta: { ...a, ...b, role: a.role ?? b.role, [member]: both } },
    ),
  }
}
