// What a cassette holds, in memory: one list of entries, each an HTTP exchange or a call of a wrapped tool.

import type { Json, JsonObject } from '../core/json/values.ts'
import type { Rules } from '../values/rules.ts'
import type { ReplyEnd } from '../wire/reply/reply-reader.ts'

export interface RecordedRequest {
  method: string
  url: string
  /** For the handshake or a message of a WebSocket, that socket's number in the recording. */
  socket?: number
  /**
   * The few headers that change what a model does, such as `anthropic-beta`, by their lower-case names.
   * `undefined` where they are not known, as in format 1, and then they are not compared.
   */
  headers?: Record<string, string>
  /** A JSON body, as a value. Requests of one conversation share their history by reference: never mutate it. */
  json?: Json
  /** Any other body. */
  bytes?: Uint8Array
}

/**
 * How a response ended: `complete`, `reset` by the network or the server, `aborted` by the client,
 * or still `open` when the recording was closed.
 */
export type Ending = ReplyEnd

export interface RecordedResponse {
  /** 0 when the exchange ended before any response. */
  status: number
  /** Only when it is not the usual one for the status. */
  statusText?: string
  /** Lower-case names. */
  headers: Record<string, string>
  /** The decompressed body, one event each. A body that is no stream is one frame, and an empty one has none. */
  frames: Uint8Array[]
  /** Whole milliseconds before each frame, the first counted from sending the request. `null` when not measured. */
  delays: number[] | null
  end: Ending
  /** For an abort, the milliseconds from the last frame to it. */
  endDelay?: number
  /** The app is not known to have read the body to its end, so a replay does not ask that of it. */
  unread?: boolean
}

/** When an entry happened in its run. Format 1 and imported traffic have none of this. */
export interface Timing {
  /** Unique within one recording, for `waits` to refer to. It is not the number that the file shows. */
  id?: number
  /** The number that the file showed, as in `call: 4`. Saving keeps it, so that a new entry renumbers no other. */
  number?: number
  /** Whole milliseconds from the start of the run to the start of this entry. */
  at?: number
  /** What other entries did while this one was under way. A run with one call at a time has none. */
  waits?: Wait[]
}

/** A part of an entry came only after another entry had begun, or had ended. */
export type Wait = {
  /** The index of the reply's frame that came after. Without one, it is the entry's end. */
  frame?: number
  /** The other entry's `id`. */
  entry: number
  until: 'began' | 'ended'
}

export interface Exchange extends Timing {
  request: RecordedRequest
  response: RecordedResponse
  /** The request was edited by `respool accept`, so the reply answers an older prompt. */
  accepted?: boolean
  /** The number of the call that its request continued in the file. Saving keeps to that while it is about as short. */
  continues?: number
  /** Where the exchange starts in the file that it was read from. */
  line?: number
  /** The reader saw no placeholder anywhere in the file, so nothing here needs filling in. */
  verbatim?: boolean
}

/**
 * One call of a tool wrapped by `cassette.tool`. With neither `result` nor `error`, it returned `undefined`.
 * Its values are tagged JSON, as core/json/tagged.ts writes it.
 */
export interface ToolEntry extends Timing {
  name: string
  args: Json[]
  /** The call was first stored in format 1, so the options beside its signal are not known, and are not compared. */
  withoutOptions?: boolean
  result?: Json
  /** With the error's own members, such as `code`. If what was thrown is no error, it is in `thrown`. */
  error?: { name: string; message: string } & JsonObject
  /** The call had not finished when the recording did. */
  unfinished?: boolean
  /** Whole milliseconds that it ran for. */
  took?: number
  line?: number
}

/** One thing that a run did. */
export type Entry = Exchange | ToolEntry

/** What a cassette holds. Secrets and variables are placeholders here. */
export interface Recording {
  /** The test that owns the cassette: its file, suites and title. `respool prune` goes by this. */
  test?: string[]
  /** In the order in which they began. */
  entries: Entry[]
  /** The masks and ignored paths that it was recorded with. */
  rules?: Rules
  /** For each variable, marks that tell something of its recorded value, joined by spaces. Each kind of value has its own. */
  variables: Record<string, string>
}

export const isExchange = (entry: Entry): entry is Exchange => 'request' in entry
const isToolEntry = (entry: Entry): entry is ToolEntry => 'args' in entry

export const exchangesOf = ({ entries }: { entries: readonly Entry[] }): Exchange[] => entries.filter(isExchange)
export const toolEntriesOf = ({ entries }: Pick<Recording, 'entries'>): ToolEntry[] => entries.filter(isToolEntry)

export const sameFrames = (a: Uint8Array[], b: Uint8Array[]): boolean =>
  a.length === b.length && a.every((frame, i) => Buffer.compare(frame, b[i] as Uint8Array) === 0)
