import { test as base, expect, inject, type RunnerTestCase, type TestContext } from 'vitest'
import type { Cassette } from '../../api/cassette.ts'
import { RespoolError } from '../../core/errors.ts'
import { placeOf } from '../../runner/adapter/place.ts'
import type { RunMatchers } from '../../runner/assertions/matchers.ts'
import type { NamedTest } from '../../runner/cassette-names.ts'
import { toMatchGolden } from '../../runner/matchers.ts'
import type { TestCassetteOptions } from '../../runner/settings.ts'
import { takeCassette } from '../../runner/test-cassette.ts'
import { currentTestRun } from '../../runner/test-run.ts'
import { type TestWithEach, withContextInEach } from './each.ts'
import { listing, vitestRunner } from './locate.ts'
import { prepareFile, settings } from './worker.ts'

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

/** The fixtures that respool's `test` adds to Vitest's. */
export interface CassetteFixtures {
  /** This test's cassette. Taking it is what makes the test record or replay. */
  cassette: Cassette
  /** Set with `test.override` or `test.extend`. */
  cassetteOptions: TestCassetteOptions
}

declare module 'vitest' {
  interface Matchers extends RunMatchers {
    /** Compares a Report with the golden beside this test's cassette. `vitest -u` updates it. */
    toMatchGolden(): void | Promise<void>
  }
}

// With the plugin, its set-up file has done this.
if (inject('respool') === undefined) prepareFile()

expect.extend({ toMatchGolden })

function cassetteFor(task: RunnerTestCase, overrides: TestCassetteOptions): Promise<Cassette> {
  const run = currentTestRun()
  if (!run) {
    throw new RespoolError(
      'usage',
      "The cassette fixture cannot follow this test. That happens without the plugin when files share a worker (isolate: false). Add respool() from 'respool/vitest/plugin' to the plugins in your Vitest config.",
    )
  }
  const { options, runAll } = settings()
  const runner = vitestRunner(runAll)
  const { listed, names } = listing(task.file, runner, options)
  task.meta.respool ??= { replayed: 0, live: 0 }
  return takeCassette(run, placeOf(runner, listed, names.get(task) as NamedTest, task.meta.respool), options, overrides)
}

/**
 * Vitest's `test` with a `cassette` fixture. A test that takes it has its HTTP replayed from a cassette that is named
 * after the test, or recorded there under `RESPOOL_MODE=update`.
 *
 * @example
 * test('fixes the failing test', async ({ cassette }) => {
 *   await myAgent()
 *   await expect(await cassette.report()).toMatchGolden()
 * })
 */
export const test = withContextInEach(
  base.extend<CassetteFixtures>({
    cassetteOptions: {},
    cassette: async ({ task, cassetteOptions }, use) => use(await cassetteFor(task, cassetteOptions)),
  }),
) as TestWithEach<CassetteFixtures, TestContext>

/** Another name for {@link test}. */
export const it: typeof test = test
