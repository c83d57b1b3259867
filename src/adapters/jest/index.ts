// This file runs inside Jest's sandbox, so it imports nothing of respool that has state.
import { expect, test as jestTest } from '@jest/globals'
import type {} from 'expect'
import type { Cassette } from '../../api/cassette.ts'
import { caseWidth } from '../../runner/adapter/cases.ts'
import type { RunMatchers } from '../../runner/assertions/matchers.ts'
import type { RunnerOptions, TestCassetteOptions } from '../../runner/settings.ts'
import { bridge } from './bridge.ts'

export { afterAll, afterEach, beforeAll, beforeEach, describe } from '@jest/globals'
export { type Cassette, expect, type RunnerOptions, type TestCassetteOptions }

interface CassetteMatchers extends RunMatchers {
  /** Compares a Report with the golden beside this test's cassette. `jest -u` updates it. */
  toMatchGolden(): void | Promise<void>
}

declare module 'expect' {
  interface Matchers<R extends void | Promise<void>, T = unknown> extends CassetteMatchers {}
}

declare global {
  namespace jest {
    // biome-ignore lint/complexity/noBannedTypes: the parameters must be those that @types/jest declares.
    interface Matchers<R, T = {}> extends CassetteMatchers {}
  }
}

/** What a test's function gets, after the arguments of its case. */
export interface CassetteContext {
  /** This test's cassette. Taking it is what makes the test record or replay. */
  cassette: Cassette
}

type Declare<Args extends unknown[]> = (name: string, fn: (...args: Args) => unknown, timeout?: number) => void

interface Each {
  <Case extends readonly [unknown, ...unknown[]]>(cases: readonly Case[]): Declare<[...Case, CassetteContext]>
  <Case>(cases: readonly Case[]): Declare<[Case, CassetteContext]>
  // biome-ignore lint/suspicious/noExplicitAny: the columns of a template are not known to the compiler.
  (table: TemplateStringsArray, ...values: unknown[]): Declare<[Record<string, any>, CassetteContext]>
}

interface Modified extends Declare<[CassetteContext]> {
  each: Each
  only: Modified
  skip: Modified
  failing: Modified
}

/** Jest's `test`, whose functions may take a cassette. */
export interface CassetteTest extends Modified {
  concurrent: Modified
  todo(name: string): void
  /** A `test` whose cassettes have these options. */
  extend(fixtures: { cassetteOptions: TestCassetteOptions }): CassetteTest
  /** Gives these options to the cassettes of the current `describe`, or of the file. */
  override(fixtures: { cassetteOptions: TestCassetteOptions }): void
}

type Callable = (...args: unknown[]) => unknown

const MODIFIERS: PropertyKey[] = ['concurrent', 'only', 'skip', 'failing']

function withContext(base: Callable, options?: TestCassetteOptions): Callable {
  return new Proxy(base, {
    apply: (_, __, args) => declare(base, args, 0, options),
    get(_, name) {
      type Fixtures = { cassetteOptions: TestCassetteOptions }
      if (name === 'extend') return (fixtures: Fixtures) => withContext(base, fixtures.cassetteOptions)
      if (name === 'override') return (fixtures: Fixtures) => outside.override(fixtures.cassetteOptions)
      const member = Reflect.get(base, name)
      if (member && MODIFIERS.includes(name)) return withContext(member, options)
      if (name !== 'each') return member
      return (...table: unknown[]) =>
        (...args: unknown[]) =>
          declare(member(...table), args, caseWidth(table[0]), options)
    },
  })
}

/** A function takes a cassette if it has a parameter after the `width` of its case, unless that is Jest's `done`. */
function declare(base: Callable, args: unknown[], width: number, options: TestCassetteOptions | undefined): unknown {
  const [name, body, ...rest] = args
  if (typeof body !== 'function' || body.length <= width || TAKES_DONE.test(String(body))) return base(...args)
  function withCassette(this: unknown, ...values: unknown[]) {
    const padded = Array.from({ length: width }, (_, i) => values[i])
    return Reflect.apply(body as Callable, this, [...padded, { cassette: outside.cassette() }])
  }
  return outside.withCassettes(options, () => base(name, withCassette, ...rest))
}

const TAKES_DONE = /^done\s*=>|^[^()]*\((?:[^()]*,)?\s*done\s*,?\s*\)/

const outside = bridge()
if (!expect) throw new Error("respool/jest needs Jest's globals. Load it in setupFilesAfterEnv, and not in setupFiles.")

/**
 * Jest's `test`. A test that takes `cassette` has its HTTP replayed from a cassette that is named after the test, or
 * recorded there under `RESPOOL_MODE=update`.
 *
 * @example
 * test('fixes the failing test', async ({ cassette }) => {
 *   await myAgent()
 *   await expect(await cassette.report()).toMatchGolden()
 * })
 */
export const test = withContext(jestTest as Callable) as unknown as CassetteTest

/** Another name for {@link test}. */
export const it: CassetteTest = test

/**
 * Sets the options of every cassette in this file. For a whole project, call it in a file of `setupFilesAfterEnv`.
 *
 * @example
 * configure({ masks: { took: /\d+ms/ } })
 */
export function configure(options: RunnerOptions): void {
  outside.configure(options)
}
