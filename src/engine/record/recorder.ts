import { learnFromArguments, learnFromOutcome, learnFromRequest, noteModelReply } from '../../cassette/credentials.ts'
import type { Entry, Exchange, RecordedRequest, ToolEntry } from '../../cassette/log.ts'
import { SharedParts } from '../../cassette/request-body.ts'
import { now, sleep } from '../../core/clock.ts'
import { RespoolError } from '../../core/errors.ts'
import type { Json } from '../../core/json/values.ts'
import type { Bindings } from '../../values/bindings.ts'
import { searchable } from '../../values/edit/rewrite.ts'
import { credentialsInHeaders } from '../../values/secrets/credentials.ts'
import { wireOf } from '../../wire/registry.ts'
import type { Call, Upstream } from '../call.ts'
import type { Timeline } from '../order/timeline.ts'
import { markIfUnread } from '../reading.ts'
import type { ResponseBodyQueue } from '../response-body.ts'
import type { SessionSettings } from '../settings.ts'
import { storedError, storedResult } from '../tool-values.ts'
import { ExchangeRecorder } from './exchange-recorder.ts'

/** At the end, a reply that is still arriving is waited for until it is silent this long, or the longest wait is up. */
const SILENCE_MS = 400
const LONGEST_WAIT_MS = 5000

interface Listener {
  /** An entry has begun. It is filled in as its reply or result arrives. */
  began(entry: Entry): void
  /** Something went by that cannot be stored. */
  failed(error: RespoolError): void
}

/** Follows one entry. */
export interface Follower {
  began(entry: Entry): void
  ended(entry: Entry): void
}

/** Makes calls for real. The app gets each reply and result untouched, and the listener an entry for it. */
export class Recorder {
  readonly #bindings: Bindings
  readonly #timeline: Timeline
  readonly #settings: SessionSettings
  readonly #listener: Listener
  readonly #parts = new SharedParts()
  readonly #underWay = new Set<ExchangeRecorder>()
  /** The entries that have ended since the last request. */
  readonly #ended: Entry[] = []
  /** The exchanges that `markUnread` has not seen yet, each with the body that the app reads once there is one. */
  readonly #bodies = new Map<Exchange, ResponseBodyQueue | undefined>()
  #lastReceived = 0

  constructor(bindings: Bindings, timeline: Timeline, settings: SessionSettings, listener: Listener) {
    this.#bindings = bindings
    this.#timeline = timeline
    this.#settings = settings
    this.#listener = listener
  }

  async forward(call: Call, request: RecordedRequest, upstream: Upstream, follower?: Follower): Promise<Response> {
    this.#learnFromEnded()
    const recorder: ExchangeRecorder = new ExchangeRecorder(call, this.#noteRequest(call, request), {
      opened: (body) => this.#bodies.set(recorder.exchange, body),
      reached: (frame) => track.frame(frame),
      received: () => {
        this.#lastReceived = now()
      },
      tooLarge: (limit) => this.#tooLarge(call, limit),
      ended: () => {
        track.end()
        this.#underWay.delete(recorder)
        this.#ended.push(recorder.exchange)
        follower?.ended(recorder.exchange)
      },
    })
    // A model's reply matters as a whole, while each event of another stream may answer a request of its own.
    const track = this.#timeline.begin(
      recorder.exchange,
      wireOf(recorder.exchange.request) === undefined || call.channel !== undefined,
    )
    this.#listener.began(recorder.exchange)
    follower?.began(recorder.exchange)
    this.#underWay.add(recorder)
    this.#bodies.set(recorder.exchange, undefined)
    const response = await recorder.forward(upstream, this.#settings.headers ?? [])
    this.#bindings.secrets.learn(credentialsInHeaders(response.headers))
    return response
  }

  /** For the user's own side traffic, whose body is not stored. Its reply may still repeat a secret from that body. */
  forwardMarked(call: Call, request: RecordedRequest, upstream: Upstream): Promise<Response> {
    learnFromRequest(this.#bindings.secrets, request, call.headers())
    const { method, url, socket } = request
    return this.forward(call, { method, url, ...(socket && { socket }) }, upstream)
  }

  async runTool(name: string, args: Json[], run: () => Promise<unknown>, follower?: Follower): Promise<unknown> {
    const entry: ToolEntry = { name, args, unfinished: true }
    this.#learnFromEnded()
    // A harness may start a tool while the reply that calls it is still arriving.
    for (const { exchange } of this.#underWay) noteModelReply(this.#bindings.secrets, exchange)
    this.#note(args)
    learnFromArguments(this.#bindings.secrets, args)
    const track = this.#timeline.begin(entry)
    this.#listener.began(entry)
    follower?.began(entry)
    try {
      const result = await run().catch((thrown) => {
        entry.error = storedError(thrown)
        throw thrown
      })
      if (result !== undefined) entry.result = this.#storedResult(name, result)
      return result
    } finally {
      delete entry.unfinished
      entry.took = track.end()
      this.#ended.push(entry)
      follower?.ended(entry)
      this.#note(entry.result ?? entry.error ?? null)
    }
  }

  /** Waits for the replies that are still making progress. */
  async drain(): Promise<void> {
    const start = now()
    const silence = () => now() - Math.max(start, this.#lastReceived)
    while (this.#underWay.size > 0 && silence() < SILENCE_MS && now() - start < LONGEST_WAIT_MS) await sleep(5)
  }

  /** Ends the exchanges that are still under way. */
  stop(): void {
    for (const recorder of this.#underWay) recorder.end('open')
    this.markUnread()
  }

  /** Marks the replies that the app has not read by now. A replay checks at the same moments, so a mark stays. */
  markUnread(): void {
    for (const [exchange, body] of this.#bodies) markIfUnread(exchange, body?.taken ?? 0)
    this.#bodies.clear()
  }

  /** What a reply issued or made up must be known as that before the app sends it on. */
  #learnFromEnded(): void {
    for (const entry of this.#ended.splice(0)) learnFromOutcome(this.#bindings.secrets, entry)
  }

  /** Temporary folders, the date and the environment may not last until the log is redacted, so they are noted now. */
  #note(value: Json): void {
    this.#bindings.secrets.learnEnvironment()
    this.#bindings.run.note(value)
  }

  #noteRequest(call: Call, request: RecordedRequest): RecordedRequest {
    const { run, secrets } = this.#bindings
    this.#note(request.bytes ? [request.url, searchable(request.bytes).text] : request.url)
    const json = request.json === undefined ? undefined : this.#parts.share(request.json, (part) => run.note(part))
    const shared = json === undefined ? request : { ...request, json }
    learnFromRequest(secrets, shared, call.headers())
    return shared
  }

  /** A result that cannot be stored fails the recording, even if the harness catches the error. */
  #storedResult(name: string, result: unknown): Json {
    try {
      return storedResult(name, result)
    } catch (error) {
      this.#listener.failed(error as RespoolError)
      throw error
    }
  }

  #tooLarge({ method, url }: Call, limit: string): RespoolError {
    const problem = `The reply to ${method} ${this.#bindings.secrets.scrubUrl(url.href)} is over the limit of ${limit}.`
    const error = new RespoolError('refused', `${problem} To record the rest, ${this.#settings.advice.leaveOut}.`)
    this.#listener.failed(error)
    return error
  }
}
