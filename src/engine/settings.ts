// What a session is opened with, and the hooks by which a test changes its replies.
import type { Entry, RecordedRequest, RecordedResponse, Recording } from '../cassette/log.ts'
import type { RespoolError } from '../core/errors.ts'
import type { Sent } from '../wire/model-traffic.ts'
import type { Advice } from './explain/advice.ts'
import type { Normalise } from './match/matcher.ts'
import type { Policy } from './policy.ts'
import type { OtherForm } from './replay/replayer.ts'

export interface SessionSettings {
  path: string
  policy: Policy
  /** What there is to replay from. */
  recording: Recording
  /** Where that is both sides of a merge conflict, the entries that only one of them has. */
  contested?: ReadonlySet<Entry> | undefined
  /** The test that a saved cassette names as its owner. */
  test?: string[] | undefined
  /** The folder that `{{root}}` stands for. */
  root: string
  /** The commands that failures suggest. */
  advice: Advice
  /** Whether a request is the session's to handle. Any other passes through. */
  captures(url: URL, sent?: Sent): boolean
  /** The user's own part of that, which also applies to child processes. */
  capture?: ((url: URL) => boolean | undefined) | undefined
  /** More HTTPS hosts for a proxy to intercept. */
  hosts?: readonly string[] | undefined
  /** Parts of a request to leave out, beside those that the recording names. */
  ignore?: readonly string[] | undefined
  /** The user's own side traffic, beside what the recording names. */
  sideTraffic?: readonly string[] | undefined
  normalise?: Normalise
  speed?: number | undefined
  /** The longest that a reply is held for a call that does not come. */
  longestWaitMs?: number | undefined
  /** Response headers to keep beside the usual ones. */
  headers?: string[] | undefined
  /** Why the cassette may not be recorded. Every call then rejects with this, and so does closing. */
  refusal?: RespoolError | undefined
  /** Called when a save has replaced the file. */
  onSaved?: (() => Promise<void>) | undefined
  /** For a run that may save. */
  claim?: Claim | undefined
}

/** A run's claim on its file. Both throw if another recording has one. */
export interface Claim {
  /** Call this before the first live call. */
  take(): void
  guardSave<T>(save: () => T): T
}

/** A request and the recorded exchange that it matched. */
export interface Match {
  /** Its place among the recording's exchanges. */
  index: number
  /** The request as it was sent. */
  request(): RecordedRequest
  /** The recorded reply, with this run's values filled in. */
  reply: RecordedResponse
  /** Leaves the exchange unused, so that a retry finds it again. */
  putBack(): void
}

/** The one way in for faults and variations. */
export interface SessionHooks {
  /** Gives the reply to play in place of the recorded one. */
  reply?(match: Match): RecordedResponse | Promise<RecordedResponse>
  /** For a request that matches nothing: another form of a recorded request, which it may match instead. */
  otherForm?: OtherForm
  miss?(request: RecordedRequest): void
  /** A harness may give up after a fault, and leave the rest of the recording unused. */
  allowsUnused?(): boolean
}
