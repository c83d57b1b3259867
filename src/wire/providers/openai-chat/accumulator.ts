import {
  asArray,
  asNumber,
  asObject,
  asString,
  isObject,
  type Json,
  type JsonObject,
} from '../../../core/json/values.ts'
import { compact, jsonText, omit, splitContent } from '../../model/messages.ts'

/** A function's name, and its arguments as JSON text. */
export type ChatFunctionCall = { name: string; arguments: string }

/** Members that a provider adds, such as `extra_content`, are kept. `id` is `""` when none was sent. */
export type ChatToolCall = JsonObject & { id: string; type: string; function: ChatFunctionCall }

/** An assistant message in the wire's own shape. Members that the stream did not fill are left out. */
export type ChatMessage = JsonObject & {
  role: string
  content: string | null
  refusal?: string
  reasoning_content?: string
  reasoning?: string
  tool_calls?: ChatToolCall[]
  function_call?: ChatFunctionCall
}

interface Choice {
  role: string
  content: string
  refusal: string
  reasoningContent: string
  reasoning: string
  finishReason: string | null
  functionCall: ChatFunctionCall | null
  toolCalls: Map<number, ChatToolCall>
  vendorMembers: JsonObject
}

const emptyChoice = (): Choice => ({
  role: 'assistant',
  content: '',
  refusal: '',
  reasoningContent: '',
  reasoning: '',
  finishReason: null,
  functionCall: null,
  toolCalls: new Map(),
  vendorMembers: {},
})

/**
 * Assembles streamed chat completion chunks into messages. Every choice is kept, by its `index`, and the accessors
 * read choice 0. It trusts the indexes of tool calls. For a provider that misuses them, use `readCompletion`.
 *
 * @example
 * const accumulator = new ChatCompletionAccumulator()
 * for await (const chunk of stream) accumulator.push(chunk)
 * messages.push(accumulator.toMessage())
 */
export class ChatCompletionAccumulator {
  #choices = new Map<number, Choice>()
  #usage: JsonObject | null = null

