// What the wires share in reading a reply into a completion.
import { hash } from 'node:crypto'
import { asNumber, asString, type Json, type JsonObject } from '../../core/json/values.ts'
import type { CompletionResponse, Media, PartialCompletion, Usage } from '../model/completion.ts'
import type { AssistantMessage } from '../model/request.ts'

/** An assistant's turn, under the names that a completion has for its parts. */
export function saidIn({ content, tool_calls = [], native = null }: AssistantMessage): PartialCompletion {
  return { text: content, tool_calls, native }
}

/** Token counts as a vendor sent them. `read` and `written` are those of the prompt cache. */
type Counts = Partial<Record<'input' | 'output' | 'read' | 'written' | 'reasoning', Json>>

/**
 * `null` when neither the input nor the output is counted. `uncounted` has what the vendor leaves out of those two,
 * such as reads of the cache or reasoning, and is added to them.
 */
export function usageFrom(
  counts: Counts,
  uncounted: Partial<Record<'input' | 'output', (Json | undefined)[]>> = {},
): Partial<Usage> | null {
  if (asNumber(counts.input) === null && asNumber(counts.output) === null) return null
  const total = (side: 'input' | 'output') =>
    [counts[side], ...(uncounted[side] ?? [])].reduce((sum: number, count) => sum + (asNumber(count) ?? 0), 0)
  return {
    prompt_tokens: total('input'),
    completion_tokens: total('output'),
    cache_read_tokens: asNumber(counts.read),
    cache_write_tokens: asNumber(counts.written),
    reasoning_tokens: asNumber(counts.reasoning),
  }
}

/** The name of a tool that the provider ran, after that of its MCP server if it has one. */
export const providerToolName = ({ server_name, name }: JsonObject): string =>
  [server_name, name].map(asString).filter(Boolean).join('.')

/** The kinds of media, by the words that vendors have for such parts. */
export const MEDIA_KINDS: ReadonlyMap<string, Media['kind']> = new Map([
  ['image', 'image'],
  ['audio', 'audio'],
  ['video', 'file'],
  ['document', 'file'],
])

export const kindOfMimeType = (type: Json | undefined): Media['kind'] =>
  MEDIA_KINDS.get(asString(type).replace(/\/.*/, '')) ?? 'file'

/** A piece of media, from its base64 data, its URL or whatever else says what it is. */
export function mediaOf(kind: Media['kind'], content: Json | undefined): Media {
  const text = typeof content === 'string' ? content : JSON.stringify(content ?? null)
  return { kind, digest: hash('sha256', text).slice(0, 16) }
}

/**
 * A wire's `stopReason`, from a table of the vendor's finish reasons. Vendors also report a plain end after a tool call
 * or a refusal, so there the completion's content decides.
 */
export function stopReasonFrom(table: Record<string, string>): (completion: CompletionResponse) => string | null {
  const reasons = new Map(Object.entries(table))
  return ({ finish_reason, tool_calls, refusal }) => {
    const reason = reasons.get(finish_reason ?? '') ?? finish_reason
    if (reason !== 'end_turn') return reason
    if (tool_calls.length > 0) return 'tool_use'
    return refusal ? 'refusal' : 'end_turn'
  }
}
