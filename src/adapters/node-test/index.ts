import { test as nodeTest, type TestContext, type TestOptions } from 'node:test'
import type { Cassette } from '../../api/cassette.ts'
import type { RunnerOptions, TestCassetteOptions } from '../../runner/settings.ts'
import { withCassettes } from './declare.ts'
import { setup } from './hooks.ts'

export { after, afterEach, before, beforeEach, describe, mock, suite } from 'node:test'
export { expect } from './expect.ts'
export type { Cassette, RunnerOptions, TestCassetteOptions }

/** The context of node:test, with a cassette. */
export interface CassetteContext extends Omit<TestContext, 'test'> {
  /** This test's cassette. Naming it in the test's function is what makes the test record or replay. */
  readonly cassette: Cassette
  test: Declare
}

/** The options of node:test, and those of the test's cassette. */
export interface CassetteTestOptions extends TestOptions {
  /** Setting this also gives a cassette to a test whose function does not name it. */
  cassetteOptions?: TestCassetteOptions
}

type Body = (t: CassetteContext, done: (error?: unknown) => void) => unknown

interface Declare {
  (name?: string, fn?: Body): Promise<void>
  (name?: string, options?: CassetteTestOptions, fn?: Body): Promise<void>
  (options?: CassetteTestOptions, fn?: Body): Promise<void>
  (fn?: Body): Promise<void>
}

/** The `test` of node:test, whose context has a cassette. */
export interface CassetteTest extends Declare, Record<'only' | 'skip' | 'todo', Declare> {}

/**
 * The `test` of node:test. A test that uses `t.cassette` has its HTTP replayed from a cassette that is named after the
 * test, or recorded there under `RESPOOL_MODE=update`.
 *
 * @example
 * test('fixes the failing test', async (t) => {
 *   await myAgent()
 *   expect(await t.cassette.report()).toMatchGolden()
 * })
 */
export const test = withCassettes(nodeTest) as unknown as CassetteTest

/** Another name for {@link test}. */
export const it: CassetteTest = test

/**
 * Sets the options of every cassette in this process. For a whole project, call it in a module that each test file imports.
 *
 * @example
 * configure({ masks: { took: /\d+ms/ } })
 */
export function configure(options: RunnerOptions): void {
  setup.configure(options)
}
