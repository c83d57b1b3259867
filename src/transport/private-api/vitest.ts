// Everything that respool needs from Vitest and that Vitest does not document. Only the Vitest adapter imports this.
// Each function says why there is no public way, and what happens if Vitest changes: never a live call or a passed miss.
// test/transport/private-api/vitest.test.ts tries each one on every supported version.
import { afterAll, type RunnerTestCase, type RunnerTestSuite, type TestContext, TestRunner } from 'vitest'
import { RespoolError } from '../../core/errors.ts'

function unsupported(what: string): RespoolError {
  return new RespoolError('unsupported', `This version of Vitest ${what}. Use one that respool lists as its peer.`)
}

interface WorkerConfig {
  root: string
  testTimeout: number
  snapshotOptions: { updateSnapshot: 'all' | 'new' | 'none' }
}

/** `vi.setConfig` writes a worker's configuration, and nothing reads it. If it moves, every test file fails to load. */
export function workerConfig(): WorkerConfig {
  const config = Reflect.get(globalThis, '__vitest_worker__')?.config
  if (config?.root && typeof config.testTimeout === 'number' && config.snapshotOptions?.updateSnapshot) return config
  throw unsupported("keeps a worker's configuration where respool cannot read it")
}

/**
 * Wraps each try of each test in the file that is being collected. The public `aroundEach` would start the user's
 * automatic fixtures first, outside the wrapper. If the wrapper is not called, the `cassette` fixture throws.
 */
export function aroundEachTry(wrapper: (runTest: () => Promise<void>, task: RunnerTestCase) => Promise<void>): void {
  TestRunner.getCurrentSuite().on('aroundEach', (runTest: () => Promise<void>, { task }: TestContext) =>
    wrapper(runTest, task),
  )
}

/**
 * Calls `listener` as soon as an `aroundEach` hook of this file throws. Vitest holds such an error back until the
 * outermost hook has ended, which is too late to stop a save. Without this, the test still fails, but is saved.
 */
export function onAroundEachError(listener: () => void): void {
  function watch(suite: Readonly<RunnerTestSuite>): void {
    const hooks = TestRunner.getSuiteHooks(suite)
    hooks.aroundEach = hooks.aroundEach.map((hook) => {
      const watched: typeof hook = async (...args) => {
        try {
          await hook(...args)
        } catch (error) {
          listener()
          throw error
        }
      }
      // The hook's time-out is one of its properties.
      return Object.assign(watched, hook)
    })
    for (const task of suite.tasks) if (task.type === 'suite') watch(task)
  }
  TestRunner.getCurrentSuite().on('beforeAll', watch)
}

/**
 * Shows `listener` each error that a failed test gets after its hooks have ended. Vitest 4.1 runs a teardown that threw
 * once more at that point, and no hook follows. If errors are added in another way, that one is shown as it is.
 */
export function onLateError({ result }: RunnerTestCase, listener: (errors: object[]) => void): void {
  if (!result?.errors) return
  function push(this: object[], ...errors: object[]) {
    listener(errors)
    return Array.prototype.push.apply(this, errors)
  }
  Object.defineProperty(result.errors, 'push', { value: push, configurable: true })
}

/** `skip()` sets `pending` and throws. The state stays as it was if the test catches that. */
export function wasSkipped({ result }: RunnerTestCase): boolean {
  return result !== undefined && (result.state === 'skip' || Reflect.get(result, 'pending') === true)
}

/**
 * Fails tests by editing their results, since `skip()` and `test.fails` would each excuse an error that is thrown.
 * Make one while a file is collected. If an edit has no effect, the whole file fails with that error.
 */
export class ForcedFailures {
  readonly #forced = new Map<RunnerTestCase, { error: Error; fails: boolean | undefined }>()

  constructor() {
    afterAll(() => {
      for (const [task, { error }] of this.#forced) if (task.result?.state !== 'fail') throw error
    })
  }

  /** Puts `error` in place of the test's errors, apart from the first `kept`, which are those of earlier tries. */
  fail(task: RunnerTestCase, error: Error, kept: number): void {
    const { name, message, stack } = error
    if (!task.result) throw error
    const errors = [...(task.result.errors ?? []).slice(0, kept), { name, message, stack }]
    this.#forced.set(task, { error, fails: task.fails })
    Object.assign(task.result, { errors, pending: false, state: 'fail' })
    task.fails = false
  }

  /** The test is being tried again, and may pass this time. */
  forget(task: RunnerTestCase): void {
    task.fails ||= this.#forced.get(task)?.fails
    this.#forced.delete(task)
  }
}

/**
 * A function for `test.for` that gets the fixtures which `pattern` names, such as `{ cassette }`. Vitest finds those
 * in the source of a function's parameters. If it stops doing so, the test fails before its body runs.
 */
export function takingFixtures(pattern: string, body: (item: unknown, context: object) => unknown) {
  const needsCassette = /[{,]\s*cassette\s*[:,}]/.test(pattern)
  const test = (item: unknown, context: object) => {
    if (needsCassette && !('cassette' in context)) throw unsupported('gives test.each no fixtures')
    return body(item, context)
  }
  return Object.assign(test, { toString: () => `(item, ${pattern}) => {}` })
}
