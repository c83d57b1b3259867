// Whether the app reads its replies. An agent that drops the last reply sends every recorded request, so matching alone
// would pass it. A recording marks each reply that was left `unread`, and a replay asks that all the others are read.
//
// A replay is instant. Where the cassette has no order, as in format 1, or where the agent races the heads of streams,
// an unchanged agent can drop a reply that it had time to read when it was recorded:
//
//   recorded   title ──┤                 replayed   title ─────✕    The answer now ends first, and the agent
//              answer ───────┤ abort()              answer ──┤ abort()    aborts what is left, as it always did.
//
// So a dropped reply fails the run only when timing cannot explain it.
import type { Exchange, RecordedResponse } from '../cassette/log.ts'
import { nextMacrotask, now, sleep } from '../core/clock.ts'
import { type Json, jsonEqual } from '../core/json/values.ts'
import type { Wire } from '../wire/contract.ts'
import { wireOf } from '../wire/registry.ts'
import { ProviderError } from '../wire/reply/provider-error.ts'
import { outcomeOf } from '../wire/reply/read-reply.ts'
import { type ResponseBodyQueue, sizeOf } from './response-body.ts'

/** A reader that takes nothing for this long has stopped. */
const SILENCE_MS = 400

/** How far the proxy's writing can be ahead of a client that is about to hang up. */
const PROXY_LEAD = { ms: 100, bytes: 1 << 20 }

/** Clients drop the bodies of errors and redirects, and a reply that broke off has no end to read to. */
const isWorthReading = ({ status, end, frames }: RecordedResponse) =>
  status >= 200 && status < 300 && end === 'complete' && frames.length > 0

/** Marks a reply that is being recorded, if the app has so far `taken` too few of its bytes. */
export function markIfUnread(exchange: Exchange, taken: number): void {
  const { request, response } = exchange
  // A socket pushes its messages, so nothing shows what the app has read.
  if (request.socket !== undefined) return
  const isUnread = isWorthReading(response) ? !reachesEnd(exchange, taken) : response.end === 'open'
  if (isUnread) response.unread = true
}

/** For a model's stream, its last content is the end. Only the finish reason, the usage and the terminator follow. */
function reachesEnd({ request, response }: Exchange, taken: number): boolean {
  if (taken >= sizeOf(response.frames)) return true
  const wire = wireOf(request)
  const frames = response.frames.slice(0, framesWithin(response, taken))
  if (!wire || frames.length === 0) return false
  return jsonEqual(contentOf(wire, { ...response, frames }), contentOf(wire, response))
}

function framesWithin({ frames }: RecordedResponse, bytes: number): number {
  let size = 0
  for (const [i, { length }] of frames.entries()) {
    size += length
    if (size > bytes) return i
  }
  return frames.length
}

function contentOf(wire: Wire, reply: RecordedResponse): Json {
  const outcome = outcomeOf(wire, reply)
  const completion = outcome instanceof ProviderError ? outcome.partial : outcome
  return completion && [completion.text, completion.tool_calls.map((call) => [call.name, call.arguments])]
}

/** A reply that the recording read to its end, and this run did not. */
export interface DroppedReply {
  exchange: Exchange
  /** How many of its events the app took. */
  events: number
  hungUp: boolean
}

/** One reply of a replay. */
interface Watched {
  /** As it is in the recording. */
  exchange: Exchange
  /** With the reply that is played. */
  played: Exchange
  size: number
  body: ResponseBodyQueue
  began: number
  /** When the app was seen to be done with it. Until then, infinity. */
  left: number
  /** Timing explains why the app hung up. */
  excused?: boolean
}

/** Watches how the app reads the replies of a replay. */
export class ReplyWatcher {
  /** The replies that the app is not done with. */
  readonly #open = new Set<Watched>()
  /** The replies that it hung up on before their end. */
  readonly #cut: Watched[] = []
  /** The replies that it read although the recording had not. Each may have won a race that another won then. */
  readonly #newWinners: Watched[] = []
  /** How many calls have come to their end. */
  #ended = 0

