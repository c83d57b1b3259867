import { existsSync, mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { reportOf } from '../agent/report-of.ts'
import { exchangesAsWritten } from '../cassette/as-written.ts'
import { redact } from '../cassette/capture.ts'
import type { Exchange, Recording, ToolRecord } from '../cassette/exchange.ts'
import { readCassette, writeCassette } from '../cassette/file.ts'
import { firstWithSecret } from '../cassette/find-secret.ts'
import { messageOf, RespoolError } from '../core/errors.ts'
import type { Json } from '../core/json.ts'
import { shownPath } from '../engine/describe.ts'
import { Matcher } from '../engine/matcher.ts'
import { replaysFrom } from '../engine/same-run.ts'
import { Tape } from '../engine/tape.ts'
import { diffReports } from '../report/diff-reports.ts'
import { goldenPath, readGolden, writeGolden } from '../report/golden.ts'
import type { Report } from '../report/report.ts'
import { Bindings } from '../scrub/bindings.ts'
import type { RunValues } from '../scrub/run-values.ts'
import type { Secrets } from '../scrub/secrets.ts'
import { ProviderError } from '../wire/provider-error.ts'
import { outcomeOf } from '../wire/read-reply.ts'
import { wireOf } from '../wire/registry.ts'
import type { CassetteOptions } from './options.ts'
import { isExchange, type Session } from './session.ts'
import { storedError, storedValue } from './tool-values.ts'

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
    const record: ToolRecord = { name, args }
    this.#tape.note(args)
    this.#tape.log.push(record)
    const result = await run().catch((thrown) => {
      record.error = storedError(thrown)
      throw thrown
    })
    try {
      if (result !== undefined) record.result = storedValue(result, `The result of the tool ${name}`)
    } catch (error) {
      this.#tape.fault ??= error as RespoolError
      throw error
    }
    return result
  }

  async finish(golden: Report | undefined): Promise<void> {
    await this.#tape.stop(true)
    const fresh = { ...this.#tape.recording(), test: this.#options.test?.map((name) => this.#secrets.scrub(name)) }
    const old = unlessUnreadable(() => readCassette(this.#path))
    const problem = whyWorthless(fresh, old)
    if (problem) {
      const kept = existsSync(this.#path) ? 'The old cassette is unchanged' : 'Nothing was saved'
      throw new RespoolError('refused', `${shownPath(this.#path)}: ${problem} ${kept}.`)
    }
    const unchanged = old !== undefined && (await this.#isSameRun(old, fresh))
    if (!unchanged) writeCassette(this.#path, fresh)
    this.#saved = unchanged ? old : fresh
    if (!golden) return
    const path = goldenPath(this.#path)
    const oldGolden = unchanged ? unlessUnreadable(() => readGolden(path)) : undefined
    if (!oldGolden || diffReports(oldGolden, golden).length > 0) writeGolden(path, golden)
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

  async #isSameRun(old: Recording, fresh: Recording): Promise<boolean> {
    const matcher = new Matcher(new Bindings(this.#run, this.#secrets, old.variables), this.#options.ignore)
    if (
      old.exchanges.some((exchange) => exchange.accepted) ||
      this.#run.declaredNames.some((name) => !Object.hasOwn(old.variables, name)) ||
      !replaysFrom(old, this.#tape.log, matcher) ||
      firstWithSecret(old, this.#secrets)
    ) {
      return false
    }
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

function whyWorthless(fresh: Recording, old: Recording | undefined): string | undefined {
  if (fresh.exchanges.length + fresh.tools.length === 0) {
    return 'no request was recorded. Check that the calls are awaited, and that the cassette captures them.'
  }
  const failure = neverGotThrough(fresh)
  const oldSucceeded = old?.exchanges.some(({ response }) => response.status >= 200 && response.status < 300)
  return failure && oldSucceeded && old && !neverGotThrough(old) ? `every call failed ${failure}` : undefined
}

/** How the calls failed, if all failed for a reason that says nothing about the agent. Model calls decide, if any. */
function neverGotThrough({ exchanges }: Recording): string | undefined {
  const modelCalls = exchanges.filter(({ request }) => wireOf(request))
  const reasons = (modelCalls.length > 0 ? modelCalls : exchanges).map(accessFailure)
  return reasons.includes(undefined) ? undefined : reasons[0]
}

function accessFailure({ request, response }: Exchange): string | undefined {
  if (response.status === 0 && response.end === 'reset') return 'to connect. Check the network and the base URL.'
  const wire = response.status >= 400 ? wireOf(request) : undefined
  const outcome = wire && outcomeOf(wire, response)
  const kind = outcome instanceof ProviderError ? outcome.kind : undefined
  if (kind === 'quota') return `for lack of quota (HTTP ${response.status}).`
  const refused = kind === 'auth' || response.status === 401 || response.status === 403
  return refused ? `to authenticate (HTTP ${response.status}). Check the API key.` : undefined
}
