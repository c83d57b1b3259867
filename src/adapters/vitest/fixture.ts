import type { RunnerTestCase } from 'vitest'
import type { Cassette } from '../../api/cassette.ts'
import { openCassette } from '../../api/open-cassette.ts'
import { type CassetteOptions, isCaptured } from '../../api/options.ts'
import { RespoolError } from '../../core/errors.ts'
import { shownPath } from '../../core/text/printable.ts'
import { refusal } from '../../engine/replay/miss-reply.ts'
import { Golden } from '../../runner/golden.ts'
import { passesThrough, type TestCassetteOptions } from '../../runner/settings.ts'
import type { Loan, Outcome } from './attempt.ts'
import { currentAttempt } from './hooks.ts'
import { locate, renameAdvice } from './locate.ts'
import { giveDummyKeys, settings, withdrawDummyKeys } from './worker.ts'

export interface CassetteLoan extends Loan {
  cassette: Cassette
  golden?: Golden
}

/** Opens the running test's cassette. The attempt closes it, later than a fixture's teardown could. */
export async function lendCassette(overrides: TestCassetteOptions): Promise<Cassette> {
  const attempt = currentAttempt()
  if (!attempt) {
    throw new RespoolError(
      'usage',
      "The cassette fixture cannot follow this test. That happens without the plugin when files share a worker (isolate: false). Add respool() from 'respool/vitest/plugin' to the plugins in your Vitest config.",
    )
  }
  const { path, ...located } = locate(attempt.task)
  const options = { ...located, ...optionsWith(overrides) }
  const loan = await openCassette(path, options).then(
    (cassette) => loanOf(cassette, attempt.task, () => located.advice.record),
    (error) => {
      if (!(error instanceof RespoolError)) throw error
      if (error.code === 'missing-file') error.message += renameAdvice(attempt.task, path)
      return failedLoan(error, options)
    },
  )
  attempt.loan = loan
  if (loan.scope.recording) withdrawDummyKeys()
  else giveDummyKeys()
  return loan.cassette
}

function optionsWith(overrides: TestCassetteOptions): CassetteOptions {
  const plugin = settings()
  const { dir, guard, passThrough, dummyKeys, flags, fixedTimeout, ...shared } = plugin
  const capture = (url: URL) => overrides.capture?.(url) ?? (passesThrough(plugin, url) ? false : undefined)
  return { ...shared, ...overrides, capture }
}

function loanOf(cassette: Cassette, task: RunnerTestCase, recordCommand: () => string): CassetteLoan {
  const golden = new Golden(cassette, recordCommand)
  const isRecording = cassette.mode === 'record'
  const end = async (outcome: Outcome) => {
    task.meta.respool ??= { replayed: 0, live: 0 }
    const tally = task.meta.respool
    tally[isRecording ? 'live' : 'replayed'] += cassette.calls
    if (outcome !== 'passed') {
      if (isRecording && task.fails) console.error('respool: test.fails never saves. Record this one as a plain test.')
      return cassette.discard()
    }
    await cassette.close()
    if (isRecording) tally.recorded = shownPath(cassette.path)
    const change = golden.save()
    if (change) tally.golden = change
  }
  return {
    cassette,
    golden,
    end,
    scope: cassette.scope,
    fault: () => cassette.fault,
    scrub: (text) => cassette.scrub(text),
  }
}

/** A cassette that could not be opened fails its test, unless the test skips itself before it needs one. */
function failedLoan(error: RespoolError, options: CassetteOptions): CassetteLoan {
  let needed = false
  const cassette = new Proxy({} as Cassette, {
    get(_, member) {
      // Asked of any value that a promise resolves to.
      if (member === 'then') return undefined
      needed = true
      throw error
    },
  })
  const handle = async () => {
    needed = true
    return refusal('this test has no cassette that can be read.')
  }
  return {
    cassette,
    scope: { captures: (url) => isCaptured(url, options), handle },
    fault: () => (needed ? error : undefined),
    end: async (outcome) => {
      needed ||= outcome !== 'skipped'
    },
    scrub: (text) => text,
  }
}
