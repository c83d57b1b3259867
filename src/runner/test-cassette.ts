// The cassette that a test takes from its runner. Its `TestRun` closes it, later than a fixture's teardown could.

import { basename } from 'node:path'
import type { Cassette } from '../api/cassette.ts'
import { type Opener, openFor } from '../api/open-cassette.ts'
import { type CassetteOptions, isCaptured, modeOf } from '../api/options.ts'
import { countCalls, type Tally } from '../api/tally.ts'
import { RespoolError } from '../core/errors.ts'
import { shownPath } from '../core/text/printable.ts'
import { checkOptions } from '../core/validate.ts'
import type { Advice } from '../engine/explain/advice.ts'
import { refusal } from '../engine/replay/miss-reply.ts'
import type { Session } from '../engine/session.ts'
import { sessionOf } from '../engine/session-of.ts'
import { stagingJob } from '../engine/stage.ts'
import { formatChanges } from '../report/diff/change.ts'
import type { Report } from '../report/schema/report.ts'
import type { Scope } from '../transport/scope.ts'
import type { ListedFile } from './cassette-names.ts'
import { Golden, type GoldenSettings } from './golden.ts'
import { mayHaveOrphan } from './relink/orphans.ts'
import { openForTrial } from './relink/trial.ts'
import {
  cassetteOptionsFor,
  FAIL_ON,
  giveDummyKeys,
  type RunnerOptions,
  type TestCassetteOptions,
  withdrawDummyKeys,
} from './settings.ts'
import type { Outcome, RunCassette, TestRun } from './test-run.ts'

/** What an adapter works out about a test that takes a cassette. */
export interface TestPlace {
  /** The cassette's path. */
  path: string
  file: ListedFile
  /** The test's file, relative to the root, then the titles of its suites and its own. The cassette stores them. */
  titles: string[]
  /** The command that runs all the tests of its project. */
  runAll: string
  advice: Advice
  golden: GoldenSettings
  /** Where the test's calls and writes are counted. */
  tally: Tally
}

/** Opens a test's cassette, and sends the test's traffic to it from now on. */
export async function takeCassette(
  run: TestRun,
  place: TestPlace,
  project: RunnerOptions,
  overrides: TestCassetteOptions,
): Promise<Cassette> {
  const { path, file, titles, advice } = place
  checkOptions('respool', { failOn: overrides.failOn }, { failOn: FAIL_ON })
  const options = { root: file.root, ...cassetteOptionsFor(project, overrides) }
  const golden = { ...place.golden, failOn: overrides.failOn ?? project.failOn }
  let taken: TestCassette | UnopenedCassette
  try {
    const open = (from: string, read?: Opener['read']) => openFor({ test: titles, advice, read }, from, options)
    const cassette = await (stagingJob() === 'relink' ? openForTrial(run, place, open) : open(path))
    taken = new TestCassette(cassette, { ...place, golden })
  } catch (error) {
    if (!(error instanceof RespoolError)) throw error
    taken = new UnopenedCassette(error.code === 'missing-file' ? withRenameAdvice(error, place) : error, options)
  }
  run.cassette = taken
  // Concurrent tests share the variables, so under `update` one with no cassette yet leaves them as they are.
  if (modeOf(options) === 'update') giveDummyKeys(project, 'update')
  else if (taken.scope.goesLive) withdrawDummyKeys(project)
  else giveDummyKeys(project)
  return taken.cassette
}

/** A test's open cassette with its golden. Both are saved only if the test passes. */
export class TestCassette implements RunCassette {
  readonly cassette: Cassette
  readonly scope: Session
  readonly #golden: Golden
  readonly #place: TestPlace

  constructor(cassette: Cassette, place: TestPlace) {
    this.cassette = cassette
    this.scope = sessionOf(cassette)
    this.#golden = new Golden(cassette)
    this.#place = place
  }

  get failure(): RespoolError | undefined {
    return this.scope.failure
  }

  scrub(text: string): string {
    return this.scope.scrub(text)
  }

  /** Why the Report does not match the test's golden, or `undefined` if it does. */
  checkGolden(report: Report): string | undefined {
    return this.#golden.check(report, this.#place.golden)
  }

  async end(outcome: Outcome): Promise<void> {
    const { tally } = this.#place
    const { goesLive, replays } = this.scope
    const ending = outcome === 'passed' ? this.cassette.close() : this.cassette.discard()
    await ending.finally(() => countCalls(tally, this.scope))
    if (outcome !== 'passed' || this.cassette.mode === 'live') return
    if (!replays) tally.recorded = true
    else if (goesLive && !this.scope.keptFile) tally.updated = true
    if (!this.#golden.isDue) return

    const saved = await this.#golden.save()
    if (replays) tally.golden ??= saved.outcome
    if (goesLive && saved.changes?.length) {
      console.error(
        `This ${replays ? 'update' : 'recording'} changes ${shownPath(this.#golden.path)}:\n${formatChanges(saved.changes)}`,
      )
    }
  }
}

/** Stands for a cassette that could not be opened. It fails the test, unless that skips itself before it needs one. */
class UnopenedCassette implements RunCassette {
  readonly cassette: Cassette
  readonly scope: Scope
  failure: RespoolError | undefined
  readonly #error: RespoolError

  constructor(error: RespoolError, options: CassetteOptions) {
    this.#error = error
    this.cassette = new Proxy({} as Cassette, {
      get: (_, member) => {
        // A promise looks for `then` on any value that it resolves to.
        if (member === 'then') return undefined
        this.failure = error
        throw error
      },
    })
    this.scope = {
      goesLive: false,
      captures: (url, sent) => isCaptured(url, options, sent),
      handle: async () => {
        this.failure = error
        return refusal("this test's cassette could not be opened.")
      },
    }
  }

  scrub(text: string): string {
    return text
  }

  async end(outcome: Outcome): Promise<void> {
    if (outcome !== 'skipped') this.failure = this.#error
  }
}

/** If some cassette has lost its test, this one may have been renamed, and need not be paid for again. */
function withRenameAdvice(missing: RespoolError, { path, file, runAll }: TestPlace): RespoolError {
  if (stagingJob() === 'relink' || !mayHaveOrphan(file, basename(path))) return missing
  const advice = `If the test was renamed or moved, give it its old one:   npx respool relink -- ${runAll}`
  return new RespoolError(missing.code, `${missing.message}\n  ${advice}`)
}
