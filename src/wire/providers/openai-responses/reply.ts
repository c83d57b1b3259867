// Reads Responses API replies. A stream sends each output item up to three times:
//
//   response.output_item.added, response.output_text.delta…    piece by piece
//   response.output_item.done                                   whole
//   response.completed                                          whole, with all the others
//
// Gateways leave out any of these, so one is enough. A later copy wins, and an earlier one fills in its blanks.

import {
  asArray,
  asNumber,
  asObject,
  asString,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  own,
} from '../../../core/json/values.ts'
import type { Accumulator, Fragment, ReportedError } from '../../contract.ts'
import { type CompletionResponse, completionResponse, type Usage } from '../../model/completion.ts'
import { tokenFragments } from '../../model/fragments.ts'
import { joinArguments, withoutRepeatedCalls } from '../../model/restated-calls.ts'
import { usageFrom } from '../../reply/completion-parts.ts'
import { describeError, readErrorMember } from '../../reply/errors.ts'
import { answerIn, callOf, mediaIn, providerCallsIn, readItems } from './assistant.ts'

/** A text that arrives in `<stem>.delta` events, and once more, whole, in `<stem>.done`. */
export interface StreamedText {
  /** The type of item that holds it. */
  item: string
  /** Its name, both in the `done` event and in the item or part. */
  member: string
  /** Where in the item it is, unless it is a member of the item itself. */
  part?: { list: 'content' | 'summary'; type: string }
}

export const STREAMED_TEXTS = new Map<string, StreamedText>([
  ['response.output_text', { item: 'message', member: 'text', part: { list: 'content', type: 'output_text' } }],
  ['response.refusal', { item: 'message', member: 'refusal', part: { list: 'content', type: 'refusal' } }],
  ['response.reasoning_text', { item: 'reasoning', member: 'text', part: { list: 'content', type: 'reasoning_text' } }],
  [
    'response.reasoning_summary_text',
    { item: 'reasoning', member: 'text', part: { list: 'summary', type: 'summary_text' } },
  ],
  ['response.function_call_arguments', { item: 'function_call', member: 'arguments' }],
  ['response.custom_tool_call_input', { item: 'custom_tool_call', member: 'input' }],
  ['response.mcp_call_arguments', { item: 'mcp_call', member: 'arguments' }],
  ['response.code_interpreter_call_code', { item: 'code_interpreter_call', member: 'code' }],
])

/** The log probabilities in a part, an item or a response, which repeat its text as tokens. */
function tokensIn(value: Json | undefined, path: JsonPath, channel: string): Fragment[] {
  const holder = asObject(value)
  const within = (key: string) => (holder[key] ? tokensIn(holder[key], [...path, key], channel) : [])
  const inEach = (key: string) => asArray(holder[key]).flatMap((one, i) => tokensIn(one, [...path, key, i], channel))
  return [
    ...tokenFragments(channel, [...path, 'logprobs'], holder.logprobs),
    ...['response', 'item', 'part'].flatMap(within),
    ...['output', 'content'].flatMap(inEach),
  ]
}

/** Every `delta` is a fragment, whether or not we know its event, except audio, which is base64. */
export function fragments(data: JsonObject, eventName: string | null): Fragment[] {
  const type = asString(data.type) || (eventName ?? '')
  if (type === 'response.audio.delta') return []
  const part = data.content_index ?? data.summary_index ?? data.command_index ?? 0
  const channel = JSON.stringify([type, data.output_index ?? data.item_id, part])
  if (!type.endsWith('.delta')) return tokensIn(data, [], channel)
  if (typeof data.delta === 'string') {
    return [{ channel, path: ['delta'], ...(Array.isArray(data.logprobs) && { echoes: [['logprobs']] }) }]
  }
  // A hosted shell's output has one text for each of its two streams.
  return Object.entries(asObject(data.delta))
    .filter(([, value]) => typeof value === 'string')
    .map(([name]) => ({ channel: `${channel}:${name}`, path: ['delta', name] }))
}

const FINAL_EVENTS = ['response.completed', 'response.incomplete', 'response.cancelled', 'response.done']

