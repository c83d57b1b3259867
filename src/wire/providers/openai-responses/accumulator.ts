import { asArray, asObject, asString, isObject, type Json, type JsonObject, own } from '../../../core/json/values.ts'
import type { Accumulator } from '../../contract.ts'
import type { RawEvent } from '../../framing/framing.ts'
import type { CompletionResponse } from '../../model/completion.ts'
import { readItems } from './items.ts'
import { completionFrom } from './reply.ts'
import { STREAMED_TEXTS, type StreamedText } from './streamed-texts.ts'

const FINAL_EVENTS = ['response.completed', 'response.incomplete', 'response.cancelled', 'response.done']

/** An output item while it streams. */
interface Draft {
  item: JsonObject
  /** Its parts, by list, type and index. */
  parts: Map<string, JsonObject>
}

const isBlank = (value: Json | undefined) => value == null || value === '' || (Array.isArray(value) && !value.length)

/** A later copy of an item. Some providers leave out of it what they have streamed, so its blanks are filled in. */
function updated(earlier: JsonObject | undefined, later: JsonObject): JsonObject {
  const kept = Object.entries(earlier ?? {}).filter(([key, value]) => !isBlank(value) && isBlank(own(later, key)))
  return { ...later, ...Object.fromEntries(kept) }
}

/** The object that holds a streamed text: the item, or the part that the event names, which is made if it is new. */
function holderOf(draft: Draft, { part }: StreamedText, data: JsonObject): JsonObject {
  if (!part) return draft.item
  const key = `${part.type}:${data[`${part.list}_index`] ?? 0}`
  let holder = draft.parts.get(key)
  if (!holder) {
    holder = part.type === 'output_text' ? { type: part.type, annotations: [] } : { type: part.type }
    draft.parts.set(key, holder)
    const streamed = new Set<Json>(draft.parts.values())
    draft.item[part.list] = [...asArray(draft.item[part.list]).filter((other) => streamed.has(other)), holder]
  }
  return holder
}

/** Every item is sent up to three times: in deltas, when it is done, and in the final response. Any one is enough. */
export class ResponsesAccumulator implements Accumulator {
  started = false
  finished = false
  terminated = false
  #response: JsonObject = {}
  readonly #drafts: Draft[] = []
  /** Drafts by item id (a string) and by output index (a number). */
  readonly #known = new Map<Json | undefined, Draft>()

  push(data: JsonObject | undefined, event: RawEvent): void {
    if (!data) {
      this.terminated ||= event.data === '[DONE]'
      return
    }
    const type = asString(data.type) || (event.name ?? '')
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

  /** Gives the object that holds the text. */
  #pushText(text: StreamedText, step: string, data: JsonObject): JsonObject | undefined {
    const piece = asString(step === 'delta' ? data.delta : data[text.member])
    if (!piece) return undefined
    const draft =
      this.#find(text.item, data.item_id, data.output_index) ??
      this.#open(text.item === 'message' ? { type: text.item, role: 'assistant' } : { type: text.item }, data)
    const holder = holderOf(draft, text, data)
    holder[text.member] = step === 'delta' ? asString(holder[text.member]) + piece : piece
    if (data.name) draft.item.name ||= data.name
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
    if (found && !isAnotherCall) found.item = updated(found.item, item)
    else this.#open({ ...item }, { item_id: item.id, output_index: index })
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
  #find(type: Json | undefined, id: Json | undefined, index: Json | undefined): Draft | undefined {
    const last = id == null && index == null ? this.#drafts.at(-1) : undefined
    const [byId, byIndex] = [this.#known.get(id), this.#known.get(index)]
    const agreed = byIndex?.item.id === id ? byIndex : undefined
    return [agreed, byId, byIndex, last].find((draft) => draft?.item.type === type)
  }

  #open(item: JsonObject, { item_id, output_index }: JsonObject): Draft {
    const draft = { item: item_id ? { id: item_id, ...item } : item, parts: new Map() }
    this.#drafts.push(draft)
    if (item_id) this.#known.set(item_id, draft)
    if (output_index != null) this.#known.set(output_index, draft)
    return draft
  }

  /** The final response's items, unless it lists fewer than were streamed. */
  #items(): JsonObject[] {
    const streamed = this.#drafts.map((draft) => draft.item)
    const final = this.finished ? asArray(this.#response.output).filter(isObject) : []
    if (final.length < streamed.length) return streamed
    return final.map((item, index) => updated(this.#find(item.type, item.id, index)?.item, item))
  }
}
