// Sets up a worker for one test file: its keys and time-out, a `TestRun` around each test, and the guard.

import { afterAll, expect, inject, type RunnerTestCase, vi } from 'vitest'
import { modeOf } from '../../api/options.ts'
import type { Tally } from '../../api/tally.ts'
import { RespoolError } from '../../core/errors.ts'
import { adviceFor } from '../../engine/explain/advice.ts'
import { stagingJob } from '../../engine/stage.ts'
import { runMatchers } from '../../runner/assertions/matchers.ts'
import { claimRecordings, claimsIn, type FirstToClaim } from '../../runner/claims.ts'
import { Guard } from '../../runner/guard.ts'
import { explainedOnce } from '../../runner/misses.ts'
import { giveDummyKeys, type RunnerOptions } from '../../runner/settings.ts'
import { currentTestRun, guardOutsideTests, type Outcome, type TestInfo, TestRun } from '../../runner/test-run.ts'
import {
  aroundEachTry,
  ForcedFailures,
  onAroundEachError,
  onLateError,
  wasSkipped,
  workerConfig,
} from '../../transport/private-api/vitest.ts'
import { interception, sessionBehind } from '../../transport/scope.ts'
import { scriptedPorts } from '../../wire/scripted/ports.ts'
import { listing } from './listing.ts'

/** What the plugin tells the workers. */
export interface WorkerSettings {
  options: RunnerOptions
  /** The command that runs all the tests of this project. */
  runAll: string
  /** Whether the time-out was given on the command line. */
  fixedTimeout: boolean
  /** Where the tests of one run note the files that they record, and the misses that they have explained. */
  claimsFolder?: string
  /** Those of the scripted servers in Vitest's own process. */
  scriptedPorts?: ReadonlySet<number>
}

declare module 'vitest' {
  interface ProvidedContext {
    respool?: WorkerSettings
  }
  interface TaskMeta {
    /** Kept here because `meta` survives shards and merged reports. */
    respool?: Tally
  }
}

const WITHOUT_PLUGIN: WorkerSettings = { options: { guard: false }, runAll: 'npx vitest run', fixedTimeout: false }

export const settings = (): WorkerSettings => inject('respool') ?? WITHOUT_PLUGIN

const OWN_SERVER = "If this is your own server and not a model, add its URL to the plugin's passThrough option."
const IN_TEST = `Import test from 'respool/vitest' and take the fixture: test('…', async ({ cassette }) => …).
A hook or another fixture that calls a model must take it too. To write the replies yourself, use withScript.
${OWN_SERVER}`
const OUTSIDE_TEST = `Module scope, beforeAll and afterAll have no cassette. Move the call into a test, or wrap it in withCassette.
A server that concurrent tests share cannot tell whose call it is making: start it inside each test.
${OWN_SERVER}`

/** Runs before a test file's own code, which may build a client at once. */
export function prepareFile(): void {
  const { options, fixedTimeout, claimsFolder } = settings()
  const mode = modeOf(options)
  if (mode === 'replay' || mode === 'update') giveDummyKeys(options, mode)
  // Under `relink` a test opens many cassettes, and a time-out would pass for one that does not fit.
  if ((mode !== 'replay' || stagingJob() === 'relink') && !fixedTimeout) raiseTimeout()
  const firstToClaim = claimsIn(claimsFolder)
  claimRecordings(expect.getState().testPath ?? '', firstToClaim)
  afterAll(() => interception.trustFiles?.remove())
  expect.extend(runMatchers)
  wrapTests(settings(), firstToClaim)
}

/** Fails the file if it calls a model outside its tests. */
export async function guardFile(options: RunnerOptions): Promise<void> {
  for (const port of settings().scriptedPorts ?? []) scriptedPorts.add(port)
  const guard = new Guard(options, 'outside any test', OUTSIDE_TEST)
  afterAll(() => {
    if (guard.failure) throw Object.assign(guard.failure, { stack: '' })
  })
  await guardOutsideTests(guard)
}

const RECORDING_TIMEOUT_MS = 5 * 60_000

function raiseTimeout(): void {
  const { testTimeout } = workerConfig()
  if (testTimeout > 0 && testTimeout < RECORDING_TIMEOUT_MS) vi.setConfig({ testTimeout: RECORDING_TIMEOUT_MS })
}

function wrapTests({ options, runAll }: WorkerSettings, firstToClaim: FirstToClaim): void {
  const failures = new ForcedFailures()
  const withFailedHook = new Set<TestRun | undefined>()
  onAroundEachError(() => withFailedHook.add(currentTestRun()))
  aroundEachTry(async (runTest, task) => {
    const test = infoOf(task)
    // Another copy of this module has wrapped the test already.
    if (currentTestRun()?.test.id === test.id) return runTest()
    // A file must be listed even if none of its tests takes a cassette, since one may have moved out of it.
    if (stagingJob() === 'relink') listing(task.file, options)
    failures.forget(task)
    const earlierErrors = task.result?.errors?.length ?? 0
    const guard = options.guard === false ? undefined : new Guard(options, 'in a test that has no cassette', IN_TEST)
    const run = new TestRun(test, guard)
    await run.around(runTest)
    if (task.fails && sessionBehind(run)?.policy.mode === 'record')
      console.error('respool: test.fails never saves. Record this one as a plain test.')
    const failure = await run.end(outcomeOf(task, withFailedHook.has(run)))
    // Whatever the app made of a miss, the miss is the cause. Its own error could quote a secret, so it is left out.
    if (failure instanceof RespoolError) {
      const shown = explainedOnce(failure, test, firstToClaim, adviceFor(runAll))
      failures.fail(task, pointingAt(task, shown), earlierErrors)
    } else if (failure !== undefined) throw failure
    else run.scrub(task.result?.errors?.slice(earlierErrors) ?? [])
    onLateError(task, (errors) => run.scrub(errors))
  })
}

function infoOf({ id, fullName, file, concurrent = false }: RunnerTestCase): TestInfo {
  return { id, name: file.projectName ? `[${file.projectName}] ${fullName}` : fullName, concurrent }
}

function outcomeOf(task: RunnerTestCase, hookFailed: boolean): Outcome {
  if (wasSkipped(task)) return 'skipped'
  // Under `test.fails`, either the body has failed or Vitest is about to fail the test.
  return task.result?.state === 'pass' && !task.fails && !hookFailed ? 'passed' : 'failed'
}

/** The error with the test's own line as its stack, since our frames would tell the reader nothing. */
function pointingAt({ file, location }: RunnerTestCase, { name, message }: Error): Error {
  const frame = location ? `\n    at ${file.filepath}:${location.line}:${location.column}` : ''
  return { name, message, stack: `${name}: ${message}${frame}` }
}
