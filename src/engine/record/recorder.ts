import type { Exchange, RecordedRequest, Recording, ToolRecord } from '../../cassette/log.ts'
import { learnFromRequest, redact } from '../../cassette/redact.ts'
import { readRequestBody, SharedParts } from '../../cassette/request-body.ts'
import { now, sleep } from '../../core/clock.ts'
import { RespoolError } from '../../core/errors.ts'
import type { Json } from '../../core/json/values.ts'
import { LIMITS, mebibytes } from '../../core/limits.ts'
import { Bindings } from '../../values/bindings.ts'
import { jsonRewriter, searchable } from '../../values/edit/rewrite.ts'
import type { RunValues } from '../../values/run-values.ts'
import { credentialsInHeaders } from '../../values/secrets/credentials.ts'
import type { Secrets } from '../../values/secrets/secrets.ts'
import type { Call, Handle } from '../call.ts'
import { Take } from './exchange-recorder.ts'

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
  readonly #underWay = new Set<Take>()
  #lastHeard = 0

  /** `headers` names response headers to keep beside the usual ones. */
  constructor(run: RunValues, secrets: Secrets, headers: string[]) {
    this.#run = run
    this.#secrets = secrets
    this.#headers = headers
  }

  readonly handle: Handle = async (call, upstream) => {
    const take: Take = new Take(call, this.#noteRequest(call), {
      heard: () => {
        this.#lastHeard = now()
      },
      tooLarge: () => (this.fault ??= tooLarge(call, this.#secrets)),
      ended: () => this.#underWay.delete(take),
    })
    this.log.push(take.exchange)
    this.#underWay.add(take)
    const response = await take.forward(upstream, this.#headers)
    this.#secrets.learn(credentialsInHeaders(response.headers))
    return response
  }

  /** Must be called when a request is made: its temporary folders, its date and its environment may not last. */
  note(value: Json): void {
    this.#run.noteToday()
    this.#secrets.learnEnvironment()
    this.#sight(value)
  }

  /** Looking is enough: the folders that are seen are remembered. */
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
    for (const take of this.#underWay) take.end('open')
  }

  #noteRequest(call: Call): RecordedRequest {
    const request = { method: call.method, url: call.url.href, ...readRequestBody(call.body, call.headers) }
    this.note(request.bytes ? [request.url, searchable(request.bytes).text] : request.url)
    if (request.json !== undefined) request.json = this.#parts.share(request.json, (part) => this.#sight(part))
    learnFromRequest(this.#secrets, request, call.headers())
    return request
  }
}

function tooLarge({ method, url }: Call, secrets: Secrets): RespoolError {
  const problem = `The reply to ${method} ${secrets.scrubUrl(url.href)} is over the limit of ${mebibytes(LIMITS.bodyBytes)}.`
  return new RespoolError('refused', `${problem} Leave it out with the \`capture\` option.`)
}