/** An output item while it streams. */
interface OpenItem {
  item: JsonObject
  /** Its parts, by list, type and index. */
  parts: Map<string, JsonObject>
  /** The pieces of its arguments, until an event has them whole. */
  pieces?: string[]
}

const isBlank = (value: Json | undefined) => value == null || value === '' || (Array.isArray(value) && !value.length)

/** A later copy of an item. Some providers leave out of it what they have streamed, so its blanks are filled in. */
function updated(earlier: JsonObject | undefined, later: JsonObject): JsonObject {
  const kept = Object.entries(earlier ?? {}).filter(([key, value]) => !isBlank(value) && isBlank(own(later, key)))
  return { ...later, ...Object.fromEntries(kept) }
}

/** The object that holds a streamed text: the item, or the part that the event names, which is made if it is new. */
function holderOf(open: OpenItem, { part }: StreamedText, data: JsonObject): JsonObject {
  if (!part) return open.item
  const key = `${part.type}:${asNumber(data[`${part.list}_index`]) ?? 0}`
  let holder = open.parts.get(key)
  if (!holder) {
    holder = part.type === 'output_text' ? { type: part.type, annotations: [] } : { type: part.type }
    open.parts.set(key, holder)
    const streamed = new Set<Json>(open.parts.values())
    open.item[part.list] = [...asArray(open.item[part.list]).filter((other) => streamed.has(other)), holder]
  }
  return holder
}

export class ResponsesAccumulator implements Accumulator {
  started = false
  finished = false
  terminated = false
  #response: JsonObject = {}
  readonly #openItems: OpenItem[] = []
  /** Items by item id (a string) and by output index (a number). */
  readonly #known = new Map<Json | undefined, OpenItem>()

  push(data: JsonObject, eventName: string | null): void {
    const type = asString(data.type) || (eventName ?? '')
    const dot = type.lastIndexOf('.')
    const [stem, step] = [type.slice(0, dot), type.slice(dot + 1)]
    const text = STREAMED_TEXTS.get(stem)
    if (text) this.#pushText(text, step, data)
    else if (stem === 'response.output_item') this.#pushItem(step, asObject(data.item), data.output_index)
    else if (step === 'done' && isObject(data.part)) this.#pushPart(data.part, data)
    else if (isObject(data.response)) this.#pushResponse(type, data.response)
  }

  completion(): CompletionResponse {
    // Until the end, the status is only "in_progress", which is no finish reason.
    return completionFrom(this.finished ? this.#response : { ...this.#response, status: null }, this.#items())
  }

  /** The whole reply, as it would have come unstreamed. */
  document(): JsonObject {
    return { ...this.#response, output: this.#items() }
  }

  /** Gives the object that holds the text. */
  #pushText(text: StreamedText, step: string, data: JsonObject): JsonObject | undefined {
    const piece = asString(step === 'delta' ? data.delta : data[text.member])
    if (!piece) return undefined
    const open =
      this.#find(text.item, data.item_id, data.output_index) ??
      this.#open(text.item === 'message' ? { type: text.item, role: 'assistant' } : { type: text.item }, data)
    const holder = holderOf(open, text, data)
    if (text.member === 'arguments') {
      open.pieces = step === 'delta' ? (open.pieces ?? [asString(holder.arguments)]) : undefined
      open.pieces?.push(piece)
    }
    holder[text.member] = step === 'delta' ? asString(holder[text.member]) + piece : piece
    if (data.name) open.item.name ||= data.name
    this.started = true
    return holder
  }

  /** A finished part has its citations as well as its text. */
  #pushPart(part: JsonObject, data: JsonObject): void {
    const text = [...STREAMED_TEXTS.values()].find((known) => known.part && known.part.type === part.type)
    const holder = text && this.#pushText(text, 'done', { ...data, [text.member]: part[text.member] })
    if (holder) Object.assign(holder, part)
  }

