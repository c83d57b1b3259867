// Runs the harness on the plain recording. Variations are judged against that, so it must pass and be repeatable.

import { exchangesOf, type RecordedResponse, type Recording } from '../../../cassette/log.ts'
import { now } from '../../../core/clock.ts'
import { RespoolError } from '../../../core/errors.ts'
import { asObject, type Json, jsonEqual } from '../../../core/json/values.ts'
import { shownPath } from '../../../core/text/printable.ts'
import { modelCallsOf } from '../../../report/calls/model-calls.ts'
import { conversationsOf } from '../../../report/conversations/conversations.ts'
import { BINARY_FRAMINGS } from '../../../wire/framing/body-splitter.ts'
import { protocolOf } from '../../../wire/sockets/protocols.ts'
import { brokenRules } from '../judge/request-rules.ts'
import { describeDifference } from '../judge/snapshot.ts'
import { type Problem, ruleProblem, thrownBy } from '../judge/verdict.ts'
import type { ParsedReply } from '../mutate/recorded-reply.ts'
import type { Baseline, VariedRecording } from '../mutate/vary.ts'
import { type HarnessSetup, runTrial, type Trial } from './trial.ts'

/** For a first run, which may have much to load. */
export const BASELINE_TIMEOUT_MS = 30_000

export const unvaried = (recording: Recording): VariedRecording => ({ recording, applied: [], timed: false })

/** The result of a run on the plain recording. Throws unless the run replayed as it would in any other test. */
export function baselineResult({ path }: HarnessSetup, trial: Trial): Json {
  const { ending } = trial
  const refuse = (what: string) =>
    new RespoolError(
      'check-failed',
      `On ${shownPath(path)} as it was recorded, with nothing varied, the harness ${what}`,
    )
  if (trial.failure) throw trial.failure
  if ('hung' in ending) throw refuse(`hung: ${ending.hung}. If it is only slow, raise the timeout.`)
  if ('thrown' in ending) {
    // A RespoolError is about how respool was called, and says what to do.
    if (ending.thrown instanceof RespoolError && ending.thrown.code === 'usage') throw ending.thrown
    throw refuse(`threw ${thrownBy(trial, ending.thrown)}\nIt must pass a plain replay first.`)
  }
  const unused = trial.unused()
  if (unused) throw unused
  return trial.redact(ending.result)
}

/** Runs the baseline again, up to `times` times within a second. Gives the last run. */
export async function repeatBaseline(
  setup: HarnessSetup,
  recording: Recording,
  expected: Json,
  timeout: number,
  times: number,
) {
  const end = now() + 1000
  for (let left = times; ; ) {
    const trial = await runTrial(setup, unvaried(recording), timeout)
    const failed = trial.failure ?? ('result' in trial.ending ? trial.unused() : undefined)
    if (failed) throw unrepeatable(`Another run failed: ${failed.message}`)
    if ('thrown' in trial.ending) throw unrepeatable(`Another run threw ${thrownBy(trial, trial.ending.thrown)}`)
    const result = baselineResult(setup, trial)
    if (!jsonEqual(result, expected)) throw unrepeatable(describeDifference(expected, result))
    if (--left === 0 || now() > end) return trial
  }
}

function unrepeatable(detail: string): RespoolError {
  const advice =
    'Start each run from a fresh state, leave what changes out of the result, or declare it as a variable or a mask.'
  return new RespoolError(
    'usage',
    `The harness is not repeatable: two runs on the plain recording differ, so no variation can be judged.\n${detail}\n${advice}`,
  )
}

/** The first rule that the recorded requests break. */
export function brokenByRecording(recording: Recording, replies: (ParsedReply | undefined)[]): Problem | undefined {
  for (const { wire, exchange, request, index } of modelCallsOf(exchangesOf(recording))) {
    // A turn of a Realtime or Live session was never a request.
    if (protocolOf(exchange.request)?.turns) continue
    const earlier = replies.slice(0, index).flatMap((reply) => reply?.completion ?? [])
    const broken = brokenRules(wire.name, asObject(exchange.request.json), request, earlier)
    if (broken.length > 0) return ruleProblem(`Request ${index + 1}`, broken)
  }
  return undefined
}

export function baselineOf(recording: Recording, replies: Baseline['replies'], trial: Trial, paced: boolean): Baseline {
  const exchanges = exchangesOf(recording)
  const isPinned = (index: number) => {
    const [exchange, filled] = [exchanges[index], trial.served.get(index)]
    const hasChecksums = BINARY_FRAMINGS.some((framing) => framing === replies[index]?.framing)
    return (
      !exchange?.verbatim &&
      (hasChecksums || countEscapesAndNonAscii(exchange?.response) !== countEscapesAndNonAscii(filled))
    )
  }
  // The calls of one conversation wait for each other. Any other exchange may run at the same time.
  const inLine = conversationsOf(exchanges)[0]?.calls.length ?? 1
  return {
    recording,
    replies,
    pinned: new Set([...exchanges.keys()].filter(isPinned)),
    concurrent: inLine < exchanges.length,
    lateMs: Math.round(Math.min(Math.max(3 * trial.ms, 15), 500)),
    longestWaitMs: Math.max(2 * trial.ms, 50),
    paced,
  }
}

/** If filling in changes this count, a value was escaped or is not ASCII. Such a value fits only into a whole event. */
function countEscapesAndNonAscii(response: RecordedResponse | undefined): number {
  return Buffer.concat(response?.frames ?? []).reduce((count, byte) => count + Number(byte === 0x5c || byte > 0x7f), 0)
}
