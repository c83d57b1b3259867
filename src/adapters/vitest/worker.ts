// What applies to a whole worker: its settings, its time-outs and its environment.
import { inject, vi } from 'vitest'
import { modeOf } from '../../api/options.ts'
import type { Settings } from '../../runner/settings.ts'
import { DUMMY_KEY, KEY_VARIABLES } from '../../wire/vendors.ts'

const RECORDING_TIMEOUT_MS = 5 * 60_000

/** Empty without the plugin. */
export const settings = (): Settings => inject('respool') ?? {}

/** Vitest can set a worker's configuration, but has no function that reads it. */
export const workerConfig = (): { root: string; testTimeout: number } =>
  Reflect.get(globalThis, '__vitest_worker__').config

/** Runs before a test file's own code, which may build a client at once. */
export function prepareWorker(): void {
  if (modeOf(settings()) === 'replay') giveDummyKeys()
  else raiseTimeout()
}

function raiseTimeout(): void {
  const { testTimeout } = workerConfig()
  const isShort = testTimeout > 0 && testTimeout < RECORDING_TIMEOUT_MS
  if (isShort && !settings().fixedTimeout) vi.setConfig({ testTimeout: RECORDING_TIMEOUT_MS })
}

const keyVariables = () => settings().dummyKeys ?? KEY_VARIABLES

/** SDK constructors insist on a key. CI gives a secret that it withholds as an empty string. */
export function giveDummyKeys(): void {
  for (const name of keyVariables()) process.env[name] ||= DUMMY_KEY
}

/** A dummy would be sent for real, and would hide credentials that an SDK finds elsewhere. */
export function withdrawDummyKeys(): void {
  for (const name of keyVariables()) if (process.env[name] === DUMMY_KEY) delete process.env[name]
}