  /** Merges one parsed chunk, which is not changed. */
  push(chunk: object): void {
    const { choices, usage } = asObject(chunk)
    if (isObject(usage)) this.#usage = usage
    for (const item of asArray(choices)) {
      if (!isObject(item)) continue
      const choice = entryAt(this.#choices, item.index, emptyChoice)
      if (isObject(item.delta)) addDelta(choice, item.delta)
      choice.finishReason = asString(item.finish_reason) || choice.finishReason
    }
  }

  /** The text so far. */
  content(): string {
    return this.#choices.get(0)?.content ?? ''
  }

  /** The chain of thought, where it is streamed as `reasoning_content` (DeepSeek, llama.cpp). */
  reasoningContent(): string {
    return this.#choices.get(0)?.reasoningContent ?? ''
  }

  /** The chain of thought, where it is streamed as `reasoning` (vLLM, OpenRouter). */
  reasoning(): string {
    return this.#choices.get(0)?.reasoning ?? ''
  }

  /** `null` until a chunk gives one. */
  finishReason(): string | null {
    return this.#choices.get(0)?.finishReason ?? null
  }

  /** The provider's own usage object, from the last chunk that had one. */
  usage(): JsonObject | null {
    return this.#usage
  }

  /** The deprecated `function_call`, if the model used it. */
  functionCall(): ChatFunctionCall | null {
    return structuredClone(this.#choices.get(0)?.functionCall ?? null)
  }

  /** The message of choice 0, or an empty assistant message. Later chunks do not change it. */
  toMessage(): ChatMessage {
    return messageOf(this.#choices.get(0) ?? emptyChoice())
  }

  /** Every choice's message, in index order. */
  toMessages(): Map<number, ChatMessage> {
    return new Map(inIndexOrder(this.#choices).map(([index, choice]) => [index, messageOf(choice)]))
  }

  /** An independent copy, which later chunks of this one do not change. */
  clone(): ChatCompletionAccumulator {
    const copy = new ChatCompletionAccumulator()
    copy.#choices = new Map([...this.#choices].map(([index, choice]) => [index, copyOf(choice)]))
    copy.#usage = this.#usage
    return copy
  }
}

function entryAt<T>(entries: Map<number, T>, index: Json | undefined, create: () => T): T {
  const key = asNumber(index) ?? 0
  let entry = entries.get(key)
  if (entry === undefined) {
    entry = create()
    entries.set(key, entry)
  }
  return entry
}

const inIndexOrder = <T>(entries: Map<number, T>) => [...entries].sort(([a], [b]) => a - b)

function addDelta(choice: Choice, delta: JsonObject): void {
  for (const key in delta) {
    const value = delta[key]
    if (!value && value !== 0) continue
    if (key === 'content') addContent(choice, value)
    else if (key === 'reasoning_content') choice.reasoningContent += asString(value)
    else if (key === 'reasoning') choice.reasoning += asString(value)
    else if (key === 'refusal') choice.refusal += asString(value)
    else if (key === 'role') choice.role = asString(value) || choice.role
    else if (key === 'tool_calls') for (const fragment of asArray(value)) addToolFragment(choice, fragment)
    else if (key === 'function_call') addLegacyFragment(choice, asObject(value))
    else addVendorMembers(choice.vendorMembers, key, value)
  }
}

function addContent(choice: Choice, content: Json): void {
  // Workers AI sends a token that is all digits as a number.
  if (typeof content === 'string' || typeof content === 'number') choice.content += content
  else {
    const { texts, others } = splitContent(content)
    choice.content += texts.join('')
    addContentParts(choice.vendorMembers, others)
  }
}

const emptyCall = (): ChatToolCall => ({ id: '', type: 'function', function: { name: '', arguments: '' } })

function addToolFragment(choice: Choice, fragment: Json): void {
  if (!isObject(fragment)) return
  const call = entryAt(choice.toolCalls, fragment.index, emptyCall)
  for (const key in fragment) {
    const value = fragment[key]
    if (!value || key === 'index' || key === '__proto__') continue
    if (key === 'function') addFunctionFragment(call.function, asObject(value))
    else if (key === 'custom') call.custom = addCustomFragment(asObject(call.custom), asObject(value))
    else call[key] = value
  }
}

function addFunctionFragment(call: ChatFunctionCall, fragment: JsonObject): void {
  call.name = asString(fragment.name) || call.name
  call.arguments += jsonText(fragment.arguments ?? '')
}

/** A custom tool takes free text where a function takes JSON. */
function addCustomFragment(call: JsonObject, fragment: JsonObject): JsonObject {
  return {
    name: asString(fragment.name) || asString(call.name),
    input: asString(call.input) + asString(fragment.input),
  }
}

function addLegacyFragment(choice: Choice, fragment: JsonObject): void {
  if (!fragment.name && !fragment.arguments) return
  choice.functionCall ??= { name: '', arguments: '' }
  addFunctionFragment(choice.functionCall, fragment)
}

/** Copies all that later chunks change in place. `structuredClone` would refuse an exact big number. */
function copyOf(choice: Choice): Choice {
  const copyList = (value: Json | undefined) => (Array.isArray(value) ? [...value] : value)
  return {
    ...choice,
    functionCall: choice.functionCall && { ...choice.functionCall },
    toolCalls: new Map(
      [...choice.toolCalls].map(([index, call]) => [index, { ...call, function: { ...call.function } }]),
    ),
    vendorMembers: Object.fromEntries(
      Object.entries(choice.vendorMembers).map(([key, value]) => [key, copyList(value)]),
    ),
  }
}

function messageOf(live: Choice): ChatMessage {
  const choice = copyOf(live)
  const optional = compact({
    refusal: choice.refusal,
    reasoning_content: choice.reasoningContent,
    reasoning: choice.reasoning,
    tool_calls: inIndexOrder(choice.toolCalls).map(([, call]) => (call.custom ? omit(call, ['function']) : call)),
    function_call: choice.functionCall,
    ...choice.vendorMembers,
  })
  return { role: choice.role, content: choice.content || null, ...optional }
}

// The members that providers add to an assistant message, and how their streamed pieces are joined.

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

function joinPieces(last: JsonObject, item: JsonObject, textKeys: string[]): JsonObject {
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
  return joinPieces(last, item, REASONING_TEXTS)
}

const MERGES = new Map<string, Merge>([
  ['reasoning_details', listOf(continuedReasoning)],
  ['thinking_blocks', listOf(continuedReasoning)],
  ['reasoning_text', concatenate],
  ['reasoning_opaque', replace],
  ['thought_signature', replace],
  ['extra_content', (held, piece) => ({ ...asObject(held), ...asObject(piece) })],
  ['audio', (held, piece) => joinPieces(asObject(held), asObject(piece), ['transcript', 'data'])],
  ['annotations', listOf()],
  ['images', listOf()],
  ['executed_tools', listOf((last, item) => (last.index === item.index ? item : undefined))],
])

export const VENDOR_MEMBERS = [...MERGES.keys()]

/** Members that are not listed above describe the chunk (a token id, a channel) and are dropped. */
function addVendorMembers(members: JsonObject, key: string, piece: Json): void {
  const merge = MERGES.get(key)
  if (merge) members[key] = merge(members[key], piece)
}

export const thinkingIn = (part: Json): string => splitContent(asObject(part).thinking).texts.join('')

const mergeParts = listOf((last, item) => {
  if (last.type !== 'thinking' || item.type !== 'thinking') return undefined
  return { ...last, ...item, thinking: [{ type: 'text', text: thinkingIn(last) + thinkingIn(item) }] }
})

/** Mistral streams `content` as a list of parts. Those that are not text are gathered in `content_parts`. */
function addContentParts(members: JsonObject, parts: Json[]): void {
  members.content_parts = mergeParts(members.content_parts, parts)
}
