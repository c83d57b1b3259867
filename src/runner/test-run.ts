// One test's life cycle, under any runner. An adapter does this for each try of each test:
//
//   const run = new TestRun(test, guard)
//   await run.around(body)                 // model calls go to the guard, or to the cassette once the test takes one
//   const failure = await run.end(outcome) // saves or discards, and gives the miss that the app may have swallowed
//
// Every test file loads this, so it imports neither the engine nor the Report. test-cassette.ts does.

import { AsyncLocalStorage } from 'node:async_hooks'
import { messageOf, RespoolError } from '../core/errors.ts'
import { processWide } from '../core/realm.ts'
import type { Handle } from '../engine/call.ts'
import { intercept, setFallbackScope } from '../transport/intercept.ts'
import { interception, type Scope } from '../transport/scope.ts'
import { watchMinting } from '../values/kinds/minted.ts'
import type { Sent } from '../wire/model-traffic.ts'
import type { Assertion } from './assertions/awaited.ts'
import type { Guard } from './guard.ts'

// At once, since a test file may make its ids before any cassette is opened.
watchMinting()

export type Outcome = 'passed' | 'failed' | 'skipped'

/** What a runner knows of a test before it runs. */
export interface TestInfo {
  /** The same for each try of the test, and different from that of every other test of the run. */
  id: string
  /** How a message names it, with its project and file. */
  name: string
  /** Whether other tests of its file may run at the same time. */
  concurrent: boolean
}

/** What a run needs of its test's cassette. */
export interface RunCassette {
  readonly scope: Scope
  /** The first miss or other failure, which the app may have swallowed. */
  readonly failure: RespoolError | undefined
  /** Saves or discards. Rejects when that fails the test. */
  end(outcome: Outcome): Promise<void>
  /** Hides the secrets that the cassette knows of. */
  scrub(text: string): string
}

const { current, running } = processWide('test-runs.1', () => ({
  current: new AsyncLocalStorage<TestRun>(),
  running: new Set<TestRun>(),
}))

/** The run in whose async context this code is. */
export const currentTestRun = (): TestRun | undefined => current.getStore()

/** One try of one test. It is the test's scope from the start, since a fixture cannot change the body's async context. */
export class TestRun implements Scope {
  readonly test: TestInfo
  /** Set when the test takes its cassette. */
  cassette: RunCassette | undefined
  /** The asynchronous assertions that the test has begun. `undefined` once it has ended. */
  assertions: Assertion<unknown>[] | undefined = []
  /** Told how the run has ended, and what `end` is about to give. */
  onEnd: ((outcome: Outcome, failure: unknown) => void) | undefined
  readonly #guard: Guard | undefined

  /** With no guard, a test that takes no cassette may call a model. */
  constructor(test: TestInfo, guard: Guard | undefined) {
    this.test = test
    this.#guard = guard
  }

  /** `body` runs the test with its hooks and fixtures. */
  async around(body: () => Promise<void>): Promise<void> {
    running.add(this)
    try {
      await current.run(this, () => intercept(this, body))
    } finally {
      running.delete(this)
    }
  }

  /** Runs one more step of the test, for a runner that calls it from outside `around`'s async context. */
  enter<T>(step: () => T): T {
    return current.run(this, () => interception.owner.run(this, step))
  }

  /** Closes the cassette. Gives what must fail the test in place of its own errors, if anything must. */
  async end(outcome: Outcome): Promise<unknown> {
    const forgotten = outcome === 'passed' ? await this.#forgottenAwait() : undefined
    this.assertions = undefined
    const hasFailed = this.#guard?.failure ?? forgotten
    const closing = await this.cassette?.end(hasFailed ? 'failed' : outcome).catch((error) => error)
    const failure = this.#guard?.failure ?? this.cassette?.failure ?? forgotten ?? closing
    this.onEnd?.(outcome, failure)
    return failure
  }

  async #forgottenAwait(): Promise<RespoolError | undefined> {
    const assertion = this.assertions?.find(({ isAwaited }) => !isAwaited)
    if (!assertion) return undefined
    const { name } = assertion
    const error = await assertion.error
    const failure = error === undefined ? '' : `\n\nIt also fails:\n${messageOf(error)}`
    return new RespoolError('usage', `${name}() was not awaited. Write: await expect(cassette).${name}(…)${failure}`)
  }

  /** Hides secrets in the test's errors, in place. An SDK's error may quote a key, as in the body of a 401. */
  scrub(errors: object): void {
    const pending = new Set([errors])
    for (const object of pending) {
      for (const [key, value] of Object.entries(object)) {
        if (typeof value === 'string' && this.cassette) Reflect.set(object, key, this.cassette.scrub(value))
        else if (typeof value === 'object' && value !== null) pending.add(value)
      }
    }
  }

  get #scope(): Scope | undefined {
    return this.cassette?.scope ?? this.#guard
  }

  delegate(): Scope | undefined {
    return this.#scope
  }

  get goesLive(): boolean {
    return this.#scope?.goesLive ?? false
  }

  get lastResort(): boolean {
    return this.cassette === undefined
  }

  captures(url: URL, sent?: Sent): boolean {
    return this.#scope?.captures(url, sent) ?? false
  }

  readonly handle: Handle = (call, upstream) => (this.#scope as Scope).handle(call, upstream)

  refused(error: RespoolError): void {
    this.#scope?.refused?.(error)
  }
}

/**
 * Gives `guard` the model calls that are made in no test's async context. While just one test can be running they go
 * to that test instead, so that a server which `beforeAll` started can call a model for it.
 */
export function guardOutsideTests(guard: Guard): void {
  setFallbackScope({
    captures: (url, sent) =>
      guard.callsModel(url, sent) ? (onlyRun() ?? guard).captures(url, sent) : guard.mayBeLateExport(url),
    handle: (call, upstream) =>
      guard.mayBeLateExport(call.url)
        ? guard.answerLateExport(call, upstream)
        : (onlyRun() ?? guard).handle(call, upstream),
    get goesLive() {
      return onlyRun()?.goesLive ?? false
    },
    refused: (error) => (onlyRun() ?? guard).refused(error),
    delegate: () => onlyRun() ?? guard,
  })
}

function onlyRun(): TestRun | undefined {
  const [run] = running
  return running.size === 1 && !run?.test.concurrent ? run : undefined
}
