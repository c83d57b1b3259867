// What respool changes in the state that jest-circus hands to an environment's `handleTestEvent`. Jest documents the
// events and publishes these types, but does not promise that a change has any effect. Only the Jest adapter imports this.
// The suites in test/runners/ depend on each one.
import type { Circus } from '@jest/types'

/**
 * Calls each later run of a test or a hook through `around`. No event can set their async context. If this has no
 * effect, a test that asks for its cassette fails.
 */
export function wrapStep(step: { fn: Circus.TestFn | Circus.HookFn }, around: (run: () => unknown) => unknown): void {
  // Jest looks at the function to see whether it takes `done`, or is a generator.
  step.fn = new Proxy(step.fn, { apply: (fn, self, args) => around(() => Reflect.apply(fn, self, args)) })
}

/** What a test and its hooks have thrown so far. */
export const errorsOf = ({ errors }: Circus.TestEntry): unknown[] =>
  errors.map((entry) => (Array.isArray(entry) ? entry[0] : entry))

/** Sets a test's errors. One that is thrown would be excused by `test.failing`, and one from an event would end the file. */
export function setErrors(test: Circus.TestEntry, errors: unknown[]): void {
  test.errors = errors.map((error) => [error, test.asyncError])
}

/** Replaces each of them, and keeps the place of the test or hook that threw it. */
export function mapErrors(test: Circus.TestEntry, replace: (error: unknown) => unknown): void {
  test.errors = test.errors.map((entry) => (Array.isArray(entry) ? [replace(entry[0]), entry[1]] : replace(entry)))
}

/** Fails the file, as an error in `afterAll` does. */
export function failFile(state: Circus.State, error: Error): void {
  state.unhandledErrors.push(error)
}

/** `jest.setTimeout` and a test's own time-out still win. */
export function setDefaultTimeout(state: Circus.State, timeoutMs: number): void {
  state.testTimeout = timeoutMs
}

/** Skips every test and hook. If this has no effect, they run, offline. */
export function skipAll(state: Circus.State): void {
  state.testNamePattern = /(?!)/
}
