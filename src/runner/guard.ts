import { RespoolError } from '../core/errors.ts'
import { excerpt } from '../core/text/printable.ts'
import type { Call } from '../engine/call.ts'
import { refusal } from '../engine/replay/miss-reply.ts'
import type { Scope } from '../transport/scope.ts'
import { isModelPath } from '../wire/registry.ts'
import { passesThrough, type Settings } from './settings.ts'

/** Refuses the model calls that have no cassette, and remembers the first, since the app may swallow it. */
export class Guard implements Scope {
  readonly lastResort = true
  fault: RespoolError | undefined
  readonly #settings: Settings
  readonly #where: string
  readonly #advice: string

  constructor(settings: Settings, where: string, advice: string) {
    this.#settings = settings
    this.#where = where
    this.#advice = advice
  }

  captures(url: URL): boolean {
    return isModelPath(url.pathname) && !passesThrough(this.#settings, url)
  }

  refused(error: RespoolError): void {
    this.fault ??= error
  }

  async handle({ method, url }: Call): Promise<Response> {
    // The query and the login are left out, since either may hold a key.
    const headline = `A model was called ${this.#where}: ${method} ${excerpt(url.origin + url.pathname, 160)}`
    this.refused(new RespoolError('miss', `${headline}\n\nNothing was sent to the network.\n${this.#advice}`))
    return refusal(`${headline}. Nothing was sent.`)
  }
}
