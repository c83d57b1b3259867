// What a cassette holds, in memory: one list of entries, each an HTTP exchange or a call of a wrapped tool.
import type { Json, JsonObject } from '../core/json/values.ts'
import type { ReplyEnd } from '../wire/reply/reply-reader.ts'

export interface RecordedRequest {
  method: string
  url: string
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
  /** Lower-case names. */
  headers: Record<string, string>
  /** The decompressed body, one event each. A body that is no stream is one frame, and an empty one has none. */
  frames: Uint8Array[]
  /** Whole milliseconds before each frame, the first counted from sending the request. `null` when not measured. */
  delays: number[] | null
  end: Ending
  /** For an abort, the milliseconds from the last frame to it. */
  endDelay?: number
}

export interface Exchange {
  request: RecordedRequest
  response: RecordedResponse
  /** The request was edited by `respool accept`, so the reply answers an older prompt. */
  accepted?: boolean
  /** Where the exchange starts in the file that it was read from. */
  line?: number
  /** The reader saw no placeholder anywhere in the file, so nothing here needs filling in. */
  verbatim?: boolean
}

/** One call of a tool wrapped by `cassette.tool`. With neither `result` nor `error`, it returned `undefined`. */
export interface ToolEntry {
  name: string
  args: Json[]
  result?: Json
  /** With the error's own plain members, such as `code`. If what was thrown is no error, it is in `thrown`. */
  error?: { name: string; message: string } & JsonObject
  /** The call had not finished when the recording did. */
  unfinished?: boolean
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
  /** For each variable, the fingerprints of the texts that it replaced, or for `today` the days, joined by spaces. */
  variables: Record<string, string>
}

export const isExchange = (entry: Entry): entry is Exchange => 'request' in entry
export const isToolEntry = (entry: Entry): entry is ToolEntry => 'args' in entry

export const exchangesOf = ({ entries }: Pick<Recording, 'entries'>): Exchange[] => entries.filter(isExchange)
export const toolEntriesOf = ({ entries }: Pick<Recording, 'entries'>): ToolEntry[] => entries.filter(isToolEntry)

/** The recording with other exchanges, and the same calls of wrapped tools. */
export function withExchanges(recording: Recording, exchanges: Exchange[]): Recording {
  return { ...recording, entries: [...exchanges, ...toolEntriesOf(recording)] }
}
