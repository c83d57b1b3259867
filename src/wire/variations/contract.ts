import type { Json, JsonObject } from '../../core/json/values.ts'
import type { RawEvent } from '../framing/framing.ts'

/** An event of a stream. `data` is its JSON object, or its text when it is none, as `[DONE]` is. */
export interface StreamEvent {
  name: string | null
  data: JsonObject | string
}

export interface JsonEvent extends StreamEvent {
  data: JsonObject
}

/** Cuts a text into one or more pieces. */
export type Cutter = (text: string) => string[]

/** How one wire's replies may differ and mean the same, and what it asks of a request. Only harness checks load this. */
export interface WireVariations {
  /** Several events that together say what this one does. An event that is no delta comes back alone. */
  split(event: JsonEvent, cut: Cutter): JsonEvent[]
  /** The one event that says what two neighbours do, if the wire has one. */
  merge(first: JsonEvent, second: JsonEvent): JsonEvent | undefined
  /** Corrects sequence numbers after events were added or removed. */
  renumber?(events: StreamEvent[]): StreamEvent[]
  /** An event that says nothing. */
  ping?: RawEvent
  /** A request's body without any trace of how earlier replies were fragmented, where the vendor's SDKs leave one. */
  unfragmented?(body: JsonObject): JsonObject
  unstreamed: Unstreamed
  /** In the order in which they are applied. */
  quirks: Quirk[]
  rules: RequestRules
}

/** A streamed call as it is when it is asked for without streaming. */
export interface Unstreamed {
  /** What a client may change in the body as it switches: the flag, its options and the limits on tokens. `a.b` is nested. */
  members: string[]
  /** On a wire where the URL asks for the stream, the other URL. */
  url?(streamed: string): string
  /** On a wire where a header asks for the stream, that header as it is then. */
  headers?: Record<string, string>
  /** All that the events of a whole reply say, as the JSON document that the vendor would send. */
  document(events: JsonEvent[]): JsonObject
}

/** One way in which real servers depart from what the recording shows. */
export interface Quirk {
  name: string
  /** A clause about the stream: "no delta has a role". */
  says: string
  /** Who is known to do it. */
  providers: string[]
  /** What even a correct harness cannot keep as it was. Changed requests imply a changed result. */
  alters?: 'result' | 'requests'
  apply(events: StreamEvent[]): StreamEvent[]
}

export interface Signature {
  value: string
  /** The provider refuses the results of a turn that comes back without it. */
  required: boolean
}

export interface RequestRules {
  /** Other messages may stand between a call and its result. */
  resultsAnywhere?: boolean
  /** The request leans on history that the server holds, so a result's call need not be in it. */
  refersToServer?(body: JsonObject): boolean
  /** The signed and encrypted blobs of a native assistant message. */
  signatures(message: Json): Signature[]
  /** Problems with where the tool results stand in the raw body, which `readRequest` would hide. */
  misplaced?(body: JsonObject): string[]
}
