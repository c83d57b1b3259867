// One run of the harness on one recording, under a deadline. It notes what the harness does, and judges nothing.

import { resolve } from 'node:path'
import { type Cassette, cassetteOf } from '../../../api/cassette.ts'
import { declareValues } from '../../../api/open-cassette.ts'
import { type CassetteOptions, isCaptured } from '../../../api/options.ts'
import {
  type RecordedRequest,
  type RecordedResponse,
  type Recording,
  type ToolEntry,
  toolEntriesOf,
} from '../../../cassette/log.ts'
import { now, sleep } from '../../../core/clock.ts'
import type { RespoolError } from '../../../core/errors.ts'
import type { Json } from '../../../core/json/values.ts'
import type { Advice } from '../../../engine/explain/advice.ts'
import type { Matcher } from '../../../engine/match/matcher.ts'
import { comparedArguments } from '../../../engine/tool-values.ts'
import { jsonRewriter } from '../../../values/edit/rewrite.ts'
import { snapshot } from '../judge/snapshot.ts'
import type { Baseline, VariedRecording } from '../mutate/vary.ts'
import { RunTimers } from './run-timers.ts'
import { type Miss, WatchedSession } from './watched-session.ts'

/** Runs the harness once. `signal` aborts when the run is given up, and it must then settle. */
export type Runner = (cassette: Cassette, signal: AbortSignal) => Promise<unknown>

/** Gives `trial` what one run needs, and cleans up after it. `root` replaces the option of that name. */
export type Launcher = (trial: (run: Runner, root?: string) => Promise<Trial>) => Promise<Trial>

/** How to run the harness under test. */
export interface HarnessSetup {
  path: string
  launch: Launcher
  options: CassetteOptions
  advice: Advice
  /** The harness is another process, whose timers are not ours. */
  external: boolean
}

export type TrialEnd = { result: unknown } | { thrown: unknown } | { hung: string }

/** What one run did. */
export interface Trial {
  ending: TrialEnd
  ms: number
  /** The replies that it was given, by exchange, with this run's values in them. */
  served: Map<number, RecordedResponse>
  /** The requests that asked for a streamed call without streaming, by exchange. */
  unstreamed: Map<number, RecordedRequest>
  /** Each with the exchanges that had been served before it. */
  misses: (Miss & { after: number[] })[]
  /** The explanation of the first miss, or of a client that cannot be intercepted. */
  failure: RespoolError | undefined
  /** The entries of wrapped tools that it had used when the fault came. */
  toolsBeforeFault: ToolEntry[]
  unused(): RespoolError | undefined
  matcher: Matcher
  /** The recording that it replayed, with the placeholders and rules of the pattern variables that it declared. */
  recording: Recording
  /** A value as it is compared and shown: without timing, secrets, or this run's folders and variables. */
  redact(value: unknown): Json
}

/** The first miss decides a run, which then gets this long to clean up after itself. */
const AFTER_MISS_MS = 250
const TICK_MS = 50

export function runTrial(
  setup: HarnessSetup,
  varied: VariedRecording,
  timeout: number,
  baseline: Partial<Baseline> = {},
): Promise<Trial> {
  return setup.launch((run, root = setup.options.root) =>
    watchRun({ ...setup, options: { ...setup.options, root } }, run, varied, timeout, baseline),
  )
}

async function watchRun(
  setup: HarnessSetup,
  runner: Runner,
  varied: VariedRecording,
  timeout: number,
  { concurrent = false, longestWaitMs }: Partial<Baseline>,
): Promise<Trial> {
  const { path, options, advice } = setup
  const served: Trial['served'] = new Map()
  const unstreamed: Trial['unstreamed'] = new Map()
  const misses: Trial['misses'] = []
  const toolsBeforeFault: ToolEntry[] = []
  const timers = new RunTimers()
  const deadline = new Deadline(timeout)
  const faultAt = varied.fault?.index
  const watcher = {
    hasFaulted: () => faultAt !== undefined && served.has(faultAt),
    matched(index: number, reply: RecordedResponse, asked: RecordedRequest | undefined) {
      served.set(index, reply)
      if (asked) unstreamed.set(index, asked)
      // The back-off ends with the retry, or with whatever a sequential harness does in its place.
      if (index === faultAt || !concurrent || index - 1 === faultAt) timers.hurrying = index === faultAt
    },
    ran(tool: string, args: Json[]) {
      if (faultAt === undefined || served.has(faultAt)) return
      const isIt = (it: ToolEntry) =>
        it.name === tool && !toolsBeforeFault.includes(it) && matcher.same(it.args, comparedArguments(it, args))
      toolsBeforeFault.push(...toolEntriesOf(varied.recording).filter(isIt).slice(0, 1))
    },
    missed(miss: Miss) {
      misses.push({ ...miss, after: [...served.keys()] })
      timers.hurrying = true
      deadline.shorten(AFTER_MISS_MS)
    },
    spins: () => deadline.expire('it keeps reading a body that has ended'),
  }
  const session = new WatchedSession(watcher, {
    path,
    advice,
    recording: varied.recording,
    root: resolve(options.root ?? '.'),
    ignore: options.ignore,
    sideTraffic: options.sideTraffic,
    hosts: options.hosts,
    capture: options.capture,
    captures: (url, sent) => isCaptured(url, options, sent),
    speed: varied.timed ? 1 : undefined,
    longestWaitMs,
  })
  const matcher: Matcher = session.matcher
  const cassette = cassetteOf(session)
  declareValues(cassette, options)

  const start = now()
  const run = () => runner(cassette, deadline.signal)
  const settled: TrialEnd = await (setup.external ? run() : timers.run(run)).then(
    (result) => ({ result }),
    (thrown) => ({ thrown }),
  )
  const ending = deadline.signal.aborted ? { hung: deadline.why } : settled
  deadline.cancel()
  timers.end('hung' in ending)
  session.stop()
  // Another process cannot throw, so this error is about running it.
  if (setup.external && 'thrown' in ending) throw ending.thrown
  session.secrets.catchUp()
  session.values.span.note()
  const { bindings } = matcher
  const [hide, show] = [jsonRewriter(bindings.hideInRequest), jsonRewriter(bindings.forReaders)]
  const redact = (value: unknown) => show(hide(snapshot(value)))
  return {
    ending,
    ms: now() - start,
    served,
    unstreamed,
    misses,
    toolsBeforeFault,
    failure: session.failure,
    unused: () => session.unused(),
    matcher,
    recording: session.recording === varied.recording ? varied.recording : withPatternRules(session),
    redact,
  }
}

function withPatternRules({ recording, values }: WatchedSession): Recording {
  const { variables } = values.rules
  return variables ? { ...recording, rules: { ...recording.rules, variables } } : recording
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
