import { isCaptured, modeOf } from '../api/options.ts'
import { RespoolError } from '../core/errors.ts'
import { excerpt } from '../core/text/printable.ts'
import type { Call, Handle } from '../engine/call.ts'
import { httpRequestOf } from '../engine/match/live-request.ts'
import { isLoopback } from '../engine/match/route.ts'
import { refusal } from '../engine/replay/miss-reply.ts'
import { sendUnrecorded } from '../engine/side-traffic.ts'
import type { Scope } from '../transport/scope.ts'
import { isModelCall, type Sent } from '../wire/model-traffic.ts'
import { scriptedPorts } from '../wire/scripted/ports.ts'
import { isTelemetry, mayBeTelemetry, telemetryReply } from '../wire/side-traffic.ts'
import { passesThrough, type RunnerOptions } from './settings.ts'

/** Refuses the model calls that have no cassette, and remembers the first, since the app may swallow it. */
export class Guard implements Scope {
  readonly goesLive = false
  readonly lastResort = true
  failure: RespoolError | undefined
  readonly #options: RunnerOptions
  readonly #where: string
  readonly #advice: string

  /** `where` completes "A model was called …", and `advice` says what to do about it under this runner. */
  constructor(options: RunnerOptions, where: string, advice: string) {
    this.#options = options
    this.#where = where
    this.#advice = advice
  }

  /** A scripted server costs nothing and always says the same, so it needs no cassette. */
  captures(url: URL, sent?: Sent): boolean {
    return this.callsModel(url, sent) && !(isLoopback(url.hostname) && scriptedPorts.has(Number(url.port)))
  }

  readonly capture = (url: URL): false | undefined => (passesThrough(this.#options, url) ? false : undefined)

  callsModel(url: URL, sent?: Sent): boolean {
    return isModelCall(url, sent) && !passesThrough(this.#options, url)
  }

  /** An exporter may flush in `afterAll` or at exit, and would then send the traces of replayed calls for real. */
  mayBeLateExport(url: URL): boolean {
    const options = this.#options
    return (
      mayBeTelemetry(url) &&
      isCaptured(url) &&
      !passesThrough(options, url) &&
      ['replay', 'update'].includes(modeOf(options))
    )
  }

  readonly answerLateExport: Handle = async (call, upstream) => {
    const request = { method: call.method, url: call.url, body: httpRequestOf(call).read }
    return isTelemetry(request) ? telemetryReply(request) : sendUnrecorded(call, upstream)
  }

  refused(error: RespoolError): void {
    this.failure ??= error
  }

  async handle({ method, url }: Call): Promise<Response> {
    // The query and the login are left out, since either may hold a key.
    const headline = `A model was called ${this.#where}: ${method} ${excerpt(url.origin + url.pathname, 160)}`
    this.refused(new RespoolError('miss', `${headline}\n\nNothing was sent to the network.\n${this.#advice}`))
    return refusal(`${headline}. Nothing was sent.`)
  }
}
