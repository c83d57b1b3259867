// Lists the changes of behaviour from one Report to another. Fields were added to the Report over time, so a field
// that only the second Report has is never a change. One that only the first has may be a loss:
//
//   first   { "stop_reason": "end_turn" }
//   second  { "context_usage": { … } }       The stop reason changed: "end_turn" → (absent)

import type { Pair } from '../../core/align.ts'
import { asObject, type Json } from '../../core/json/values.ts'
import { excerpt, plural } from '../../core/text/printable.ts'
import { checkOptions, checkValue, rule } from '../../core/validate.ts'
import { canonicalReport } from '../schema/parse-report.ts'
import type { ConversationReport, Report } from '../schema/report.ts'
import { sameUsage, zeroUsage } from '../schema/usage.ts'
import { alignCalls, alignConversations, alignTurns, haveSameProducer, toolsOf } from './align-runs.ts'
import { type Behaviour, type CallBehaviour, comparableOutput, type TurnBehaviour } from './behaviour.ts'
import { type Change, type LocalChange, RANKS } from './change.ts'
import { diffActions, diffTotals } from './diff-actions.ts'
import { brief, diffCounters, diffValues, lost, type Strictness } from './diff-values.ts'

/** The options of `diffReports`. */
export interface DiffOptions {
  /** How far a token count may move unreported, as a fraction of the count before. Default 0.1. Above 0, a move of one token is never reported. */
  usageTolerance?: number
}

const REPORT = rule('a Report. Await `cassette.report()`, or use `parseReport`', (value) => {
  const { tool_calls, usage } = asObject(value)
  return Array.isArray(tool_calls) && Boolean(usage)
})
const FRACTION = rule('a fraction such as 0.1', (value) => typeof value === 'number' && value >= 0)

/**
 * How behaviour changed from `a` to `b`, most important first. Ids and timing are no change, and neither is a field
 * that `a` lacks, as an older Report may. A field that `b` has lost is a change, unless `b` names another `harness`.
 *
 * @example
 * const golden = parseReport(readFileSync('run.report.json', 'utf8'))
 * for (const change of diffReports(golden, await cassette.report())) console.log(change.summary)
 * // Tool call 1 read_file: argument path changed: "a.js" → "b.js"
 */
export function diffReports(a: Report, b: Report, options: DiffOptions = {}): Change[] {
  checkValue('diffReports', 'the first argument', a, REPORT)
  checkValue('diffReports', 'the second argument', b, REPORT)
  checkOptions('diffReports', options, { usageTolerance: FRACTION })
  const { usageTolerance = 0.1 } = options
  return diffExactly(a, b, { usageTolerance })
}

/**
 * For two Reports of one recording, such as a golden and a replay. Unless the caller says otherwise, every token counts,
 * and lost fields count as they do in `diffReports`.
 */
export function diffExactly(first: Report, second: Report, given: Partial<Strictness> = {}): Change[] {
  const [a, b] = [canonicalReport(first), canonicalReport(second)]
  const strictness = { usageTolerance: 0, countsLosses: haveSameProducer(a, b), ...given }
  // A Report without totals is older than actions and media, so it says nothing about them.
  const isCurrent = a.totals !== undefined && b.totals !== undefined
  const changes = alignConversations(a, b, strictness.countsLosses).flatMap(([x, y]) => {
    if (isAbandonedSide(x) || isAbandonedSide(y)) return []
    if (!x) return placed(conversationChange('added', y), y)
    if (!y) return placed(conversationChange('removed', x), x)
    return [...diffConversation(x, y, strictness), ...(isCurrent ? diffMedia(x, y) : [])].map((it) => placed(it, y))
  })
  if (strictness.countsLosses && a.conversations?.length === 0 && !b.conversations) {
    changes.push(ranked(lost('conversation_removed', 'conversations', 'the other conversations', [])))
  }
  if (isCurrent) changes.push(...diffActions(a, b, strictness).map(ranked))
  // The totals would only repeat any other change.
  if (changes.length === 0) changes.push(...diffTotals(a, b, strictness).map(ranked))
  return changes.sort((x, y) => x.rank - y.rank)
}

/** Whether a title arrives before the agent exits is a race. */
const isAbandonedSide = (it: Behaviour | undefined) => it?.run.role === 'side' && it.run.status === 'cancelled'

/** Whether a field is compared, given whether each Report has it. */
const isCompared = (inFirst: boolean, inSecond: boolean, { countsLosses }: Strictness) =>
  inFirst && (inSecond || countsLosses)

function ranked({ kind, where, before, after, summary }: LocalChange): Change {
  return { kind, rank: RANKS[kind], conversation: null, where, before, after, summary }
}

/** Ranks a change, and names the conversation that it is in. */
function placed(local: LocalChange, { index, run }: Behaviour): Change {
  const change = ranked(local)
  const { where, summary } = change
  if (index === null) return change
  const conversation = run.prompt ?? ''
  const place = `conversations[${index}]`
  if (!where) return { ...change, conversation, where: place }
  const named = `In "${excerpt(conversation, 40)}": ${summary}`
  return { ...change, conversation, where: `${place}.${where}`, summary: named }
}

