// What a client makes up for each message. Ids count up in the order of the calls, so they are not compared, and the
// server's messages are given this run's:
//
//   recorded   → { "id": 2, "params": { "_meta": { "progressToken": 2 } } }    ← progress for 2, the result for 2
//   this run   → { "id": 5, "params": { "_meta": { "progressToken": 5 } } }    ← progress for 5, the result for 5
//
// The ids of the server's own requests are replayed as they were, so the client's responses are compared with theirs.
import { pathKey, valuesIn } from '../../core/json/spans.ts'
import {
  asObject,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  jsonEqual,
  parseJson,
} from '../../core/json/values.ts'
import { asBuffer, type Framing } from '../framing/framing.ts'
import { ANY, withMarks } from '../model/bookkeeping.ts'
import {
  isAnsweredElsewhere,
  isRequest,
  isResponse,
  keyOf,
  type McpExchange,
  type McpRequest,
  messagesIn,
  messagesSent,
  paramsOf,
} from './messages.ts'

const CLIENT_INFO = 'io.modelcontextprotocol/clientInfo'
const SUBSCRIPTION = 'io.modelcontextprotocol/subscriptionId'
const CANCELLED = 'notifications/cancelled'

export const progressTokenOf = (request: JsonObject): Json | undefined =>
  asObject(paramsOf(request)._meta).progressToken

export const isProgress = (message: JsonObject): boolean => message.method === 'notifications/progress'

const eachMessage = (body: Json, edit: (message: JsonObject) => JsonObject): Json =>
  Array.isArray(body) ? messagesIn(body).map(edit) : edit(body as JsonObject)

const withoutVersion = (holder: JsonObject, key: string): JsonObject =>
  isObject(holder[key]) ? { ...holder, [key]: withMarks(holder[key], ['version']) } : holder

/** The client's messages as they are stored: without its version, and without the context of a trace. */
export function storedMessages(body: Json): Json {
  return eachMessage(body, (message) => {
    if (!isObject(message.params)) return message
    const { params: given, ...envelope } = message
    const { _meta, ...params } = withoutVersion(given, 'clientInfo')
    const { traceparent, tracestate, baggage, ...meta } = withoutVersion(asObject(_meta), CLIENT_INFO)
    if (Object.keys(meta).length > 0) params._meta = meta
    return Object.keys(params).length > 0 ? { ...envelope, params } : envelope
  })
}

/** What is compared of stored messages. */
export function withoutIds(body: Json): Json {
  return eachMessage(body, (message) => {
    if (!isRequest(message)) return message
    if (progressTokenOf(message) === undefined) return { ...message, id: ANY }
    const params = paramsOf(message)
    return { ...message, id: ANY, params: { ...params, _meta: withMarks(asObject(params._meta), ['progressToken']) } }
  })
}

/** Where the response is on another request's stream, nothing gives it this run's id, so only the recorded one matches. */
export const allowsIds = (recorded: McpExchange, live: () => McpRequest): boolean =>
  !isAnsweredElsewhere(recorded) || jsonEqual(idsIn(recorded.request), idsIn(live()))

const idsIn = (request: McpRequest) => messagesSent(request).map(({ id = null }) => id)

/** A place where a message of the server names a request of the client. */
export interface Reference {
  by: 'id' | 'token'
  path: JsonPath
  value: Json
}

export function referencesIn(message: JsonObject): Reference[] {
  const places: [Reference['by'], string[]][] = [
    ['id', [isResponse(message) ? 'result' : 'params', '_meta', SUBSCRIPTION]],
  ]
  if (isResponse(message)) places.push(['id', ['id']])
  if (isProgress(message)) places.push(['token', ['params', 'progressToken']])
  // A server ends a subscription in this way. Those have texts for ids, where its own requests have numbers.
  if (typeof cancelledBy(message) === 'string') places.push(['id', ['params', 'requestId']])
  return places.flatMap(([by, path]) => {
    const value = path.reduce((holder: Json | undefined, key) => asObject(holder)[key], message)
    return value === undefined ? [] : { by, path, value }
  })
}

/** The id of the request that a message cancels, if it does. */
export const cancelledBy = (message: JsonObject | undefined): Json | undefined =>
  message?.method === CANCELLED ? paramsOf(message).requestId : undefined

/** The ids and progress tokens of recorded requests, paired with those of the requests that matched them. */
export class IdPairs {
  readonly #live = { id: new Map<string, Json>(), token: new Map<string, Json>() }
  readonly #recorded = new Map<string, Json>()
  readonly #others: IdPairs | undefined

  /** What these pairs lack is looked up in `others`, which learns each of them. */
  constructor(others?: IdPairs) {
    this.#others = others
  }

  add(recorded: JsonObject[], live: JsonObject[]): void {
    this.#others?.add(recorded, live)
    for (const [i, old] of recorded.entries()) {
      const fresh = live[i]
      if (!fresh || !isRequest(old)) continue
      this.#live.id.set(keyOf(old.id), fresh.id ?? null)
      this.#recorded.set(keyOf(fresh.id), old.id ?? null)
      const token = progressTokenOf(fresh)
      if (token !== undefined) this.#live.token.set(keyOf(progressTokenOf(old)), token)
    }
  }

  /** A cancellation by the client, with the id that its request has in the recording. `undefined` for all else. */
  recordedCancellation(message: JsonObject | undefined): JsonObject | undefined {
    const id = cancelledBy(message)
    const requestId = id === undefined ? id : this.#recorded.get(keyOf(id))
    return requestId === undefined ? undefined : { ...message, params: { ...paramsOf(message), requestId } }
  }

  /** A frame of the server's with this run's ids. No other byte of it changes. */
  liveFrame(frame: Uint8Array, framing: Framing): Uint8Array {
    const events = framing.read(frame)
    const [event] = events
    const data = event && this.#liveText(event.data)
    if (!event || data === undefined) return frame
    const text = asBuffer(frame).toString()
    // Data that was sent on several lines is not in the frame as one piece.
    if (!text.includes(event.data)) return Buffer.concat(framing.write(events.with(0, { ...event, data })))
    return Buffer.from(text.replace(event.data, () => data))
  }

  #liveText(text: string): string | undefined {
    const value = parseJson(text)
    const changes = new Map<string, string>()
    for (const [i, message] of messagesIn(value).entries()) {
      for (const reference of referencesIn(message)) {
        const live = keyOf(this.#liveValue(reference))
        const path = Array.isArray(value) ? [i, ...reference.path] : reference.path
        if (live !== keyOf(reference.value)) changes.set(pathKey(path), live)
      }
    }
    if (changes.size === 0) return undefined
    let [edited, at] = ['', 0]
    for (const { path, start, end } of valuesIn(text)) {
      const live = changes.get(pathKey(path))
      if (live !== undefined) [edited, at] = [edited + text.slice(at, start) + live, end]
    }
    return edited + text.slice(at)
  }

  #liveValue(reference: Reference): Json {
    const { by, value } = reference
    return this.#live[by].get(keyOf(value)) ?? (this.#others ? this.#others.#liveValue(reference) : value)
  }
}
