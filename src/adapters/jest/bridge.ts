// The one object that crosses into Jest's sandbox. Socket patches are for the whole process, so respool is loaded once,
// outside, by the environment. Inside, each entry point is a small CommonJS file that forwards to that copy:
//
//   test file ─ require('respool') ─► dist/sandbox/index.cjs ─ bridge.load('index') ─► dist/index.js
//
// package.json picks those files by the export condition `respool-jest`, which the environment adds. bin/build.js writes them.
import type { Cassette } from '../../api/cassette.ts'
import type { RunnerOptions, TestCassetteOptions } from '../../runner/settings.ts'

export interface Bridge {
  /** An entry point of the copy outside, by its path in `dist`. */
  load(entry: string): unknown
  configure(options: RunnerOptions): void
  /** Gives a cassette to each test that `declare` declares. With no options, they have those of their suite. */
  withCassettes<T>(options: TestCassetteOptions | undefined, declare: () => T): T
  /** Sets the options of the suite that is being declared. */
  override(options: TestCassetteOptions): void
  /** That of the test in whose async context this is called. */
  cassette(): Cassette
}

export const BRIDGE = Symbol.for('respool.jest.1')

/** Call this inside the sandbox. */
export function bridge(): Bridge {
  const found: Bridge | undefined = Reflect.get(globalThis, BRIDGE)
  if (found) return found
  throw new Error(`respool cannot be loaded inside Jest's sandbox without its environment. Nothing was run.
Add this to your Jest config:   testEnvironment: 'respool/jest-environment'`)
}
