import { keptHeaders } from '../../cassette/headers.ts'
import type { Ending, Exchange, RecordedRequest } from '../../cassette/log.ts'
import { now } from '../../core/clock.ts'
import { LIMITS } from '../../core/limits.ts'
import { BodySplitter } from '../../wire/framing/body-splitter.ts'
import { wireOf } from '../../wire/registry.ts'
import { isSettled } from '../../wire/reply/read-reply.ts'
import type { Call, Upstream } from '../call.ts'
import { ResponseBodyQueue, responseOf } from '../response-body.ts'

interface Listener {
  /** A chunk has arrived. */
  received(): void
  /** Gives the error that the client gets. */
  tooLarge(): Error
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

    const { response } = this.exchange
    response.status = real.status
    response.headers = keptHeaders(real.headers, extraHeaders)
    this.#splitter = new BodySplitter(response.headers['content-type'], wireOf(this.#call) !== undefined)
    const body = new ResponseBodyQueue(this.#call.signal)
    this.#body = body
    body.onGone = this.#abort
    void this.#pump(real, body)

    const headers = new Headers(real.headers)
    for (const name of ['content-encoding', 'content-length', 'transfer-encoding']) headers.delete(name)
    return responseOf(body, real.status, headers, real.statusText)
  }

  /** Only the first ending counts. */
  end(how: Ending): void {
    if (this.#ended) return
    this.#ended = true
    this.#listener.ended()
    this.#call.signal?.removeEventListener('abort', this.#abort)
    this.#keep(this.#splitter?.end() ?? [])
    const { response } = this.exchange
    // A client may hang up as soon as it has the terminator. Nothing is missing then.
    const wire = how === 'aborted' || how === 'open' ? wireOf(this.#call) : undefined
    response.end = wire && isSettled(wire, response) ? 'complete' : how
    if (response.end === 'aborted') response.endDelay = this.#nextDelay()
    if (how === 'open') this.#body?.finish()
    if (how !== 'complete') this.#upstream.abort(this.#call.signal?.reason)
  }

  readonly #abort = () => this.end('aborted')

  /** Reads the reply at the network's pace. A clone would not do: if the app never read its copy, ours would stall. */
  async #pump(real: Response, body: ResponseBodyQueue): Promise<void> {
    let size = 0
    try {
      for await (const chunk of real.body ?? []) {
        if (this.#ended) return
        size += chunk.length
        this.#listener.received()
        if (size > LIMITS.bodyBytes) throw this.#dropBody()
        this.#keep(this.#splitter?.push(Buffer.from(chunk)) ?? [])
        body.push([chunk])
      }
      this.end('complete')
      body.finish()
    } catch (error) {
      this.end('reset')
      body.finish({ error })
    }
  }

  /** Frees the part of a body that is too large, and gives the error for the client. */
  #dropBody(): Error {
    this.#splitter = undefined
    Object.assign(this.exchange.response, { frames: [], delays: [] })
    return this.#listener.tooLarge()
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