  watch(exchange: Exchange, response: RecordedResponse, body: ResponseBodyQueue, viaProxy = false): void {
    this.#noteEnded()
    const played = { ...exchange, response }
    const watched: Watched = { exchange, played, size: sizeOf(response.frames), body, began: now(), left: Infinity }
    const endedBefore = this.#ended
    this.#open.add(watched)
    body.onGone(() => {
      if (!this.#open.has(watched)) return
      if (isError(watched) || reachesEnd(played, body.taken)) return this.#end(watched)
      this.#leave(watched)
      // An error can make the app give up its other calls without being read.
      this.#noteEnded(isError)
      const wasOvertaken = this.#ended > endedBefore
      // Under `speed`, a time-out may strike while the app waits. The proxy is always waiting, whatever its client does.
      const wasKeptWaiting = body.isAwaited && (!viaProxy || watched.left - watched.began >= durationOf(response))
      watched.excused = wasOvertaken || wasKeptWaiting || (viaProxy && isWithinLead(response, body.taken))
      this.#cut.push(watched)
    })
  }

  /** A wrapped tool has returned. */
  noteToolEnd(): void {
    this.#ended++
  }

  /** The replies that the app has dropped. It waits for as long as it takes to tell a slow reader from none. */
  async dropped(): Promise<DroppedReply[]> {
    const stalled = await this.#stalled()
    const lostRace = ({ began, left }: Watched) => this.#newWinners.some((it) => it.began < left && began < it.left)
    const dropped = [...this.#cut, ...stalled].filter((it) => isDemanded(it) && !it.excused && !lostRace(it))
    return dropped.map((watched) => {
      const { exchange, played, body } = watched
      return { exchange, events: framesWithin(played.response, body.taken), hungUp: this.#cut.includes(watched) }
    })
  }

  /** The replies that are neither hung up on nor being read. */
  async #stalled(): Promise<Watched[]> {
    const idle = () => {
      this.#noteEnded()
      return [...this.#open].filter((it) => isDemanded(it) && !it.body.isAwaited)
    }
    const suspects = idle()
    if (suspects.length === 0) return []
    // A pipe reads a little ahead by itself, which is no sign of a reader.
    await nextMacrotask()
    const short = suspects.filter(({ played, body }) => !reachesEnd(played, body.taken))
    const takenBefore = new Map(short.map((it) => [it, it.body.taken]))
    const stalled = () => idle().filter((it) => it.body.taken === takenBefore.get(it))
    const start = now()
    while (stalled().length > 0 && now() - start < SILENCE_MS) await sleep(2)
    return stalled()
  }

  /** Finds the replies that have been read since the last look, so that reading itself has nothing to report. */
  #noteEnded(countsAsEnded?: (watched: Watched) => boolean): void {
    for (const watched of this.#open) {
      const { size, body } = watched
      if ((size > 0 && body.taken >= size) || body.isOver || countsAsEnded?.(watched)) this.#end(watched)
    }
  }

  #end(watched: Watched): void {
    this.#leave(watched)
    this.#ended++
    if (watched.exchange.response.unread) this.#newWinners.push(watched)
  }

  #leave(watched: Watched): void {
    this.#open.delete(watched)
    watched.left = now()
  }
}

const isError = ({ played }: Watched) => played.response.status >= 300

const isDemanded = ({ exchange: { response } }: Watched) => isWorthReading(response) && !response.unread

const durationOf = ({ delays }: RecordedResponse, fromFrame = 0) =>
  (delays ?? []).slice(fromFrame).reduce((sum, delay) => sum + delay, 0)

/** Whether the rest of a reply came so quickly that the recording could have written it all to a client that was leaving. */
function isWithinLead(response: RecordedResponse, taken: number): boolean {
  const sent = framesWithin(response, taken)
  return durationOf(response, sent) < PROXY_LEAD.ms && sizeOf(response.frames) - taken < PROXY_LEAD.bytes
}
