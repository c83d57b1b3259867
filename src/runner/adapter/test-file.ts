// What happens around the tests of one file, under any runner: keys, the time-out, the guard, and each test's verdict.
import { modeOf } from '../../api/options.ts'
import { RespoolError } from '../../core/errors.ts'
import { adviceFor } from '../../engine/explain/advice.ts'
import { stagingJob } from '../../engine/stage.ts'
import { setFallbackScope } from '../../transport/intercept.ts'
import { sessionBehind } from '../../transport/scope.ts'
import { Guard } from '../guard.ts'
import { explainedOnce } from '../misses.ts'
import { checkRunnerOptions, giveDummyKeys, type RunnerOptions, withdrawDummyKeys } from '../settings.ts'
import { guardOutsideTests, type Outcome, type TestInfo, TestRun } from '../test-run.ts'
import type { FileSetup, Runner } from './runner.ts'

/** Call this before the file's own code runs, which may build a client at once. */
export function prepareKeys(options: RunnerOptions): void {
  const mode = modeOf(options)
  if (mode === 'replay' || mode === 'update') giveDummyKeys(options, mode)
}

const LIVE_TIMEOUT_MS = 5 * 60_000

/** The default time-out of a test, raised if the run may wait for a real model. 0 is no limit. */
export function timeoutFor(options: RunnerOptions, timeoutMs: number): number {
  // Under `relink` a test opens many cassettes, and a time-out would pass for one that does not fit.
  const isSlow = modeOf(options) !== 'replay' || stagingJob() === 'relink'
  return isSlow && timeoutMs > 0 ? Math.max(timeoutMs, LIVE_TIMEOUT_MS) : timeoutMs
}

const OWN_SERVER = "If this is your own server and not a model, add its URL to respool's passThrough option."

/** Refuses the model calls that are made outside any test. The file must fail if the guard ends with a failure. */
export function guardFile({ runner, options }: Omit<FileSetup, 'firstToClaim'>): Guard | undefined {
  if (options.guard === false) return void setFallbackScope(undefined)
  const advice = `${runner.outsideTests} have no cassette. Move the call into a test, or wrap it in withCassette.
A server that concurrent tests share cannot tell whose call it is making: start it inside each test.
${OWN_SERVER}`
  const guard = new Guard(options, 'outside any test', advice)
  guardOutsideTests(guard)
  return guard
}

/** For a runner whose options come from the user's own call of `configure`, after the file has begun to load. */
export class ConfigurableSetup implements FileSetup {
  readonly runner: Runner
  readonly firstToClaim: FileSetup['firstToClaim']
  options: RunnerOptions = {}
  readonly #guards: (Guard | undefined)[] = []

  constructor(runner: Runner, firstToClaim: FileSetup['firstToClaim']) {
    this.runner = runner
    this.firstToClaim = firstToClaim
    this.configure({})
  }

  configure(options: RunnerOptions): void {
    checkRunnerOptions('configure', options)
    withdrawDummyKeys(this.options)
    this.options = { ...this.options, ...options }
    prepareKeys(this.options)
    this.#guards.push(guardFile(this))
  }

  /** The first model call that was made outside any test. */
  get failure(): RespoolError | undefined {
    return this.#guards.find((guard) => guard?.failure)?.failure
  }
}

export function newTestRun({ runner, options }: FileSetup, test: TestInfo): TestRun {
  const advice = `${runner.howToTake} To write the replies yourself, use withScript.\n${OWN_SERVER}`
  const guard = options.guard === false ? undefined : new Guard(options, 'in a test that has no cassette', advice)
  return new TestRun(test, guard)
}

/** `marker` is how the runner says that a test is expected to fail. */
export function warnIfRecording(run: TestRun, marker: string): void {
  if (sessionBehind(run)?.policy.mode === 'record')
    console.error(`respool: ${marker} never saves. Record this one as a plain test.`)
}

/** As Vitest and node:test word it, and as Jest does. */
const TIMED_OUT = /^[Tt]est timed out (?:in|after) \d|^Exceeded timeout of .* for a test/

/** Call this with a test's own errors before its run ends. A timeout may be that of a socket whose client went silent. */
export function noteTimeout(run: TestRun, errors: unknown[]): void {
  const texts = errors.flat().map((error) => String((error as Error | undefined)?.message ?? error))
  if (texts.some((text) => TIMED_OUT.test(text))) sessionBehind(run)?.noteTimeout()
}

/**
 * Ends a run, and gives what must fail the test in place of its own errors, if anything must. Whatever the app made of
 * a miss, the miss is the cause, and the app's own error could quote a secret.
 */
export async function endTestRun(setup: FileSetup, run: TestRun, outcome: Outcome): Promise<unknown> {
  const failure = await run.end(outcome)
  if (!(failure instanceof RespoolError)) return failure
  return explainedOnce(failure, run.test, setup.firstToClaim, adviceFor(setup.runner.runAll))
}
