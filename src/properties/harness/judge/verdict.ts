// Decides whether one run shows a bug. What is expected depends on whether a fault reached the harness:
//
//                               without a fault    after a fault
//   returns the baseline's      held               held
//   throws, or reports failure  a problem          held
//   returns something else      a problem          a problem
//   sends a new, legal request  a problem          inconclusive: the cassette has no reply for it
//
// Hanging, acting on a partial tool call and sending a request that breaks a rule are always problems.

import { isError, messageOf } from '../../../core/errors.ts'
import { asObject, isObject, type Json, jsonEqual } from '../../../core/json/values.ts'
import { excerpt } from '../../../core/text/printable.ts'
import { Disagreement } from '../../../engine/explain/explain.ts'
import type { CompletionResponse } from '../../../wire/model/completion.ts'
import { wireOf } from '../../../wire/registry.ts'
import type { Baseline, VariedRecording } from '../mutate/vary.ts'
import type { Trial } from '../run/trial.ts'
import { actedOnPartialCall } from './partial-calls.ts'
import { brokenRules } from './request-rules.ts'
import { describeDifference, snapshot } from './snapshot.ts'

/**
 * How a harness broke. It acted on a `partial-call`, sent a request that breaks a `rule`, sent another `request` than
 * the baseline or none, ran into a `hang`, `threw`, or gave another `result`.
 */
export type ProblemKind = 'partial-call' | 'rule' | 'request' | 'hang' | 'threw' | 'result'

export interface Problem {
  kind: ProblemKind
  text: string
}

export type Verdict = Problem | 'held' | 'inconclusive'

/** What a run is held to. */
export interface Expectations {
  baseline: Baseline
  /** The baseline's result, as `Trial.redact` gives it. */
  result: Json
  rules: boolean
  isFailure: ((result: unknown) => boolean) | undefined
  /** How to say that a result is a failure, for the message about one that may be. */
  failureAdvice: string | undefined
}

export function judge(trial: Trial, varied: VariedRecording, expectations: Expectations): Verdict {
  const { ending } = trial
  const faulted = varied.fault !== undefined && trial.served.has(varied.fault.index)
  const made = expectations.baseline.replies.flatMap((reply) => reply?.completion.tool_calls ?? [])
  const partial = faulted && actedOnPartialCall(trial, varied, made)
  if (partial) return { kind: 'partial-call', text: partial }
  const broken = expectations.rules && brokenByMisses(trial, varied, expectations.baseline)
  if (broken) return broken
  if (trial.misses.length > 0) {
    if (faulted || varied.alters === 'requests') return 'inconclusive'
    const text = `What the harness did next differs from the baseline. ${withoutAdvice(trial.failure)}`
    return { kind: 'request', text }
  }
  if ('hung' in ending) return { kind: 'hang', text: `The harness hung: ${ending.hung}.` }
  if ('thrown' in ending)
    return faulted ? 'held' : { kind: 'threw', text: `The harness threw ${thrownBy(trial, ending.thrown)}` }
  return judgeResult(trial, ending.result, varied, expectations, faulted)
}

function judgeResult(
  trial: Trial,
  returned: unknown,
  varied: VariedRecording,
  expectations: Expectations,
  faulted: boolean,
): Verdict {
  // Most results have nothing to redact, and looking for it costs more than comparing them.
  const result = jsonEqual(snapshot(returned), expectations.result) ? expectations.result : trial.redact(returned)
  const unused = !faulted && trial.unused()
  if (!jsonEqual(result, expectations.result)) {
    const failed =
      [returned, ...membersOf(returned)].some(reportsFailure) || Boolean(expectations.isFailure?.(returned))
    const difference = describeDifference(expectations.result, result)
    if (faulted && failed) return 'held'
    if (faulted) {
      const advice = expectations.failureAdvice ? `\n\n${expectations.failureAdvice}` : ''
      const text = `The harness returned another result than the baseline's, as if it were a success:\n${difference}${advice}`
      return { kind: 'result', text }
    }
    if (failed || unused || !varied.alters)
      return { kind: 'result', text: `The result differs from the baseline's:\n${difference}` }
  }
  return unused ? { kind: 'request', text: `The harness stopped early. ${withoutAdvice(unused)}` } : 'held'
}

/** The advice in an explanation is about recording again, which is no cure here. */
function withoutAdvice(failure: Error | undefined): string {
  if (!(failure instanceof Disagreement)) return String(failure?.message)
  return [`${failure.headline}   ${failure.place}`, failure.diff].filter(Boolean).join('\n\n')
}

const membersOf = (value: unknown): unknown[] => (typeof value === 'object' ? Object.values(value ?? {}) : [])

function reportsFailure(result: unknown): boolean {
  const { schema_version, status } = asObject(result)
  return (
    isError(result) || (schema_version !== undefined && ['model_error', 'error', 'cancelled'].includes(String(status)))
  )
}

export function thrownBy({ redact }: Trial, thrown: unknown): string {
  const name = isError(thrown) ? `${thrown.name}: ` : ''
  return excerpt(
    String(redact(name + (isObject(thrown) && !name ? JSON.stringify(redact(thrown)) : messageOf(thrown)))),
    300,
  )
}

/** The first rule that a missed request breaks. Requests that matched are the recording's, which is checked once. */
export function brokenByMisses(
  trial: Trial,
  { fault }: VariedRecording,
  { replies }: Pick<Baseline, 'replies'>,
): Problem | undefined {
  // The faulty exchange was inserted, so those after it are one further on than in the recording.
  const completionAt = (index: number): CompletionResponse[] => {
    const reply = index === fault?.index ? undefined : replies[fault && index > fault.index ? index - 1 : index]
    return reply ? [reply.completion] : []
  }
  for (const miss of trial.misses) {
    if (!('request' in miss)) continue
    const [wire, { url, json }] = [wireOf(miss.request), miss.request]
    if (!wire || !isObject(json)) continue
    const broken = brokenRules(wire.name, json, wire.readRequest(new URL(url), json), miss.after.flatMap(completionAt))
    const shown = broken.map((text) => String(trial.redact(text)))
    if (shown.length > 0) return ruleProblem(`Request ${miss.after.length + 1}`, shown)
  }
  return undefined
}

export function ruleProblem(which: string, broken: string[]): Problem {
  return { kind: 'rule', text: `${which} breaks a rule of the provider's. ${broken.slice(0, 3).join(' ')}` }
}
