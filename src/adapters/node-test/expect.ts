// node:test has no `expect`. This one has respool's matchers and nothing else.
import { AssertionError } from 'node:assert'
import { type RunMatchers, runMatchers } from '../../runner/assertions/matchers.ts'
import type { Verdict } from '../../runner/assertions/verdict.ts'
import { toMatchGolden } from '../../runner/matchers.ts'

/** What `expect` gives. */
export interface Expectation extends RunMatchers {
  /** Compares a Report with the golden beside this test's cassette. `--test-update-snapshots` updates it. */
  toMatchGolden(): void
  not: RunMatchers
}

/**
 * Asserts on a Report, a cassette, or what `withScript` gives. For anything else, use `node:assert`.
 *
 * @example
 * await expect(t.cassette).toHaveCalledTools(['find_order', 'refund'])
 */
export function expect(received: unknown): Expectation {
  return { ...matchersFor(received, false), not: matchersFor(received, true) }
}

function matchersFor(received: unknown, isNot: boolean): Omit<Expectation, 'not'> {
  const check = ({ pass, message }: Verdict) => {
    if (pass === isNot) throw new AssertionError({ message: message(), stackStartFn: check })
  }
  return {
    toMatchGolden: () => check(toMatchGolden.call({ isNot }, received)),
    toHaveCalledTools: (calls) => runMatchers.toHaveCalledTools(received, calls).then(check),
    toStayWithin: (budget) => runMatchers.toStayWithin(received, budget).then(check),
    toKeepCachePrefix: () => runMatchers.toKeepCachePrefix(received).then(check),
  }
}
