// Sets up a worker for one test file: its keys and time-out, a `TestRun` around each test, and the guard.

import { afterAll, expect, inject, type RunnerTestCase, vi } from 'vitest'
import type { Tally } from '../../api/tally.ts'
import { RespoolError } from '../../core/errors.ts'
import { stagingJob } from '../../engine/stage.ts'
import type { FileSetup } from '../../runner/adapter/runner.ts'
import {
  endTestRun,
  guardFile,
  newTestRun,
  noteTimeout,
  prepareKeys,
  timeoutFor,
  warnIfRecording,
} from '../../runner/adapter/test-file.ts'
import { runMatchers } from '../../runner/assertions/matchers.ts'
import { claimRecordings, claimsIn } from '../../runner/claims.ts'
import type { RunnerOptions } from '../../runner/settings.ts'
import { currentTestRun, type Outcome, type TestInfo, type TestRun } from '../../runner/test-run.ts'
import { installInterception } from '../../transport/intercept.ts'
import {
  aroundEachTry,
  ForcedFailures,
  onAroundEachError,
  onLateError,
  wasSkipped,
  workerConfig,
} from '../../transport/private-api/vitest.ts'
import { interception } from '../../transport/scope.ts'
import { scriptedPorts } from '../../wire/scripted/ports.ts'
import { listing, vitestRunner } from './locate.ts'

/** What the plugin tells the workers. */
export interface WorkerSettings {
  options: RunnerOptions
  /** The command that runs all the tests of this project. */
  runAll: string
  /** Whether the time-out was given on the command line. */
  fixedTimeout: boolean
  /** Whether to use Node's compile cache, which makes V8's coverage less exact. */
  cachesCode?: boolean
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

/** Runs before a test file's own code, which may build a client at once. */
export function prepareFile(): void {
  const { options, runAll, fixedTimeout, claimsFolder } = settings()
  prepareKeys(options)
  const testTimeout = timeoutFor(options, workerConfig().testTimeout)
  if (!fixedTimeout && testTimeout !== workerConfig().testTimeout) vi.setConfig({ testTimeout })
  const firstToClaim = claimsIn(claimsFolder)
  claimRecordings(expect.getState().testPath ?? '', firstToClaim)
  afterAll(() => interception.trustFiles?.remove())
  expect.extend(runMatchers)
  wrapTests({ runner: vitestRunner(runAll), options, firstToClaim })
}

/** Fails the file if it calls a model outside its tests. */
export async function guardModuleScope(): Promise<void> {
  const { options, runAll, scriptedPorts: ports = [] } = settings()
  for (const port of ports) scriptedPorts.add(port)
  const guard = guardFile({ runner: vitestRunner(runAll), options })
  if (!guard) return
  afterAll(() => {
    if (guard.failure) throw Object.assign(guard.failure, { stack: '' })
  })
  await installInterception()
}

function wrapTests(setup: FileSetup): void {
  const failures = new ForcedFailures()
  const withFailedHook = new Set<TestRun | undefined>()
  onAroundEachError(() => withFailedHook.add(currentTestRun()))
  aroundEachTry(async (runTest, task) => {
    const test = infoOf(task)
    // Another copy of this module has wrapped the test already.
    if (currentTestRun()?.test.id === test.id) return runTest()
    // A file must be listed even if none of its tests takes a cassette, since one may have moved out of it.
    if (stagingJob() === 'relink') listing(task.file, setup.runner, setup.options)
    failures.forget(task)
    const earlierErrors = task.result?.errors?.length ?? 0
    const run = newTestRun(setup, test)
    await run.around(runTest)
    noteTimeout(run, task.result?.errors?.slice(earlierErrors) ?? [])
    if (task.fails) warnIfRecording(run, 'test.fails')
    const failure = await endTestRun(setup, run, outcomeOf(task, withFailedHook.has(run)))
    if (failure instanceof RespoolError) failures.fail(task, pointingAt(task, failure), earlierErrors)
    else if (failure !== undefined) throw failure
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
