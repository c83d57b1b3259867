import { resolve } from 'node:path'
import { Cassette } from '../../../api/cassette.ts'
import type { CassetteOptions } from '../../../api/options.ts'
import type { RecordedResponse, ToolRecord } from '../../../cassette/log.ts'
import { now, sleep } from '../../../core/clock.ts'
import type { RespoolError } from '../../../core/errors.ts'
import type { Json } from '../../../core/json/values.ts'
import type { Advice } from '../../../engine/explain/advice.ts'
import type { Matcher } from '../../../engine/match/matcher.ts'
import { Bindings } from '../../../values/bindings.ts'
import { jsonRewriter } from '../../../values/edit/rewrite.ts'
import { RunValues } from '../../../values/run-values.ts'
import { Secrets } from '../../../values/secrets/secrets.ts'
import { snapshot } from '../judge/snapshot.ts'
import type { Varied } from '../mutate/vary.ts'
import { RunTimers } from './run-timers.ts'
import { type Miss, UnfragmentedMatcher, WatchedSession } from './watched-session.ts'

/** Runs the harness once. `signal` aborts when the run is given up, and it must then settle. */
export type Runner = (cassette: Cassette, signal: AbortSignal) => Promise<unknown>

export interface Bench {
  path: string
  run: Runner
  options: CassetteOptions
  advice: Advice
  /** The harness is another process, whose timers are not ours. */
  external: boolean
}

export type Ending = { result: unknown } | { thrown: unknown } | { hung: string }

/** What one run did. */
export interface Trial {
  ending: Ending
  ms: number
  /** The replies that it was given, by exchange, with this run's values in them. */
  served: Map<number, RecordedResponse>
  /** Each with the exchanges that had been served before it. */
  misses: (Miss & { after: number[] })[]
  /** The explanation of the first miss, or of a client that cannot be intercepted. */
  fault: RespoolError | undefined
  /** The wrapped tools' records that it had used when the fault came. */
  toolsBeforeFault: ToolRecord[]
  unused(): RespoolError | undefined
  matcher: Matcher
  /** A value as it is compared and shown: without timing, secrets, or this run's folders and variables. */
  hide(value: unknown): Json
}

/** A run is as good as decided at its first miss. It gets this long to clean up after itself. */
const AFTER_MISS_MS = 250
const TICK_MS = 50

export async function runTrial(bench: Bench, varied: Varied, timeout: number, concurrent = false): Promise<Trial> {
  const { path, options, advice } = bench
  const [values, secrets] = [RunValues.here(resolve(options.root ?? '.')), new Secrets()]
  const bindings = new Bindings(values, secrets, varied.recording.variables)
  const matcher = new UnfragmentedMatcher(bindings, options.ignore)
  const served: Trial['served'] = new Map()
  const misses: Trial['misses'] = []
  const toolsBeforeFault: ToolRecord[] = []
  const timers = new RunTimers()
  const deadline = new Deadline(timeout)
  const faultAt = varied.fault?.index
  const watcher = {
    matched(index: number, reply: RecordedResponse) {
      served.set(index, reply)
      // The back-off ends with the retry, or with whatever a sequential harness does in its place.
      if (index === faultAt || !concurrent || index - 1 === faultAt) timers.hurrying = index === faultAt
    },
    ran(tool: string, args: Json[]) {
      if (faultAt === undefined || served.has(faultAt)) return
      const isIt = (it: ToolRecord) => it.name === tool && !toolsBeforeFault.includes(it) && matcher.same(it.args, args)
      toolsBeforeFault.push(...varied.recording.tools.filter(isIt).slice(0, 1))
    },
    missed(miss: Miss) {
      misses.push({ ...miss, after: [...served.keys()] })
      timers.hurrying = true
      deadline.shorten(AFTER_MISS_MS)
    },
    spins: () => deadline.expire('it keeps reading a body that has ended'),
  }
  const session = new WatchedSession(varied.recording, matcher, {
    path,
    advice,
    speed: varied.timed ? 1 : undefined,
    watcher,
  })
  const cassette = new Cassette(path, session, values, secrets, options)

  const start = now()
  const run = () => bench.run(cassette, deadline.signal)
  const settled: Ending = await (bench.external ? run() : timers.run(run)).then(
    (result) => ({ result }),
    (thrown) => ({ thrown }),
  )
  const ending = deadline.signal.aborted ? { hung: deadline.why } : settled
  deadline.cancel()
  timers.end('hung' in ending)
  session.replay.stop()
  // Another process cannot throw, so this error is about running it.
  if (bench.external && 'thrown' in ending) throw ending.thrown
  secrets.learnEnvironment()
  values.noteToday()
  const rewrite = jsonRewriter(bindings.hideInRequest)
  const hide = (value: unknown) => rewrite(snapshot(value))
  return {
    ending,
    ms: now() - start,
    served,
    misses,
    toolsBeforeFault,
    fault: cassette.fault,
    unused: () => session.replay.unused(),
    matcher,
    hide,
  }
}

/** Counts in ticks, so that a stall of the whole process is not taken for a hang. */
class Deadline {
  why: string
  readonly #expired = new AbortController()
  readonly #cancelled = new AbortController()
  readonly signal = this.#expired.signal
  #left: number

  constructor(ms: number) {
    this.why = `it had not ended after ${Math.round(ms)} ms`
    this.#left = ms
    this.#count().then(
      () => this.expire(this.why),
      () => {},
    )
  }

  async #count(): Promise<void> {
    while (this.#left > 0) {
      const tick = Math.min(TICK_MS, this.#left)
      await sleep(tick, this.#cancelled.signal)
      this.#left -= tick
    }
  }

  shorten(ms: number): void {
    this.#left = Math.min(this.#left, ms)
  }

  expire(why: string): void {
    this.why = why
    this.#expired.abort()
  }

  cancel(): void {
    // A reason saves making a DOMException, stack and all, for every run.
    this.#cancelled.abort(null)
  }
}
