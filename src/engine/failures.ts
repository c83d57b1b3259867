import type { RespoolError } from '../core/errors.ts'
import type { Secrets } from '../values/secrets/secrets.ts'
import type { Disagreement } from './explain/explain.ts'

/** Why a run has failed, even if the app swallowed the error. Later failures mostly follow from the first, so that one stays. */
export class Failures {
  readonly #secrets: Secrets
  readonly #onFailure: () => void
  #first: (() => RespoolError) | undefined
  #firstMiss: (() => Disagreement) | undefined

  constructor(secrets: Secrets, onFailure: () => void) {
    this.#secrets = secrets
    this.#onFailure = onFailure
  }

  get first(): RespoolError | undefined {
    return this.#first?.()
  }

  get hasMissed(): boolean {
    return this.#firstMiss !== undefined
  }

  /** An agent retries after a miss, and throws the last error that it got. So every later miss repeats this one. */
  get firstMiss(): Disagreement | undefined {
    return this.#firstMiss?.()
  }

  add(error: RespoolError): void {
    this.#first ??= () => error
    this.#onFailure()
  }

  /** Gives the miss as it can be worded now. It is worded again if more secrets become known. */
  addMiss(explain: () => Disagreement): Disagreement {
    const secrets = this.#secrets
    let [error, known] = [explain(), secrets.count]
    this.#firstMiss = () => {
      secrets.catchUp()
      if (secrets.count !== known) [error, known] = [explain(), secrets.count]
      return error
    }
    this.#first ??= this.#firstMiss
    this.#onFailure()
    return error
  }
}
