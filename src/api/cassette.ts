import { exchangesAsWritten } from '../cassette/redact.ts'
import { RespoolError } from '../core/errors.ts'
import { shownPath } from '../core/text/printable.ts'
import type { Handle } from '../engine/call.ts'
import type { Replay } from '../engine/replay/replay.ts'
import { storedArguments } from '../engine/tool-values.ts'
import type { Report } from '../report/schema/report.ts'
import { fetchThrough } from '../transport/fetch/fetch.ts'
import { type Scope, shared } from '../transport/scope.ts'
import type { Bindings } from '../values/bindings.ts'
import type { RunValues } from '../values/run-values.ts'
import { credentialsInHeaders, credentialsInUrl } from '../values/secrets/credentials.ts'
import type { Secrets } from '../values/secrets/secrets.ts'
import { type CassetteOptions, isCaptured } from './options.ts'
import { ReplaySession } from './replay-session.ts'
import type { Session } from './session.ts'

/** One open cassette, recording or replaying. Get one from `openCassette` or `withCassette`. */
export class Cassette {
  /** The file's absolute path. */
  readonly path: string
  /** What this run does. The mode `missing` has become one of these. */
  readonly mode: 'record' | 'replay'
  /** A `fetch` to inject. Everything sent to it is recorded or replayed. */
  readonly fetch: typeof fetch
  /** @internal For the transports. */
  readonly scope: Scope
  /** @internal The Report to save as the golden, if this recording is saved. */
  golden: Report | undefined
  readonly #session: Session
  readonly #run: RunValues
  readonly #secrets: Secrets
  readonly #reports = new WeakSet<Report>()
  #refusal: RespoolError | undefined
  #ending: Promise<void> | undefined

  /** @internal */
  constructor(path: string, session: Session, run: RunValues, secrets: Secrets, options: CassetteOptions) {
    this.path = path
    this.mode = session.mode
    this.#session = session
    this.#run = run
    this.#secrets = secrets
    const handle: Handle = (call, upstream) => {
      secrets.postpone(call.url.host, () => [...credentialsInHeaders(call.headers()), ...credentialsInUrl(call.url)])
      return this.#ending ? Promise.reject(this.#closedError()) : session.handle(call, upstream)
    }
    const captured = fetchThrough(handle)
    const passed = fetchThrough((call, upstream) => upstream(call.signal ?? new AbortController().signal))
    this.fetch = (input, init) => (this.#isInsideTool() ? passed : captured)(input, init)
    this.scope = {
      handle,
      recording: this.mode === 'record',
      captures: (url) => isCaptured(url, options),
      refused: (error) => {
        this.#refusal ??= error
      },
    }
  }

  /** @internal The first miss or other failure, which the app may have swallowed. */
  get fault(): RespoolError | undefined {
    return this.#refusal ?? this.#session.fault
  }

  /** @internal How many exchanges have gone by. */
  get calls(): number {
    return this.#session.calls
  }

  /** @internal */
  get replay(): Replay | undefined {
    return this.#session instanceof ReplaySession ? this.#session.replay : undefined
  }

  /** @internal Hides the secrets that this cassette knows of. */
  scrub(text: string): string {
    this.#secrets.catchUp()
    return this.#secrets.scrub(text)
  }

  /** This run's `value` stands for the recorded one, in requests and in replies. Returns `value`. */
  variable<T extends string | number>(name: string, value: T): T {
    if (typeof value !== 'string' && typeof value !== 'number') {
      throw new RespoolError('usage', `The variable "${name}" must be a string or a number, and is ${typeof value}.`)
    }
    this.#run.declare(name, String(value))
    return value
  }

  /** Text that matches `pattern` is ignored when requests are compared. A string is taken literally. */
  mask(name: string, pattern: RegExp | string): void {
    this.#run.mask(name, pattern)
  }

  /** Keeps `value` out of files, messages and Reports. An unset value, as a key is in CI, is fine. Returns `value`. */
  secret<T extends string | number | null | undefined>(value: T): T {
    if (value === undefined || value === null) return value
    if (typeof value !== 'string' && typeof value !== 'number')
      throw new RespoolError('usage', `A secret must be a string or a number, and this one is ${typeof value}.`)
    this.#secrets.add(String(value).trim())
    return value
  }

  /** Wraps a tool, so that its results and errors are recorded, and replayed without running it. */
  tool<Args extends unknown[], Result>(
    name: string,
    fn: (...args: Args) => Result,
  ): (...args: Args) => Promise<Awaited<Result>> {
    if (typeof name !== 'string' || typeof fn !== 'function')
      throw new RespoolError('usage', "Call cassette.tool(name, fn), with the tool's name and its function.")
    return async (...args): Promise<Awaited<Result>> => {
      // Whatever a wrapped tool does, HTTP and other wrapped tools included, will not happen on replay.
      const run = async () => shared.sender.run('upstream', () => fn(...args))
      if (this.#isInsideTool()) return await run()
      if (this.#ending) throw this.#closedError()
      return (await this.#session.tool(name, storedArguments(name, args), run)) as Awaited<Result>
    }
  }

  /** The Report of the traffic so far. After a miss it rejects with that, since the run was not the agent's real one. */
  async report(): Promise<Report> {
    if (this.fault) throw this.fault
    const { reportOf } = await import('../agent/report-of.ts')
    const answered = exchangesAsWritten(this.#session.traffic()).filter(
      ({ response }) => response.status > 0 || response.end !== 'open',
    )
    const report = await reportOf(answered)
    this.#reports.add(report)
    return report
  }

  /** @internal What turns a harness's own Report into placeholders. One from `report()` has them already. */
  bindingsFor(report: Report): Bindings | undefined {
    return this.#reports.has(report) ? undefined : this.#session.bindings()
  }

  /** Saves a recording. Rejects on any miss or unused exchange. */
  close(): Promise<void> {
    this.#ending ??= this.#finish()
    return this.#ending
  }

  /** Closes without saving or checking. A recording is kept in a temporary folder, whose path is printed. */
  async discard(): Promise<void> {
    this.#ending ??= this.#session.abandon()
    await this.#ending.catch(() => {})
  }

  async #finish(): Promise<void> {
    try {
      if (this.fault) throw this.fault
      await this.#session.finish(this.golden)
    } catch (error) {
      await this.#session.abandon()
      throw error
    }
  }

  #isInsideTool(): boolean {
    return this.mode === 'record' && shared.sender.getStore() === 'upstream'
  }

  #closedError(): RespoolError {
    const advice = 'Await every call before the test ends.'
    return new RespoolError(
      'usage',
      `${shownPath(this.path)} is closed, so this call was neither replayed nor sent. ${advice}`,
    )
  }
}