  #pushItem(step: string, item: JsonObject, index: Json | undefined): void {
    const found = step === 'done' ? this.#find(item.type, item.id, index) : undefined
    const isAnotherCall = found?.item.call_id && item.call_id && found.item.call_id !== item.call_id
    if (found && !isAnotherCall) {
      found.item = updated(found.item, item)
      if (item.arguments) found.pieces = undefined
    } else this.#open({ ...item }, { item_id: item.id, output_index: index })
    this.#noteContent([item])
  }

  #pushResponse(type: string, response: JsonObject): void {
    this.#response = updated(this.#response, response)
    if (!FINAL_EVENTS.includes(type)) return
    this.#response.status = response.status ?? (type === 'response.done' ? 'completed' : type.slice('response.'.length))
    this.finished = this.terminated = true
    this.#noteContent(asArray(response.output).filter(isObject))
  }

  #noteContent(items: JsonObject[]): void {
    this.started ||= Object.values(readItems(items)).some((said) => said.length > 0)
  }

  /** Gateways give every item index 0, or a new id in every event, or neither an index nor an id. */
  #find(type: Json | undefined, id: Json | undefined, index: Json | undefined): OpenItem | undefined {
    const last = id == null && index == null ? this.#openItems.at(-1) : undefined
    const [byId, byIndex] = [this.#known.get(id), this.#known.get(index)]
    const agreed = byIndex?.item.id === id ? byIndex : undefined
    return [agreed, byId, byIndex, last].find((open) => open?.item.type === type)
  }

  #open(item: JsonObject, { item_id, output_index }: JsonObject): OpenItem {
    const open = { item: item_id ? { id: item_id, ...item } : item, parts: new Map() }
    this.#openItems.push(open)
    if (item_id) this.#known.set(item_id, open)
    if (output_index != null) this.#known.set(output_index, open)
    return open
  }

  /** The final response's items, unless it lists fewer than were streamed. */
  #items(): JsonObject[] {
    for (const { item, pieces } of this.#openItems) if (pieces) item.arguments = joinArguments(pieces)
    const streamed = this.#openItems.map((open) => open.item)
    const final = this.finished ? asArray(this.#response.output).filter(isObject) : []
    if (final.length < streamed.length) return streamed
    return final.map((item, index) => updated(this.#find(item.type, item.id, index)?.item, item))
  }
}

function readUsage(usage: JsonObject): Partial<Usage> | null {
  const [input, output] = [asNumber(usage.input_tokens), asNumber(usage.output_tokens)]
  const { cached_tokens: read, cache_write_tokens: written } = asObject(usage.input_tokens_details)
  const reasoning = asNumber(asObject(usage.output_tokens_details).reasoning_tokens)
  // Some providers count reasoning in the total alone.
  const isApart = usage.total_tokens === (input ?? 0) + (output ?? 0) + (reasoning ?? 0)
  return usageFrom({ input, output, read, written, reasoning }, { output: isApart ? [reasoning] : [] })
}

/** The native message is the list of output items. */
function completionFrom(response: JsonObject, output: JsonObject[]): CompletionResponse {
  const items = withoutRepeatedCalls(output, callOf)
  return completionResponse({
    ...readItems(items),
    answer: answerIn(items),
    provider_calls: providerCallsIn(items),
    media: mediaIn(items),
    usage: readUsage(asObject(response.usage)),
    model: asString(response.model),
    finish_reason: asString(asObject(response.incomplete_details).reason) || asString(response.status),
    id: asString(response.id),
    native: items.length > 0 ? { wire: 'openai-responses', message: items } : null,
  })
}

export function readReply(body: JsonObject): CompletionResponse | undefined {
  if (body.object !== 'response' && !Array.isArray(body.output)) return undefined
  return completionFrom(body, asArray(body.output).filter(isObject))
}

/** An error is an `error` event (flat, or with an `error` member), a failed response, or an HTTP error's body. */
export function readError(data: JsonObject, eventName: string | null): ReportedError | undefined {
  const response = isObject(data.response) ? data.response : data
  const failed = data.type === 'response.failed' || (response.status === 'failed' && !data.type)
  const reported = failed
    ? describeError({ error: response.error ?? 'The response failed, and the provider gave no reason.' })
    : readErrorMember(data, eventName)
  // Codes such as `image_too_large` imply no status, and a second try would end the same way.
  return reported && /image|policy|residency/.test(reported.code ?? '') ? { ...reported, status: 400 } : reported
}