function conversationChange(verb: 'added' | 'removed', { run, calls }: Behaviour): LocalChange {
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

function diffConversation(a: Behaviour, b: Behaviour, strictness: Strictness): LocalChange[] {
  // `unknown` lists the values which mean that a Report does not know the field.
  const field = (key: LocalChange['kind'] & keyof ConversationReport, subject: string, unknown: unknown[] = []) => {
    const [before, after] = [a.run[key], b.run[key]]
    if (!isCompared(!unknown.includes(before), !unknown.includes(after), strictness)) return []
    return diffValues(key, [key], subject, before as Json, after as Json)
  }
  const changes = [
    ...field('status', 'The status'),
    ...field('stop_reason', 'The stop reason', [undefined]),
    ...field('error', 'The error'),
    ...diffRoles(a, b),
    ...diffCalls(a.calls, b.calls, strictness),
    ...field('structured_output', 'The structured output'),
    ...field('final_message', 'The final message'),
    ...field('turns', 'The number of turns'),
    ...diffTurns(a, b, strictness),
    ...field('api_schema', 'The wire', ['unknown']),
    ...diffUsage(a.run, b.run, strictness),
  ]
  const isSide = b.run.role === 'side' && (a.run.role ?? 'side') === 'side'
  return isSide ? changes.filter((change) => !isWording(change)) : changes
}

/** What a side call said, in text or as a tool's arguments, and the tokens that it took to say it. */
const isWording = ({ kind, where }: LocalChange) =>
  kind === 'usage' ? /\.(output|reasoning)_tokens$/.test(where) : WORDING.includes(kind)
const WORDING = ['final_message', 'structured_output', 'turn_text', 'tool_args']

/** Only a sub-agent's role rests on what was done. The others may swap with a race, or with an answer's length. */
function diffRoles(a: Behaviour, b: Behaviour): LocalChange[] {
  if (!a.run.role || !b.run.role || a.startedBy === b.startedBy) return []
  const role = ({ run, startedBy }: Behaviour) => (startedBy ? `sub-agent of ${startedBy}` : run.role)
  return diffValues('role', ['role'], 'The role', role(a), role(b))
}

function diffUsage(a: ConversationReport, b: ConversationReport, strictness: Strictness): LocalChange[] {
  // A Report with no `context_usage` reads as having one of zero.
  const context = ({ context_usage }: ConversationReport) =>
    sameUsage(context_usage, zeroUsage()) ? null : context_usage
  const totals = [
    ...diffCounters('usage', '', a.usage, b.usage, strictness),
    ...diffCounters('context_usage', ' of the last turn', context(a), context(b), strictness),
  ]
  // The counts of single turns would only repeat a change in the totals, and they are too small for a tolerance.
  const [before = [], after = []] = [a.turn_details, b.turn_details]
  if (totals.length > 0 || strictness.usageTolerance > 0 || before.length !== after.length) return totals
  return before.flatMap(({ usage }, i) =>
    diffCounters(`turn_details[${i}].usage`, ` of turn ${i + 1}`, usage, after[i]?.usage ?? null, strictness),
  )
}

const title = (call: CallBehaviour) => `Tool call ${call.index + 1} ${excerpt(call.name)}`
const whole = ({ name, args, ok, output }: CallBehaviour): Json => ({ name, args, ok, output })

/** The calls of two runs are aligned first, so that one inserted call is one change. */
function diffCalls(before: CallBehaviour[], after: CallBehaviour[], strictness: Strictness): LocalChange[] {
  const pairs = alignCalls(before, after)
  const origins = moves(pairs)
  const moved = new Set(origins.values())
  return pairs.flatMap(([a, b]) => {
    if (a && b) return diffCall(a, b, strictness)
    if (a) return moved.has(a) ? [] : [{ ...callChange('removed', a), before: whole(a) }]
    const origin = origins.get(b)
    if (!origin) return [{ ...callChange('added', b), after: whole(b) }]
    const move = callChange('moved', b)
    const summary = `${move.summary} from tool call ${origin.index + 1}`
    return [{ ...move, before: origin.index, after: b.index, summary }, ...diffCall(origin, b, strictness)]
  })
}

/** For each added call, an equal one that was removed elsewhere. */
function moves(pairs: Pair<CallBehaviour>[]): Map<CallBehaviour, CallBehaviour> {
  const removed = Map.groupBy(
    pairs.flatMap(([a, b]) => (b ? [] : [a])),
    (call) => call.key,
  )
  const origins = new Map<CallBehaviour, CallBehaviour>()
  for (const [a, b] of pairs) {
    const origin = !a && removed.get(b.key)?.shift()
    if (origin) origins.set(b, origin)
  }
  return origins
}

function callChange(verb: 'added' | 'removed' | 'moved', call: CallBehaviour): LocalChange {
  const summary = `${title(call)}(${brief(call.args)}) was ${verb}`
  return { kind: `tool_call_${verb}`, where: `tool_calls[${call.index}]`, before: null, after: null, summary }
}

function diffCall(a: CallBehaviour, b: CallBehaviour, strictness: Strictness): LocalChange[] {
  const args = diffValues('tool_args', ['tool_calls', b.index, 'args'], `${title(b)}: argument`, a.args, b.args)
  return [...args, ...diffResult(a, b, strictness)]
}

function diffResult(a: CallBehaviour, b: CallBehaviour, strictness: Strictness): LocalChange[] {
  const compare = (key: string[], subject: string, before?: Json, after?: Json) =>
    diffValues('tool_output', ['tool_calls', b.index, ...key], `${title(b)}: ${subject}`, before, after)
  if (a.ok !== b.ok) {
    const reason = b.error ?? b.denial_reason
    const summary = `${title(b)} now ${b.ok ? 'succeeds' : `fails${reason ? `: ${excerpt(reason)}` : ''}`}`
    return [{ kind: 'tool_output', where: `tool_calls[${b.index}].ok`, before: a.ok, after: b.ok, summary }]
  }
  const reasons = (key: string[], subject: string, before?: string, after?: string) =>
    isCompared(before !== undefined, after !== undefined, strictness) ? compare(key, subject, before, after) : []
  return [
    ...compare(['output'], 'output', comparableOutput(a.output, b.output), comparableOutput(b.output, a.output)),
    ...reasons([], 'error', a.error, b.error),
    ...reasons(['denial_reason'], 'denial reason', a.denial_reason, b.denial_reason),
  ]
}

/** Compares the turns that call the same tools. Any other turn shows as changed calls, and in the number of turns. */
function diffTurns(a: Behaviour, b: Behaviour, strictness: Strictness): LocalChange[] {
  const { turn_details } = a.run
  if (turn_details && !b.run.turn_details && strictness.countsLosses)
    return [lost('turns', 'turn_details', 'the details of each turn', turn_details)]
  const pairs = alignTurns(a.turns, b.turns).flatMap(([x, y]): [TurnBehaviour, TurnBehaviour][] =>
    x && y && toolsOf(x) === toolsOf(y) ? [[x, y]] : [],
  )
  const compare = (kind: LocalChange['kind'], key: 'text' | 'finish_reason' | 'model', name: string, from = pairs) =>
    from.flatMap(([x, y]) =>
      diffValues(kind, ['turn_details', y.index, key], `The ${name} of turn ${y.index + 1}`, x[key], y[key]),
    )
  const knowing = (key: 'finish_reason' | 'model') =>
    pairs.filter(([x, y]) => isCompared(x[key] !== null, y[key] !== null, strictness))
  const isLast = ([x, y]: TurnBehaviour[]) => x === a.turns.at(-1) || y === b.turns.at(-1)

  // The last turn is already compared as `final_message` and `stop_reason`. Finish reasons differ between wires.
  const answered = a.run.status === 'completed' || b.run.status === 'completed'
  const spoken = pairs.filter((pair) => !(answered && isLast(pair) && pair[0].calls.length === 0))
  const onSameWire = a.run.api_schema === b.run.api_schema
  const finished = knowing('finish_reason').filter(
    (pair) => pair[1].finish_reason === null || (onSameWire && !isLast(pair)),
  )
  const models = diffModels(a, b)
  return [
    ...diffGrouping(a, b),
    ...compare('turn_text', 'text', 'text', spoken),
    ...compare('finish_reason', 'finish_reason', 'finish reason', finished),
    ...(models.length > 0 ? models : compare('model', 'model', 'model', knowing('model'))),
  ]
}

function diffMedia(a: Behaviour, b: Behaviour): LocalChange[] {
  const listed = ({ turns }: Behaviour) =>
    turns.flatMap(({ media = [] }) => media.map(({ kind, digest }) => `${kind} ${digest}`)).join(', ') || 'none'
  return diffValues('media', ['turn_details'], 'The media in the replies', listed(a), listed(b))
}

/** The same calls in as many turns, but shared out differently, which nothing else would show. */
function diffGrouping(a: Behaviour, b: Behaviour): LocalChange[] {
  const sameCalls = a.calls.length === b.calls.length && a.calls.every(({ key }, i) => key === b.calls[i]?.key)
  if (!sameCalls || a.turns.length !== b.turns.length) return []
  const counts = ({ turns }: Behaviour) => turns.map((turn) => turn.calls.length).join(', ')
  return diffValues('turns', ['turn_details'], 'The number of calls in each turn', counts(a), counts(b))
}

/** A switch of model is one change, however many turns it served. */
function diffModels(a: Behaviour, b: Behaviour): LocalChange[] {
  const served = ({ turns }: Behaviour) => [...new Set(turns.flatMap((turn) => turn.model ?? []))].join(', ')
  const [before, after] = [served(a), served(b)]
  return before && after ? diffValues('model', ['turn_details'], 'The model', before, after) : []
}
