import { existsSync } from 'node:fs'
import { RespoolError } from '../core/errors.ts'
import { shownPath } from '../engine/describe.ts'
import type { Cassette } from '../recorder/cassette.ts'
import { ACCEPT_VARIABLE } from '../recorder/options.ts'
import { diffReports } from '../report/diff-reports.ts'
import { formatChanges } from '../report/format-changes.ts'
import { goldenPath, readGolden, writeGolden } from '../report/golden.ts'
import { formatReport, parseReport } from '../report/parse-report.ts'
import type { Report } from '../report/report.ts'
import type { Tally } from './settings.ts'

/** Vitest's snapshot mode: `all` under `-u`, `none` in CI, and otherwise `new`. */
export type UpdateMode = 'all' | 'new' | 'none'

/** The golden of one test. Nothing is written until the test has passed. */
export class Golden {
  readonly #cassette: Cassette
  readonly #path: string
  readonly #recordCommand: () => string
  #checked: Report | undefined
  #toWrite: Report | undefined

  constructor(cassette: Cassette, recordCommand: () => string) {
    this.#cassette = cassette
    this.#path = goldenPath(cassette.path)
    this.#recordCommand = recordCommand
  }

  /** Why the Report does not match, or `undefined` if it does. */
  check(report: Report, update: UpdateMode): string | undefined {
    if (this.#checked && diffReports(this.#checked, report).length > 0) {
      throw new RespoolError(
        'usage',
        'A test has one golden, and this one gave toMatchGolden() two different Reports. Call it once, at the end.',
      )
    }
    this.#checked = report
    if (this.#cassette.mode === 'record') return this.#record(this.#scrubbed(report))

    const accepting = Boolean(process.env[ACCEPT_VARIABLE])
    const exists = existsSync(this.#path)
    if (!exists && update === 'none') {
      return `There is no golden, and CI writes none   ${shownPath(this.#path)}\n\n${this.#howTo('Write it, then commit it:')}`
    }
    if (!exists || (update === 'all' && !accepting)) {
      if (!accepting) this.#toWrite = this.#scrubbed(report)
      return undefined
    }
    const golden = readGolden(this.#path) as Report
    const changes = diffReports(golden, report).length > 0 ? diffReports(golden, this.#scrubbed(report)) : []
    if (changes.length === 0) return undefined
    const headline = `The agent's behaviour differs from its golden   ${shownPath(this.#path)}`
    return `${headline}\n\n${formatChanges(changes)}\n\n${this.#howTo('If that is intended:')}`
  }

  /** On replay, writes what `check` found missing or out of date. A recording saves its golden itself. */
  save(): Tally['golden'] {
    if (!this.#toWrite) return undefined
    const change = existsSync(this.#path) ? 'updated' : 'written'
    return writeGolden(this.#path, this.#toWrite) ? change : undefined
  }

  #record(report: Report): undefined {
    this.#cassette.golden = report
    try {
      const old = readGolden(this.#path)
      const changes = old ? formatChanges(diffReports(old, report)) : ''
      if (changes) console.error(this.#cassette.scrub(`This recording changes ${shownPath(this.#path)}:\n${changes}`))
    } catch (error) {
      // Recording again is how a damaged golden is repaired.
      if (!(error instanceof RespoolError)) throw error
    }
  }

  /** `cassette.report()` holds no secret, but the Report of a live `runAgent` may. */
  #scrubbed(report: Report): Report {
    const text = formatReport(report)
    const scrubbed = this.#cassette.scrub(text)
    return scrubbed === text ? report : parseReport(scrubbed)
  }

  #howTo(label: string): string {
    return `  ${label}   ${this.#recordCommand().replace(/^\S+ /, '')} -u`
  }
}
