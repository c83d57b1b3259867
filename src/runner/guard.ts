import { RespoolError } from '../core/errors.ts'
import { excerpt } from '../core/text/printable.ts'
import type { Call } from '../engine/call.ts'
import { refusal } from '../engine/replay/miss-reply.ts'
import type { Scope } from '../transport/scope.ts'
import { isModelPath } from '../wire/registry.ts'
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

  captures(url: URL): boolean {
    return isModelPath(url.pathname) && !passesThrough(this.#options, url)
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
