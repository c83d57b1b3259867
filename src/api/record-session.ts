import { existsSync, mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { reportOf } from '../agent/report-of.ts'
import { readCassette, writeCassette } from '../cassette/file.ts'
import { isExchange, type Recording, type ToolRecord } from '../cassette/log.ts'
import { exchangesAsWritten, firstWithSecret, redact } from '../cassette/redact.ts'
import { messageOf, RespoolError } from '../core/errors.ts'
import { type Json, jsonEqual } from '../core/json/values.ts'
import { shownPath } from '../core/text/printable.ts'
import { Matcher } from '../engine/match/matcher.ts'
import { Tape } from '../engine/record/recorder.ts'
import { replaysFrom } from '../engine/record/same-run.ts'
import { whyWorthless } from '../engine/record/save-guard.ts'
import { storedError, storedValue } from '../engine/tool-values.ts'
import { diffReports } from '../report/diff/diff-reports.ts'
import { goldenPath, readGolden, writeGolden } from '../report/golden.ts'
import type { Report } from '../report/schema/report.ts'
import { Bindings } from '../values/bindings.ts'
import { jsonRewriter } from '../values/edit/rewrite.ts'
import type { RunValues } from '../values/run-values.ts'
import type { Secrets } from '../values/secrets/secrets.ts'
import type { CassetteOptions } from './options.ts'
import type { Session } from './session.ts'

export class RecordSession implements Session {
  readonly mode = 'record'
  readonly handle: Session['handle']
  readonly #path: string
  readonly #run: RunValues
  readonly #secrets: Secrets
  readonly #options: CassetteOptions
  readonly #tape: Tape
  /** What the file holds once the run has finished. */
  #saved: Recording | undefined

  constructor(path: string, run: RunValues, secrets: Secrets, options: CassetteOptions) {
    this.#path = path
    this.#run = run
    this.#secrets = secrets
    this.#options = options
    this.#tape = new Tape(run, secrets, options.headers?.map((name) => name.toLowerCase()) ?? [])
    this.handle = this.#tape.handle
  }

  get fault() {
    return this.#tape.fault
  }

  get calls() {
    return this.#tape.log.filter(isExchange).length
  }

  traffic() {
    return this.#saved ?? this.#tape.recording()
  }

  bindings() {
    const bindings = new Bindings(this.#run, this.#secrets)
    redact(this.#tape.log, bindings)
    return bindings
  }

  async tool(name: string, args: Json[], run: () => Promise<unknown>): Promise<unknown> {
    const record: ToolRecord = { name, args, unfinished: true }
    this.#tape.note(args)
    this.#tape.log.push(record)
    try {
      const result = await run().catch((thrown) => {
        record.error = storedError(thrown)
        throw thrown
      })
      if (result !== undefined) record.result = this.#storedResult(name, result)
      return result
    } finally {
      delete record.unfinished
      this.#tape.note(record.result ?? record.error ?? null)
    }
  }

  /** A result that cannot be stored fails the recording, even if the harness catches the error. */
  #storedResult(name: string, result: unknown): Json {
    try {
      return storedValue(result, `The result of the tool ${name}`)
    } catch (error) {
      this.#tape.fault ??= error as RespoolError
      throw error
    }
  }

  async finish(golden: Report | undefined): Promise<void> {
    await this.#tape.stop(true)
    if (this.fault) throw this.fault
    const fresh = { ...this.#tape.recording(), test: this.#options.test?.map((name) => this.#secrets.scrub(name)) }
    const old = unlessUnreadable(() => readCassette(this.#path))
    const problem = whyWorthless(fresh, old)
    if (problem) {
      const kept = existsSync(this.#path) ? 'The old cassette is unchanged' : 'Nothing was saved'
      throw new RespoolError('refused', `${shownPath(this.#path)}: ${problem} ${kept}.`)
    }
    const unchanged = old !== undefined && !this.#isOutdated(old, fresh) && (await this.#isSameRun(old, fresh))
    if (!unchanged) writeCassette(this.#path, fresh)
    this.#saved = unchanged ? old : fresh
    if (golden) this.#saveGolden(golden, unchanged)
  }

  #saveGolden(taken: Report, cassetteIsUnchanged: boolean): void {
    // A secret may have become known since the Report was taken.
    const golden = jsonRewriter(this.#secrets.find)(taken as unknown as Json) as unknown as Report
    const path = goldenPath(this.#path)
    const old = cassetteIsUnchanged ? unlessUnreadable(() => readGolden(path)) : undefined
    if (!old || diffReports(old, golden).length > 0) writeGolden(path, golden)
  }

  /** The recording was paid for, so it is kept, away from the cassettes. */
  async abandon(): Promise<void> {
    await this.#tape.stop(false)
    if (this.#tape.log.length === 0 || this.#saved) return
    const notice = `respool: ${shownPath(this.#path)} was not saved.`
    try {
      const aside = join(mkdtempSync(join(tmpdir(), 'respool-unsaved-')), basename(this.#path))
      writeCassette(aside, this.#tape.recording())
      console.error(`${notice} What was recorded is in ${aside}`)
    } catch (error) {
      console.error(`${notice} What was recorded could not be kept elsewhere either: ${messageOf(error)}`)
    }
  }

  /** Whether the old file must be written again even for the same run. */
  #isOutdated(old: Recording, fresh: Recording): boolean {
    const hasHeader = ({ exchanges }: Recording, name: string) =>
      exchanges.some(({ response }) => name.toLowerCase() in response.headers)
    return (
      old.exchanges.some((exchange) => exchange.accepted) ||
      (fresh.test !== undefined && !jsonEqual(old.test, fresh.test)) ||
      this.#run.declaredNames.some((name) => !Object.hasOwn(old.variables, name)) ||
      (this.#options.headers ?? []).some((name) => hasHeader(fresh, name) && !hasHeader(old, name)) ||
      firstWithSecret(old, this.#secrets) !== undefined
    )
  }

  async #isSameRun(old: Recording, fresh: Recording): Promise<boolean> {
    const matcher = new Matcher(new Bindings(this.#run, this.#secrets, old.variables), this.#options.ignore)
    if (!replaysFrom(old, this.#tape.log, matcher)) return false
    // Token counts may drift only as far as a golden allows.
    return diffReports(await reportOf(exchangesAsWritten(old)), await reportOf(exchangesAsWritten(fresh))).length === 0
  }
}

/** Recording again is how a damaged file is repaired. */
function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch (error) {
    if (error instanceof RespoolError) return undefined
    throw error
  }
}
