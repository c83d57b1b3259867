import { keptHeaders, learnFromRequest, redact } from '../cassette/capture.ts'
import type { Ending, Exchange, Recording, ToolRecord } from '../cassette/exchange.ts'
import { readRequestBody, SharedParts } from '../cassette/request-body.ts'
import { now, sleep } from '../core/clock.ts'
import { RespoolError } from '../core/errors.ts'
import type { Json } from '../core/json.ts'
import { LIMITS, mebibytes } from '../core/limits.ts'
import { Bindings } from '../scrub/bindings.ts'
import { credentialsInHeaders } from '../scrub/credentials.ts'
import { jsonRewriter, searchable } from '../scrub/rewrite.ts'
import type { RunValues } from '../scrub/run-values.ts'
import type { Secrets } from '../scrub/secrets.ts'
import { BodySplitter } from '../wire/framing/body-splitter.ts'
import { isSettled } from '../wire/read-reply.ts'
import { wireOf } from '../wire/registry.ts'
import { Feed, responseOf } from './feed.ts'
import type { Call, Handle, Upstream } from './handler.ts'

/** At the end, a reply that is still arriving is waited for until it is silent this long, or the longest wait is up. */
const SILENCE_MS = 400
const LONGEST_WAIT_MS = 5000

/** Records: forwards each call, streams the reply through untouched, and keeps what went by. */
export class Tape {
  /** What really went by, unscrubbed, in the order it started. */
  readonly log: (Exchange | ToolRecord)[] = []
  /** Why this recording cannot be saved. */
  fault: RespoolError | undefined
  readonly #run: RunValues
  readonly #secrets: Secrets
  readonly #headers: string[]
  readonly #parts = new SharedParts()
  /** How to end each exchange that is under way. */
  readonly #underWay = new Set<(end: Ending) => void>()
  #lastHeard = 0

  /** `headers` names response headers to keep beside the usual ones. */
  constructor(run: RunValues, secrets: Secrets, headers: string[]) {
    this.#run = run
    this.#secrets = secrets
    this.#headers = headers
  }

  readonly handle: Handle = (call, upstream) => this.#forward(call, upstream)

  /** Must be called when a request is made: its temporary folders, its date and its environment may not last. */
  note(value: Json): void {
    this.#run.noteToday()
    this.#secrets.learnEnvironment()
    this.#sight(value)
  }

  #sight(value: Json): void {
    jsonRewriter(this.#run.sightings)(value)
  }

  recording(): Recording {
    return redact(this.log, new Bindings(this.#run, this.#secrets))
  }

  /** Ends the exchanges still under way. With `patient`, those that are making progress may finish first. */
  async stop(patient: boolean): Promise<void> {
    const start = now()
    const silence = () => now() - Math.max(start, this.#lastHeard)
    while (patient && this.#underWay.size > 0 && silence() < SILENCE_MS && now() - start < LONGEST_WAIT_MS)
      await sleep(5)
    for (const end of this.#underWay) end('open')
  }

  #begin(call: Call): Exchange {
    const request = { method: call.method, url: call.url.href, ...readRequestBody(call.body, call.headers) }
    this.note(request.bytes ? [request.url, searchable(request.bytes).text] : request.url)
    if (request.json !== undefined) request.json = this.#parts.share(request.json, (part) => this.#sight(part))
    learnFromRequest(this.#secrets, request, call.headers())
    const exchange: Exchange = { request, response: { status: 0, headers: {}, frames: [], delays: [], end: 'open' } }
    this.log.push(exchange)
    return exchange
  }

  async #forward(call: Call, upstream: Upstream): Promise<Response> {
    const exchange = this.#begin(call)
    const { response } = exchange
    const wire = wireOf(call)
    const stop = new AbortController()
    const sentAt = now()
    let elapsed = 0
    let splitter: BodySplitter | undefined
    let feed: Feed | undefined

    const lap = () => {
      this.#lastHeard = now()
      const delay = Math.round(this.#lastHeard - sentAt) - elapsed
      elapsed += delay
      return delay
    }
    const keep = (frames: Uint8Array[]) => {
      for (const frame of frames) {
        response.frames.push(frame)
        response.delays?.push(lap())
      }
    }
    const end = (how: Ending) => {
      if (!this.#underWay.delete(end)) return
      call.signal?.removeEventListener('abort', abort)
      keep(splitter?.end() ?? [])
      // A client may hang up as soon as it has the terminator. Nothing is missing then.
      response.end = how !== 'reset' && (how === 'complete' || (wire && isSettled(wire, response))) ? 'complete' : how
      if (response.end === 'aborted') response.endDelay = lap()
      if (how === 'open') feed?.finish()
      if (how !== 'complete') stop.abort(call.signal?.reason)
    }
    const abort = () => end('aborted')
    this.#underWay.add(end)
    call.signal?.addEventListener('abort', abort)

    const real = await upstream(stop.signal).catch((error) => {
      end('reset')
      throw error
    })
    if (stop.signal.aborted) throw stop.signal.reason
    this.#secrets.learn(credentialsInHeaders(real.headers))
    response.status = real.status
    response.headers = keptHeaders(real.headers, this.#headers)
    const cutter = new BodySplitter(response.headers['content-type'], wire !== undefined)
    const body = new Feed(call.signal)
    splitter = cutter
    feed = body
    body.onGone = abort

    // One eager reader: a clone that the app never reads would hold the other back.
    const pump = async () => {
      let size = 0
      for await (const chunk of real.body ?? []) {
        if (stop.signal.aborted) return
        size += chunk.length
        this.#lastHeard = now()
        if (size > LIMITS.bodyBytes) {
          splitter = undefined
          Object.assign(response, { frames: [], delays: [] })
          this.fault ??= tooLarge(call, this.#secrets)
          throw this.fault
        }
        keep(cutter.push(Buffer.from(chunk)))
        body.push([chunk])
      }
      end('complete')
      body.finish()
    }
    pump().catch((error) => {
      end('reset')
      body.finish({ error })
    })

    const headers = new Headers(real.headers)
    for (const name of ['content-encoding', 'content-length', 'transfer-encoding']) headers.delete(name)
    return responseOf(body, real.status, headers, real.statusText)
  }
}

function tooLarge({ method, url }: Call, secrets: Secrets): RespoolError {
  const limit = mebibytes(LIMITS.bodyBytes)
  const advice = 'Leave it out with the `capture` option.'
  return new RespoolError(
    'refused',
    `The reply to ${method} ${secrets.scrubUrl(url.href)} is over the limit of ${limit}. ${advice}`,
  )
}
