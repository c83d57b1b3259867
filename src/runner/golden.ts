import { existsSync } from 'node:fs'
import { type Cassette, isTrafficReport } from '../api/cassette.ts'
import { RespoolError } from '../core/errors.ts'
import { shownPath } from '../core/text/printable.ts'
import { sessionOf } from '../engine/session.ts'
import { ACCEPT_VARIABLE } from '../engine/stage.ts'
import type { Change } from '../report/diff/change.ts'
import { formatChanges } from '../report/diff/change.ts'
import { diffReports } from '../report/diff/diff-reports.ts'
import { goldenIfSound, goldenPath, readGolden, writeGolden } from '../report/golden.ts'
import { formatReport, parseReport } from '../report/schema/parse-report.ts'
import type { Report } from '../report/schema/report.ts'
import { rewriteReport, withPlaceholders } from './own-report.ts'
import type { Tally } from './summary.ts'

export interface GoldenSettings {
  /** Which goldens a replay may write: `all` under `-u`, `none` in CI, and otherwise `new`. */
  update: 'all' | 'new' | 'none'
  /** The command that updates this golden. */
  updateCommand(): string
}

/** The golden of one test. Nothing is written until the test has passed. */
export class Golden {
  readonly #cassette: Cassette
  readonly #path: string
  readonly #settings: GoldenSettings
  #checked: Report | undefined
  #toWrite: Report | undefined

  constructor(cassette: Cassette, settings: GoldenSettings) {
    this.#cassette = cassette
    this.#path = goldenPath(cassette.path)
    this.#settings = settings
  }

  /** Why the Report does not match, or `undefined` if it does. */
  check(report: Report): string | undefined {
    const { update } = this.#settings
    if (this.#checked && diffReports(this.#asStored(this.#checked), this.#asStored(report)).length > 0) {
      throw new RespoolError(
        'usage',
        'A test has one golden, and this one gave toMatchGolden() two different Reports. Call it once, at the end.',
      )
    }
    this.#checked = report
    if (this.#cassette.mode === 'record') return this.#record(this.#asStored(report))

    const accepting = Boolean(process.env[ACCEPT_VARIABLE])
    const exists = existsSync(this.#path)
    if (!exists && update === 'none') {
      return `There is no golden, and CI writes none   ${shownPath(this.#path)}\n\n${this.#howTo('Write it, then commit it:')}`
    }
    if (!exists || (update === 'all' && !accepting)) {
      if (!accepting && !this.#isUpToDate(report)) this.#toWrite = this.#asStored(report)
      return undefined
    }
    const changes = this.#changes(readGolden(this.#path) as Report, report)
    if (changes.length === 0) return undefined
    const headline = `The agent's behaviour differs from its golden   ${shownPath(this.#path)}`
    return `${headline}\n\n${formatChanges(changes)}\n\n${this.#howTo('If that is intended:')}`
  }

  /** Writes the golden of a recording that was saved, and on replay what `check` found missing or out of date. */
  save(): Tally['golden'] {
    if (this.#cassette.mode === 'record' && this.#checked) {
      const [old, report] = [goldenIfSound(this.#path), this.#asStored(this.#checked)]
      const isSame = old && sessionOf(this.#cassette).keptFile && diffReports(old, report).length === 0
      if (!isSame) writeGolden(this.#path, report)
    }
    if (!this.#toWrite) return undefined
    const change = existsSync(this.#path) ? 'updated' : 'written'
    return writeGolden(this.#path, this.#toWrite) ? change : undefined
  }

  #record(report: Report): undefined {
    const old = goldenIfSound(this.#path)
    const changes = old ? formatChanges(diffReports(old, report)) : ''
    if (changes)
      console.error(sessionOf(this.#cassette).scrub(`This recording changes ${shownPath(this.#path)}:\n${changes}`))
  }

  /** A harness's own Report may have a new `session_id` in every run, which is no reason to rewrite a file. */
  #isUpToDate(report: Report): boolean {
    const old = this.#bindingsFor(report) && goldenIfSound(this.#path)
    return old !== undefined && this.#changes(old, report).length === 0
  }

  /** `cassette.report()` has placeholders already. A harness's own Report has this run's values, and may hold a secret. */
  #asStored(report: Report): Report {
    const bindings = this.#bindingsFor(report)
    const text = formatReport(bindings ? withPlaceholders(report, bindings) : report)
    // Parsing also refuses a Report that could not be read back.
    return parseReport(sessionOf(this.#cassette).scrub(text), 'The argument of toMatchGolden()')
  }

  #changes(golden: Report, report: Report): Change[] {
    if (diffReports(golden, report).length === 0) return []
    const stored = this.#asStored(report)
    // A placeholder may stand for the very text that was recorded, such as a date in a fixture, which nothing hides.
    const fill = this.#bindingsFor(report)?.fillBound
    if (fill && diffReports(rewriteReport(golden, fill), rewriteReport(stored, fill)).length === 0) return []
    return diffReports(golden, stored)
  }

  #bindingsFor(report: Report) {
    return isTrafficReport(report) ? undefined : sessionOf(this.#cassette).redacted().bindings
  }

  #howTo(label: string): string {
    return `  ${label}   ${this.#settings.updateCommand()}`
  }
}
