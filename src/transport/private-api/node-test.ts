// What respool needs from node:test and that Node does not document. Only the node:test adapter imports this.
// The suites in test/runners/ depend on each one.
import type { TestContext } from 'node:test'

/** What the test has failed with so far. Node documents `t.error`, but its types for Node 22 lack it. */
export const errorOf = (t: TestContext): Error | null => Reflect.get(t, 'error') as Error | null

/**
 * Runs `hook` once a test's own hooks have ended. Node's order is `afterEach`, then `t.after` as they were added, and it
 * also runs one that is added meanwhile. A hook that throws ends the list: `hook` is then not called, and nothing is saved.
 */
export function afterAllHooks(t: TestContext, hook: () => Promise<void>): void {
  t.after(() => (errorOf(t) ? hook() : t.after(hook)))
}

/**
 * Changes what a failed test is reported with. Node ignores what a hook throws once the test has failed, and reports
 * the `cause` of `t.error`. If this has no effect, the test fails with its own error.
 */
export function replaceError(t: TestContext, replace: (thrown: unknown) => unknown): void {
  const error = errorOf(t)
  if (!error) return
  const cause = replace(error.cause)
  if (cause !== error.cause) Object.assign(error, { cause, message: (cause as Error).message, stack: '' })
}
