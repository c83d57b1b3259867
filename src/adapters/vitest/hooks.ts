// The hooks that put every test of a file into an attempt.
import { AsyncLocalStorage } from 'node:async_hooks'
import { afterAll, type RunnerTestSuite, type TestContext, TestRunner } from 'vitest'
import { Guard } from '../../runner/guard.ts'
import type { Settings } from '../../runner/settings.ts'
import { installInterception, intercept, setFallbackScope } from '../../transport/intercept.ts'
import { Attempt } from './attempt.ts'

interface Shared {
  current: AsyncLocalStorage<Attempt>
  running: Set<Attempt>
}

// The set-up file and the test file may each have their own copy of this module, as after `vi.resetModules()`.
const KEY = Symbol.for('respool.vitest.1')
const holder = globalThis as { [KEY]?: Shared }
holder[KEY] ??= { current: new AsyncLocalStorage(), running: new Set() }
const { current, running } = holder[KEY]

export const currentAttempt = (): Attempt | undefined => current.getStore()

const OWN_SERVER = "If this is your own server and not a model, add its URL to the plugin's passThrough option."
const IN_TEST = `Import test from 'respool/vitest' and take the fixture: test('…', async ({ cassette }) => …).
A hook or another fixture that calls a model must take it too.
${OWN_SERVER}`
const OUTSIDE_TEST = `Module scope, beforeAll and afterAll have no cassette. Move the call into a test, or wrap it in withCassette.
A server that concurrent tests share cannot tell whose call it is making: start it inside each test.
${OWN_SERVER}`

/** Wraps each test of the file that is being collected. With `guarded`, one that has no cassette may call no model. */
export function wrapTests(guarded?: Settings): void {
  // Not `aroundEach()`, which would start the user's automatic fixtures outside the attempt.
  TestRunner.getCurrentSuite().on('aroundEach', async (runTest: () => Promise<void>, { task }: TestContext) => {
    if (current.getStore()?.task === task) return runTest()
    const attempt = new Attempt(task, guarded && new Guard(guarded, 'in a test that has no cassette', IN_TEST))
    running.add(attempt)
    try {
      await current.run(attempt, () => intercept(attempt, runTest))
    } finally {
      running.delete(attempt)
    }
    await attempt.settle()
  })
  TestRunner.getCurrentSuite().on('beforeAll', watchAroundHooks)
}

/** Vitest holds back the errors of inner `aroundEach` hooks until ours has ended, too late to stop a save. */
function watchAroundHooks(suite: Readonly<RunnerTestSuite>): void {
  const hooks = TestRunner.getSuiteHooks(suite)
  hooks.aroundEach = hooks.aroundEach.map((hook) => {
    const watched: typeof hook = async (...args) => {
      try {
        await hook(...args)
      } catch (error) {
        const attempt = current.getStore()
        if (attempt) attempt.hookFailed = true
        throw error
      }
    }
    // The hook's time-out is one of its properties.
    return Object.assign(watched, hook)
  })
  for (const task of suite.tasks) if (task.type === 'suite') watchAroundHooks(task)
}

/** Takes the model calls that are made in no test's async context. */
export async function guardFile(settings: Settings): Promise<void> {
  const guard = new Guard(settings, 'outside any test', OUTSIDE_TEST)
  afterAll(() => {
    if (guard.fault) throw Object.assign(guard.fault, { stack: '' })
  })
  setFallbackScope({
    captures: (url) => guard.captures(url) && (onlyAttempt()?.captures(url) ?? true),
    handle: (call, upstream) => (onlyAttempt() ?? guard).handle(call, upstream),
    refused: (error) => (onlyAttempt() ?? guard).refused(error),
  })
  await installInterception()
}

/** A server that was started in `beforeAll` works for the test that is running, as long as only one can be. */
function onlyAttempt(): Attempt | undefined {
  const [attempt] = running
  return running.size === 1 && !attempt?.task.concurrent ? attempt : undefined
}
