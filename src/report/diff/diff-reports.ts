import { RespoolError } from '../../core/errors.ts'
import type { Json } from '../../core/json/values.ts'
import { excerpt, plural } from '../../core/text/printable.ts'
import { canonicalReport } from '../schema/parse-report.ts'
import type { ConversationReport, Report } from '../schema/report.ts'
import { sameUsage, USAGE_COUNTERS, zeroUsage } from '../schema/usage.ts'
import { type Behaviour, behavioursOf, callIdPattern } from './behaviour.ts'
import { type Change, type Finding, RANKS } from './change.ts'
import { diffCalls } from './diff-calls.ts'
import { diffTurns } from './diff-turns.ts'
import { diffValues } from './diff-values.ts'
import { matchConversations } from './match-conversations.ts'

export type { Change } from './change.ts'

export interface DiffOptions {
  /** How far a token count may move unreported, as a fraction of the count before. Default 0.1. */
  usageTolerance?: number
}

/**
 * How behaviour changed from `a` to `b`, most important first.
 *
 * What an older Report never had is known by its value alone (absent, `null`, or a `context_usage` of zero), so it is
 * still known after the Report has been parsed, copied or written again.
 */
export function diffReports(a: Report, b: Report, { usageTolerance = 0.1 }: DiffOptions = {}): Change[] {
  if (!(usageTolerance >= 0)) {
    throw new RespoolError('usage', `usageTolerance must be a fraction such as 0.1, not ${usageTolerance}.`)
  }
  const [before, after] = [checked(a), checked(b)]
  const ids = callIdPattern([before, after])
  const known = before.conversations && after.conversations ? undefined : 1
  const behaviours = (report: Report) => behavioursOf(report, ids).slice(0, known)
  const changes = matchConversations(behaviours(before), behaviours(after)).flatMap(([x, y]) => {
    if (x && y) return diffConversation(x, y, usageTolerance).map((finding) => placed(finding, y))
    return x ? placed(lone('removed', x), x) : placed(lone('added', y), y)
  })
  return changes.sort((x, y) => x.rank - y.rank)
}

function checked(report: Report): Report {
  if (Array.isArray(report?.tool_calls) && report.usage) return canonicalReport(report)
  throw new RespoolError('usage', 'diffReports takes two Reports. Await `cassette.report()`, or use `parseReport`.')
}

function placed({ kind, where, before, after, summary }: Finding, { index, run }: Behaviour): Change {
  const change = { kind, rank: RANKS[kind], conversation: null, where, before, after, summary }
  if (index === null) return change
  const conversation = run.prompt ?? ''
  const place = `conversations[${index}]`
  if (!where) return { ...change, conversation, where: place }
  const named = `In "${excerpt(conversation, 40)}": ${summary}`
  return { ...change, conversation, where: `${place}.${where}`, summary: named }
}

function lone(verb: 'added' | 'removed', { run, calls }: Behaviour): Finding {
  const { status, turns, final_message } = run
  const outline = { status, turns, tool_calls: calls.map((call) => call.name), final_message }
  const size = `${plural(turns, 'turn')}, ${plural(calls.length, 'tool call')}`
  return {
    kind: `conversation_${verb}`,
    where: '',
    before: verb === 'removed' ? outline : null,
    after: verb === 'added' ? outline : null,
    summary: `The conversation "${excerpt(run.prompt ?? '', 60)}" (${size}) was ${verb}`,
  }
}

function diffConversation(a: Behaviour, b: Behaviour, tolerance: number): Finding[] {
  const field = (key: Finding['kind'] & keyof ConversationReport, subject: string, unknown: unknown[] = []) => {
    const [before, after] = [a.run[key], b.run[key]]
    if (unknown.includes(before) || unknown.includes(after)) return []
    return diffValues(key, [key], subject, before as Json, after as Json)
  }
  return [
    ...field('status', 'The status'),
    ...field('stop_reason', 'The stop reason', [undefined]),
    ...field('error', 'The error'),
    ...diffCalls(a.calls, b.calls),
    ...field('structured_output', 'The structured output'),
    ...field('final_message', 'The final message'),
    ...field('turns', 'The number of turns'),
    ...diffTurns(a, b),
    ...field('api_schema', 'The wire', ['unknown']),
    ...diffUsage('usage', a.run, b.run, tolerance),
    ...diffUsage('context_usage', a.run, b.run, tolerance),
  ]
}

function diffUsage(key: 'usage' | 'context_usage', a: ConversationReport, b: ConversationReport, tolerance: number) {
  if (key === 'context_usage' && [a, b].some((run) => sameUsage(run[key], zeroUsage()))) return []
  return USAGE_COUNTERS.flatMap((counter): Finding[] => {
    const [before, after] = [a[key][counter], b[key][counter]]
    if (before === null || after === null || !(Math.abs(after - before) > tolerance * before)) return []
    const percent = before ? ` (${after > before ? '+' : ''}${Math.round((after / before - 1) * 100)}%)` : ''
    const where = `${key}.${counter}`
    return [{ kind: 'usage', where, before, after, summary: `${where} changed: ${before} → ${after}${percent}` }]
  })
}
