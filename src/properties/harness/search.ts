// The search that `checkHarness` and `respool fuzz` share.
//
// 1. Run the harness twice on the plain recording, for a baseline (run/).
// 2. Take the next plan, such as "cut call 2 inside its arguments" (plan/), and make a recording of it (mutate/).
// 3. Replay that to the harness (run/), and compare what it does with the baseline (judge/).
// 4. At the first problem, let fast-check shrink the plan, and throw the smallest one that still fails.
import { randomInt } from 'node:crypto'
import { existsSync } from 'node:fs'
import { assert, property } from 'fast-check'
import { readCassette } from '../../cassette/file.ts'
import { exchangesOf } from '../../cassette/log.ts'
import { RespoolError } from '../../core/errors.ts'
import { shownPath } from '../../core/text/printable.ts'
import { Disagreement } from '../../engine/explain/explain.ts'
import { type Counterexample, HarnessFailure } from './judge/harness-failure.ts'
import { brokenByMisses, type Expectations, judge } from './judge/verdict.ts'
import { parseReply } from './mutate/recorded-reply.ts'
import { vary } from './mutate/vary.ts'
import { type HarnessOptions, type HarnessSummary, type InconclusiveCause, selectionOf } from './options.ts'
import { Plans } from './plan/plans.ts'
import type { Plan } from './plan/variation.ts'
import {
  BASELINE_TIMEOUT_MS,
  baselineOf,
  baselineResult,
  brokenByRecording,
  repeatBaseline,
  unvaried,
} from './run/baseline.ts'
import { type HarnessSetup, runTrial } from './run/trial.ts'

/** What differs between `checkHarness` and `respool fuzz`. */
export interface FrontEnd extends HarnessSetup {
  shortestTimeout: number
  failureAdvice: string | undefined
  /** The lines on how to repeat a failure and keep it. */
  adviceOn(counterexample: Counterexample): string[]
}

const DEFAULT_RUNS = 100

export async function search(front: FrontEnd, options: HarnessOptions): Promise<HarnessSummary> {
  const { path } = front
  const { seed = randomInt(2 ** 31), rules = true, isFailure } = options
  const selection = selectionOf(options)
  const fail = (found: Omit<Counterexample, 'path' | 'seed'>) => {
    const counterexample = { ...found, path, seed }
    return new HarnessFailure(counterexample, front.adviceOn(counterexample))
  }

  // A short timeout is meant for hangs, and should not fail a first run that is still loading its modules.
  const baselineTimeout = Math.max(options.timeout ?? BASELINE_TIMEOUT_MS, 5000)
  const first = await runTrial(front, unvaried(readRecording(front)), baselineTimeout)
  // A pattern could not find its values in replies that have been cut up, so what is varied has its placeholders already.
  const { recording } = first
  const plain = unvaried(recording)
  const replies = exchangesOf(recording).map(parseReply)
  const problem =
    rules && (first.failure ? brokenByMisses(first, plain, { replies }) : brokenByRecording(recording, replies))
  if (problem) throw fail({ recording, varied: plain, trial: first, problem, runs: 0 })
  const expected = baselineResult(front, first)
  const second = await repeatBaseline(front, recording, expected, baselineTimeout, 1)

  const baseline = baselineOf(recording, replies, second, front.external)
  const expectations = { baseline, result: expected, rules, isFailure, failureAdvice: front.failureAdvice }
  const plans = new Plans(baseline, selection)
  if (plans.aimed === 0) {
    const advice = 'Faults and quirks need a successful model call, on a wire that the provider speaks.'
    throw new RespoolError('usage', `None of the chosen variations applies to ${shownPath(path)}. ${advice}`)
  }
  const timeout = options.timeout ?? Math.max(front.shortestTimeout, 10 * second.ms)
  const runs = options.runs ?? Math.max(DEFAULT_RUNS, plans.aimed)
  const explored = await explore(front, expectations, plans, { ...options, seed, runs, timeout })
  const { found, runs: done, inconclusive } = explored
  if (!found) {
    const causes = inconclusive.length > 0 && { causes: causesOf(inconclusive) }
    return { seed, runs: done, inconclusive: inconclusive.length, ...causes }
  }
  // A harness that differs only now and then may have got through the first two runs.
  if (found.problem.kind !== 'hang') await repeatBaseline(front, recording, expected, baselineTimeout, 8)
  const failure = fail({ ...found, recording, runs: done })
  if (options.saveTo !== undefined) save(failure, options.saveTo)
  throw failure
}

