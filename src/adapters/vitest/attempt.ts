import type { RunnerTaskResult, RunnerTestCase } from 'vitest'
import { RespoolError } from '../../core/errors.ts'
import type { Handle } from '../../engine/call.ts'
import type { Guard } from '../../runner/guard.ts'
import type { Scope } from '../../transport/scope.ts'

export type Outcome = 'passed' | 'failed' | 'skipped'

/** `skip()` sets `pending`, which Vitest leaves out of its types. */
type Result = RunnerTaskResult & { pending?: boolean }

/** What the `cassette` fixture adds to an attempt. */
export interface Loan {
  scope: Scope
  /** The first miss, which the app may have swallowed. */
  fault(): RespoolError | undefined
  /** Saves or discards. Rejects when that fails the test. */
  end(outcome: Outcome): Promise<void>
  scrub(text: string): string
}

/**
 * One try of one test. It is the test's scope from the start, because a fixture cannot change the async context
 * of the test body. Requests go to the guard until the fixture lends it a cassette.
 */
export class Attempt implements Scope {
  readonly task: RunnerTestCase
  loan: Loan | undefined
  /** One of the user's `aroundEach` hooks threw, which the task's result does not show yet. */
  hookFailed = false
  readonly #guard: Guard | undefined
  /** A retry keeps the errors of the tries before it. */
  readonly #firstError: number

  constructor(task: RunnerTestCase, guard: Guard | undefined) {
    this.task = task
    this.#guard = guard
    this.#firstError = task.result?.errors?.length ?? 0
  }

  get #scope(): Scope | undefined {
    return this.loan?.scope ?? this.#guard
  }

  get recording(): boolean {
    return this.#scope?.recording ?? false
  }

  get lastResort(): boolean {
    return this.loan === undefined
  }

  captures(url: URL): boolean {
    return this.#scope?.captures(url) ?? false
  }

  readonly handle: Handle = (call, upstream) => (this.#scope as Scope).handle(call, upstream)

  refused(error: RespoolError): void {
    this.#scope?.refused?.(error)
  }

  /** Call this once the test, its hooks and its other fixtures have all ended. */
  async settle(): Promise<void> {
    let failure: unknown
    try {
      await this.loan?.end(this.#guard?.fault ? 'failed' : this.#outcome())
    } catch (error) {
      failure = error
    }
    failure = this.#guard?.fault ?? this.loan?.fault() ?? failure
    if (failure !== undefined) this.#failWith(failure)
    else if (this.loan) scrubInPlace(this.task.result?.errors?.slice(this.#firstError), this.loan.scrub, new Set())
  }

  #outcome(): Outcome {
    const { fails } = this.task
    const result = this.task.result as Result | undefined
    if (result?.pending || result?.state === 'skip') return 'skipped'
    // Under `test.fails`, either the body has failed or Vitest is about to fail the test.
    return result?.state === 'pass' && !fails && !this.hookFailed ? 'passed' : 'failed'
  }

  /** Whatever the app made of a miss, the miss is the cause. Its own error could quote a secret, so it is left out. */
  #failWith(failure: unknown): void {
    const { result, fails } = this.task
    if (!result || !(failure instanceof RespoolError)) throw failure
    const { name, message } = failure
    const { filepath } = this.task.file
    const { line = 0, column = 0 } = this.task.location ?? {}
    // Our own frames would tell the reader nothing.
    const stack = `${name}: ${message}${line > 0 ? `\n    at ${filepath}:${line}:${column}` : ''}`
    result.errors = [...(result.errors ?? []).slice(0, this.#firstError), { name, message, stack }]
    // Neither `skip()` nor `test.fails`, which inverts the state, may excuse a miss.
    Object.assign(result, { pending: false, state: fails ? 'pass' : 'fail' } satisfies Result)
  }
}

/** An SDK's error may quote a key, as in the body of a 401. By now Vitest has copied it into plain data. */
function scrubInPlace(value: unknown, scrub: (text: string) => string, seen: Set<unknown>): void {
  if (typeof value !== 'object' || value === null || seen.has(value)) return
  seen.add(value)
  for (const [key, member] of Object.entries(value)) {
    if (typeof member === 'string') Reflect.set(value, key, scrub(member))
    else scrubInPlace(member, scrub, seen)
  }
}
