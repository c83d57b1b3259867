import { decodedHeaders, keptHeaders } from '../../cassette/headers.ts'
import type { Ending, Exchange, RecordedRequest } from '../../cassette/log.ts'
import { nextMacrotask, now } from '../../core/clock.ts'
import { LIMITS, mebibytes } from '../../core/limits.ts'
import { BodySplitter } from '../../wire/framing/body-splitter.ts'
import { isAnswered } from '../../wire/mcp/messages.ts'
import { wireOf } from '../../wire/registry.ts'
import { isSettled } from '../../wire/reply/read-reply.ts'
import type { Call, Upstream } from '../call.ts'
import { hasBody, ResponseBodyQueue, responseOf, usualStatusText } from '../response-body.ts'

interface Listener {
  /** The reply has begun, and the app reads it from `body`. */
  opened(body: ResponseBodyQueue): void
  /** The app is about to get the frame with this index, or for 0 the head. */
  reached(frame: number): void
  /** A chunk has arrived. */
  received(): void
  /** Gives the error that the client gets. */
  tooLarge(limit: string): Error
  ended(): void
}

/** The recording of one exchange: its reply goes to the client as it arrives, and into `exchange` with its timing. */
export class ExchangeRecorder {
  readonly exchange: Exchange
  readonly #call: Call
  readonly #listener: Listener
  readonly #upstream = new AbortController()
  readonly #sentAt = now()
  /** The sum of the delays so far, so that their rounding does not add up. */
  #elapsed = 0
  /** How many bytes have arrived, and how many of them are in whole frames. */
  #received = 0
  #framed = 0
  #announcedLength: number | undefined
  #splitter: BodySplitter | undefined
  #body: ResponseBodyQueue | undefined
  #ended = false

  constructor(call: Call, request: RecordedRequest, listener: Listener) {
    this.exchange = { request, response: { status: 0, headers: {}, frames: [], delays: [], end: 'open' } }
    this.#call = call
    this.#listener = listener
  }

  /** `extraHeaders` names response headers to keep beside the usual ones. */
  async forward(upstream: Upstream, extraHeaders: string[]): Promise<Response> {
    const { signal } = this.#upstream
    this.#call.signal?.addEventListener('abort', this.#abort)
    const real = await upstream(signal).catch((error) => {
      this.end('reset')
      throw error
    })
    signal.throwIfAborted()
    this.#listener.reached(0)

    const { response } = this.exchange
    const { status } = real
    const withBody = hasBody(this.#call.method, status)
    const headers = decodedHeaders(real.headers, withBody)
    // HTTP/2 has no status text, and which version is spoken is not the app's concern.
    const statusText = real.statusText || usualStatusText(status)
    response.status = status
    if (statusText !== usualStatusText(status)) response.statusText = statusText
    response.headers = keptHeaders(this.exchange.request, headers, extraHeaders)
    if (!withBody) {
      this.end('complete')
      return responseOf(null, { status, statusText, headers })
    }

    this.#announcedLength = Number(headers.find(([name]) => name === 'content-length')?.[1])
    this.#splitter = new BodySplitter(response.headers['content-type'], wireOf(this.exchange.request) !== undefined)
    const body = new ResponseBodyQueue(this.#call.signal)
    this.#body = body
    this.#listener.opened(body)
    body.onGone(this.#abort)
    const pumping = this.#pump(real, body)
    // A short body comes with its head. If the app got the head first, its next call would seem to overlap this one.
    if (this.#announcedLength >= 0) await Promise.race([pumping, nextMacrotask()])
    return responseOf(body.stream, { status, statusText, headers })
  }

  /** Only the first ending counts. */
  end(how: Ending): void {
    if (this.#ended) return
    this.#ended = true
    this.#call.signal?.removeEventListener('abort', this.#abort)
    this.#keep(this.#splitter?.end() ?? [])
    const { response } = this.exchange
    // A client may hang up as soon as it has the terminator or the last byte. Nothing is missing then.
    response.end = (how === 'aborted' || how === 'open') && this.#isWhole() ? 'complete' : how
    if (response.end === 'aborted') response.endDelay = this.#nextDelay()
    this.#listener.ended()
    if (how === 'open') this.#body?.finish()
    if (how !== 'complete') this.#upstream.abort(this.#call.signal?.reason)
  }

  #isWhole(): boolean {
    const wire = wireOf(this.exchange.request)
    // Unless it is a model call, a socket's message is owed no particular reply.
    if (this.#call.channel && !wire) return this.exchange.response.status > 0
    if (this.#received === this.#announcedLength) return true
    return wire ? isSettled(wire, this.exchange.response) : isAnswered(this.exchange)
  }

  readonly #abort = () => this.end('aborted')

  /** Reads the reply at the network's pace. A clone would not do: if the app never read its copy, ours would stall. */
  async #pump(real: Response, body: ResponseBodyQueue): Promise<void> {
    try {
      for await (const chunk of real.body ?? []) {
        if (this.#ended) return
        this.#received += chunk.length
        this.#listener.received()
        if (this.#received > LIMITS.bodyBytes) throw this.#dropBody(mebibytes(LIMITS.bodyBytes))
        if (this.exchange.response.frames.length > LIMITS.events)
          throw this.#dropBody(`${LIMITS.events / 1e6} million events`)
        body.push(this.#split(Buffer.from(chunk)))
      }
      this.end('complete')
      body.finish()
    } catch (error) {
      this.end('reset')
      body.finish({ error })
    }
  }

  /**
   * Keeps the events that a chunk completes, and gives the chunk cut where they end. An app that stops at one event then
   * takes no more than it will on replay, even if the network brought the whole stream at once.
   */
  #split(chunk: Uint8Array): Uint8Array[] {
    const frames = this.#splitter?.push(chunk) ?? []
    if (frames.length > 0) this.#listener.reached(this.exchange.response.frames.length)
    this.#keep(frames)
    const offset = this.#received - chunk.length
    const ends = frames.map(({ length }) => {
      this.#framed += length
      return Math.max(0, this.#framed - offset)
    })
    return [0, ...ends].map((start, i) => chunk.subarray(start, ends[i]))
  }

  /** Frees the part of a body that is too large, and gives the error for the client. */
  #dropBody(limit: string): Error {
    this.#splitter = undefined
    Object.assign(this.exchange.response, { frames: [], delays: [] })
    return this.#listener.tooLarge(limit)
  }

  #keep(frames: Uint8Array[]): void {
    const { response } = this.exchange
    for (const frame of frames) {
      response.frames.push(frame)
      response.delays?.push(this.#nextDelay())
    }
  }

  #nextDelay(): number {
    const delay = Math.round(now() - this.#sentAt) - this.#elapsed
    this.#elapsed += delay
    return delay
  }
}