/** A finding is not lost because it could not be saved. */
function save(failure: HarnessFailure, path: string | URL): void {
  try {
    failure.save(path)
  } catch (error) {
    if (!(error instanceof RespoolError)) throw error
    const found = [...failure.variations, failure.problem].join('\n')
    const message = `${error.message}\n\nThis was found with seed ${failure.seed}:\n${found}`
    throw new RespoolError(error.code, message, { cause: error })
  }
}

interface InconclusiveRun {
  miss: string
  variation: string
}

function causesOf(runs: InconclusiveRun[]): InconclusiveCause[] {
  return [...Map.groupBy(runs, ({ miss }) => miss)]
    .map(([miss, alike]) => ({ miss, variations: alike.map(({ variation }) => variation) }))
    .sort((a, b) => b.variations.length - a.variations.length)
}

function readRecording({ path, advice }: HarnessSetup) {
  if (!existsSync(path)) {
    const remedy = 'Checks only replay: record it first, in an ordinary test or with `respool record`.'
    throw new RespoolError('missing-file', `${shownPath(path)}: there is no such cassette. ${remedy}`)
  }
  const recording = readCassette(path)
  if (exchangesOf(recording).length > 0) return recording
  throw new RespoolError('usage', `${shownPath(path)} holds no exchange to vary.\n  Record it:   ${advice.update}`)
}

type Settings = HarnessOptions & { seed: number; runs: number; timeout: number }

/** A plan may turn out to change nothing. After this many of those for each run, there is nothing left to try. */
const PLANS_PER_RUN = 4

/** What the runs under variations have shown. `runs` does not count those that shrink a failure. */
interface Explored {
  runs: number
  inconclusive: InconclusiveRun[]
  /** The smallest failure so far. */
  found?: Pick<Counterexample, 'varied' | 'trial' | 'problem'>
}

async function explore(front: FrontEnd, expectations: Expectations, plans: Plans, settings: Settings) {
  const { baseline } = expectations
  const state: Explored = { runs: 0, inconclusive: [] }
  const tried = new Set<string>()
  let fatal: { error: unknown } | undefined

  async function holds(plan: Plan): Promise<boolean> {
    const varied = vary(baseline, plan)
    const key = JSON.stringify(varied.applied.map(({ variation }) => variation))
    if (varied.applied.length === 0 || tried.has(key)) return true
    tried.add(key)
    const delay = varied.timed ? totalDelay(varied) : 0
    const trial = await runTrial(front, varied, settings.timeout + delay, baseline)
    if (trial.failure && trial.failure.code !== 'miss') throw trial.failure
    const verdict = judge(trial, varied, expectations)
    if (!state.found) {
      state.runs++
      if (verdict === 'inconclusive') {
        const miss = trial.failure instanceof Disagreement ? trial.failure.reason : String(trial.failure?.message)
        state.inconclusive.push({ miss, variation: varied.applied.map(({ sentence }) => sentence).join(', and ') })
      }
      settings.onProgress?.(state.runs, settings.runs)
    }
    if (typeof verdict === 'string') return true
    state.found = { varied, trial, problem: verdict }
    return false
  }

  // An error of ours, or of a callback, is no counterexample: it ends the search and is thrown as it is.
  const predicate = async (plan: Plan) => {
    if (fatal || (!state.found && state.runs >= settings.runs)) return true
    return holds(plan).catch((error) => {
      fatal = { error }
      return true
    })
  }
  const numRuns = settings.runs * PLANS_PER_RUN + plans.aimed
  await assert(property(plans, predicate), {
    seed: settings.seed,
    numRuns,
    noGlobalPlugins: true,
    endOnFailure: false,
  }).catch((error) => {
    if (!state.found) throw error
  })
  if (fatal) throw fatal.error
  return state
}

function totalDelay({ recording }: Counterexample['varied']): number {
  return exchangesOf(recording)
    .flatMap(({ response }) => response.delays ?? [])
    .reduce((sum, delay) => sum + delay, 0)
}
