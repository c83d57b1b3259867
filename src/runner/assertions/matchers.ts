// The matchers that look at a whole run, in the shape that `expect.extend` takes under any runner.
// Every test file loads this, so each check is imported only when a test uses it.
import { currentTestRun } from '../test-run.ts'
import { Assertion } from './awaited.ts'
import type { Budget } from './budget.ts'
import type { ExpectedToolCall } from './called-tools.ts'
import type { Verdict } from './verdict.ts'

/** The matchers for a cassette, or for what `withScript` gives. Each must be awaited. */
export interface RunMatchers {
  /**
   * The model called these tools in this order, in any conversation and with any others between. `args` match in part.
   *
   * @example
   * await expect(cassette).toHaveCalledTools(['find_order', { name: 'refund', args: { amount: 40 } }])
   */
  toHaveCalledTools(calls: readonly ExpectedToolCall[]): Promise<void>
  /**
   * The whole run used no more than this. It also fails if the tokens or the price cannot be known.
   *
   * @example
   * await expect(cassette).toStayWithin({ calls: 8, usd: 0.05 })
   */
  toStayWithin(budget: Budget): Promise<void>
  /** Each request of a conversation extends the one before it, so that the provider's prompt cache can be used. */
  toKeepCachePrefix(): Promise<void>
}

export const runMatchers = {
  toHaveCalledTools: (received: unknown, calls: readonly ExpectedToolCall[]) =>
    begin('toHaveCalledTools', async () => (await import('./called-tools.ts')).calledTools(received, calls)),
  toStayWithin: (received: unknown, budget: Budget) =>
    begin('toStayWithin', async () => (await import('./budget.ts')).staysWithin(received, budget)),
  toKeepCachePrefix: (received: unknown) =>
    begin('toKeepCachePrefix', async () => (await import('./cache-prefix.ts')).keepsCachePrefix(received)),
} satisfies Record<keyof RunMatchers, unknown>

/** A test fails if it does not await the result. Outside a test, a failure that nobody awaits is an unhandled rejection. */
function begin(name: keyof RunMatchers, check: () => Promise<Verdict>): Promise<Verdict> {
  const run = currentTestRun()
  if (!run?.assertions) return check()
  const assertion = new Assertion(name, check())
  run.assertions.push(assertion)
  return assertion.promise
}
