// The members that providers add to an assistant message, and how their streamed pieces are joined.
import { asArray, asObject, asString, type Json, type JsonObject } from '../../../core/json/values.ts'
import { compact, splitContent } from '../../model/messages.ts'

type Merge = (held: Json | undefined, piece: Json) => Json

const replace: Merge = (_held, piece) => piece
const concatenate: Merge = (held, piece) => asString(held) + asString(piece)

/** A list whose last item may be continued by the next. Items are replaced, never changed, so copies can share them. */
function listOf(continued: (last: JsonObject, item: JsonObject) => JsonObject | undefined = () => undefined): Merge {
  return (held, piece) => {
    const items = asArray(held)
    for (const item of asArray(piece)) {
      const merged = items.length > 0 ? continued(asObject(items.at(-1)), asObject(item)) : undefined
      if (merged) items[items.length - 1] = merged
      else items.push(item)
    }
    return items
  }
}

function joined(last: JsonObject, item: JsonObject, textKeys: string[]): JsonObject {
  const merged = { ...last, ...compact(item) }
  for (const key of textKeys) if (key in merged) merged[key] = asString(last[key]) + asString(item[key])
  return merged
}

/** The members of a reasoning block that arrive in pieces. */
export const REASONING_TEXTS = ['text', 'summary', 'thinking']

/** Text arrives in pieces and the signature last. An encrypted block is whole, even at the index of the one before. */
function continuedReasoning(last: JsonObject, item: JsonObject): JsonObject | undefined {
  const differs = (key: string) => last[key] != null && item[key] != null && last[key] !== item[key]
  const followsSignature = last.signature && REASONING_TEXTS.some((key) => item[key])
  if (item.data || followsSignature || ['type', 'index', 'id'].some(differs)) return undefined
  return joined(last, item, REASONING_TEXTS)
}

const MERGES = new Map<string, Merge>([
  ['reasoning_details', listOf(continuedReasoning)],
  ['thinking_blocks', listOf(continuedReasoning)],
  ['reasoning_text', concatenate],
  ['reasoning_opaque', replace],
  ['thought_signature', replace],
  ['extra_content', (held, piece) => ({ ...asObject(held), ...asObject(piece) })],
  ['audio', (held, piece) => joined(asObject(held), asObject(piece), ['transcript', 'data'])],
  ['annotations', listOf()],
  ['images', listOf()],
  ['executed_tools', listOf((last, item) => (last.index === item.index ? item : undefined))],
])

export const VENDOR_MEMBERS = [...MERGES.keys()]

/** Members that are not listed above describe the chunk (a token id, a channel) and are dropped. */
export function addVendorMembers(members: JsonObject, key: string, piece: Json): void {
  const merge = MERGES.get(key)
  if (merge) members[key] = merge(members[key], piece)
}

export const thinkingIn = (part: Json): string => splitContent(asObject(part).thinking).texts.join('')

const mergeParts = listOf((last, item) => {
  if (last.type !== 'thinking' || item.type !== 'thinking') return undefined
  return { ...last, ...item, thinking: [{ type: 'text', text: thinkingIn(last) + thinkingIn(item) }] }
})

/** Mistral streams `content` as a list of parts. Those that are not text are gathered in `content_parts`. */
export function addContentParts(members: JsonObject, parts: Json[]): void {
  members.content_parts = mergeParts(members.content_parts, parts)
}
