import type { CassetteOptions } from '../api/options.ts'

/** What `test.override({ cassetteOptions })` takes. Each option replaces the plugin's. */
export type TestCassetteOptions = Omit<CassetteOptions, 'advice' | 'hooks' | 'test'>

/** These are copied to the workers, so none can be a function. */
export interface PluginOptions extends Omit<TestCassetteOptions, 'capture'> {
  /** The folder for cassettes, relative to the project's root. Default: `cassettes`. */
  dir?: string
  /** `false` lets a test with no cassette call a model. */
  guard?: boolean
  /** URLs that are never recorded, replayed or refused, such as your own app's `/api/chat`. */
  passThrough?: RegExp[]
  /** The environment variables that get a dummy value on replay, if unset. Default: those of well-known providers. */
  dummyKeys?: string[]
}

/** What the plugin tells the workers. */
export interface Settings extends PluginOptions {
  /** The flags that a rerun needs in order to find the same project. */
  flags?: string[]
  /** The time-out was given on the command line. */
  fixedTimeout?: boolean
}

/** What one test did, over all its tries. It is kept in the task's `meta`, which survives shards and merged reports. */
export interface Tally {
  replayed: number
  live: number
  /** The cassette that was recorded. */
  recorded?: string
  golden?: 'written' | 'updated'
}

declare module 'vitest' {
  interface ProvidedContext {
    respool?: Settings
  }
  interface TaskMeta {
    respool?: Tally
  }
}

export function passesThrough({ passThrough = [] }: Settings, url: URL): boolean {
  // Unlike `test`, `search` keeps no position in a pattern with the `g` flag.
  return passThrough.some((pattern) => url.href.search(pattern) >= 0)
}
