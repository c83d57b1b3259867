import { test as base, expect, inject, type TestContext } from 'vitest'
import type { Cassette } from '../../api/cassette.ts'
import type { TestCassetteOptions } from '../../runner/settings.ts'
import { type TestWithEach, withContextInEach } from './each.ts'
import { lendCassette } from './fixture.ts'
import { wrapTests } from './hooks.ts'
import { toMatchGolden } from './matcher.ts'
import { prepareWorker } from './worker.ts'

export {
  afterAll,
  afterEach,
  aroundAll,
  aroundEach,
  assert,
  beforeAll,
  beforeEach,
  describe,
  expect,
  expectTypeOf,
  inject,
  onTestFailed,
  onTestFinished,
  suite,
  vi,
} from 'vitest'
export type { Cassette, TestCassetteOptions }

export interface CassetteFixtures {
  /** This test's cassette. Taking it is what makes the test record or replay. */
  cassette: Cassette
  /** Set with `test.override` or `test.extend`. */
  cassetteOptions: TestCassetteOptions
}

declare module 'vitest' {
  interface Matchers {
    /** Compares a Report with the golden beside this test's cassette. `vitest -u` updates it. */
    toMatchGolden(): void | Promise<void>
  }
}

// The plugin's set-up file does this for every test file.
if (inject('respool') === undefined) {
  prepareWorker()
  wrapTests()
}

expect.extend({ toMatchGolden })

export const test = withContextInEach(
  base.extend<CassetteFixtures>({
    cassetteOptions: {},
    cassette: async ({ cassetteOptions }, use) => use(await lendCassette(cassetteOptions)),
  }),
) as TestWithEach<CassetteFixtures, TestContext>

export const it: typeof test = test
