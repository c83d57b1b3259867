// What an adapter says about its test runner. Everything else that a runner's tests get is written once, from this.
import { escapeRegExp } from '../../core/text/escape-regexp.ts'
import { unicodeEscape } from '../../core/text/printable.ts'
import type { FirstToClaim } from '../claims.ts'
import type { GoldenSettings } from '../golden.ts'
import type { RunnerOptions } from '../settings.ts'

export interface Runner {
  /** The project's root. */
  root: string
  /** Which goldens a replay may write. It follows the runner's own flag for snapshots. */
  goldens: GoldenSettings['update']
  /** The command that runs all the tests of the project. */
  runAll: string
  /** The command that runs one file, or one test of it. */
  command(selection: Selection): string
  /** Sentences that tell a test how to get a cassette. */
  howToTake: string
  /** The places where no test is running, as the subject of a sentence. */
  outsideTests: string
}

export interface Selection {
  /** Relative to the working directory, and quoted for a shell. */
  file: string
  /** The titles of one test, and those of each other test of its file. */
  test?: { titles: string[]; others: string[][] }
  updatesGoldens?: boolean
}

/** What holds for every test of one file. */
export interface FileSetup {
  runner: Runner
  options: RunnerOptions
  firstToClaim: FirstToClaim
}

/** A title as part of a runner's pattern for test names. */
export function titlePattern(title: string): string {
  return escapeRegExp(title).replace(/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, unicodeEscape)
}
