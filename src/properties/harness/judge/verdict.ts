import { messageOf } from '../../../core/errors.ts'
import { asObject, isObject, type Json, jsonEqual } from '../../../core/json/values.ts'
import { excerpt } from '../../../core/text/printable.ts'
import type { CompletionResponse } from '../../../wire/model/completion.ts'
import { wireOf } from '../../../wire/registry.ts'
import type { Subject, Varied } from '../mutate/vary.ts'
import type { Trial } from '../run/trial.ts'
import { actedOnPartialCall } from './partial-calls.ts'
import { brokenRules } from './request-rules.ts'
import { describeDifference, snapshot } from './snapshot.ts'

export type ProblemKind = 'partial-call' | 'rule' | 'request' | 'hang' | 'threw' | 'result'

export interface Problem {
  kind: ProblemKind
  text: string
}

export type Verdict = Problem | 'held' | 'inconclusive'

/** What a run is held to. */
export interface Standard {
  subject: Subject
  /** The baseline's result, as `Trial.hide` gives it. */
  baseline: Json
  rules: boolean
  isFailure: ((result: unknown) => boolean) | undefined
  /** How to say that a result is a failure, for the message about one that may be. */
  failureAdvice: string | undefined
}

export function judge(trial: Trial, varied: Varied, standard: Standard): Verdict {
  const { ending } = trial
  const faulted = varied.fault !== undefined && trial.served.has(varied.fault.index)
  const made = standard.subject.replies.flatMap((reply) => reply?.completion.tool_calls ?? [])
  const partial = faulted && actedOnPartialCall(trial, varied, made)
  if (partial) return { kind: 'partial-call', text: partial }
  const broken = standard.rules && brokenByMisses(trial, varied, standard.subject)
  if (broken) return broken
  if (trial.misses.length > 0) {
    if (faulted || varied.alters === 'requests') return 'inconclusive'
    // The advice after the diff is about recording again, which is no cure here.
    const [headline = '', diff] = String(trial.fault?.message).split('\n\n')
    const text = `What the harness did next differs from the baseline. ${headline}${diff ? `\n\n${diff}` : ''}`
    return { kind: 'request', text }
  }
  if ('hung' in ending) return { kind: 'hang', text: `The harness hung: ${ending.hung}.` }
  if ('thrown' in ending)
    return faulted ? 'held' : { kind: 'threw', text: `The harness threw ${thrownBy(trial, ending.thrown)}` }
  return judgeResult(trial, ending.result, varied, standard, faulted)
}

function judgeResult(trial: Trial, returned: unknown, varied: Varied, standard: Standard, faulted: boolean): Verdict {
  // Most results have nothing to hide, and looking for it costs more than comparing them.
  const result = jsonEqual(snapshot(returned), standard.baseline) ? standard.baseline : trial.hide(returned)
  const unused = !faulted && trial.unused()
  if (!jsonEqual(result, standard.baseline)) {
    const failed = [returned, ...membersOf(returned)].some(reportsFailure) || Boolean(standard.isFailure?.(returned))
    const difference = describeDifference(standard.baseline, result)
    if (faulted && failed) return 'held'
    if (faulted) {
      const advice = standard.failureAdvice ? `\n\n${standard.failureAdvice}` : ''
      const text = `The harness returned another result than the baseline's, as if it were a success:\n${difference}${advice}`
      return { kind: 'result', text }
    }
    if (failed || unused || !varied.alters)
      return { kind: 'result', text: `The result differs from the baseline's:\n${difference}` }
  }
  return unused ? { kind: 'request', text: `The harness stopped early. ${unused.message.split('\n', 1)[0]}` } : 'held'
}

const membersOf = (value: unknown): unknown[] => (typeof value === 'object' ? Object.values(value ?? {}) : [])

function reportsFailure(result: unknown): boolean {
  const { schema_version, status } = asObject(result)
  return (
    result instanceof Error ||
    (schema_version !== undefined && ['model_error', 'error', 'cancelled'].includes(String(status)))
  )
}

export function thrownBy({ hide }: Trial, thrown: unknown): string {
  const name = thrown instanceof Error ? `${thrown.name}: ` : ''
  return excerpt(
    String(hide(name + (isObject(thrown) && !name ? JSON.stringify(hide(thrown)) : messageOf(thrown)))),
    300,
  )
}

/** A request that matched is the baseline's, which was checked once. So only new ones need it. */
export function brokenByMisses(
  trial: Trial,
  { fault }: Varied,
  { replies }: Pick<Subject, 'replies'>,
): Problem | undefined {
  const completionAt = (index: number): CompletionResponse[] => {
    const reply = index === fault?.index ? undefined : replies[fault && index > fault.index ? index - 1 : index]
    return reply ? [reply.completion] : []
  }
  for (const miss of trial.misses) {
    if (!('request' in miss)) continue
    const [wire, { url, json }] = [wireOf(miss.request), miss.request]
    if (!wire || !isObject(json)) continue
    const broken = brokenRules(wire.name, json, wire.readRequest(new URL(url), json), miss.after.flatMap(completionAt))
    if (broken.length > 0)
      return ruleProblem(
        `Request ${miss.after.length + 1}`,
        broken.map((text) => String(trial.hide(text))),
      )
  }
  return undefined
}

export function ruleProblem(which: string, broken: string[]): Problem {
  return { kind: 'rule', text: `${which} breaks a rule of the provider's. ${broken.slice(0, 3).join(' ')}` }
}
