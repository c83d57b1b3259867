// Reduces a Report to what counts as behaviour. Call ids differ on every recording, so wherever a text quotes one
// ("see call_8fKq2"), it is replaced ("see <call id>"). Each call and turn also gets a key to be aligned by.

import { canonicalJson, isObject, type Json, parseJson } from '../../core/json/values.ts'
import { escapeRegExp } from '../../core/text/escape-regexp.ts'
import { type ConversationReport, type Report, runsOf, type ToolCallRecord, type TurnRecord } from '../schema/report.ts'

export interface CallBehaviour extends ToolCallRecord {
  index: number
  /** What the model was told about a failure, where the Report says. */
  error: string | undefined
  /** Equal for calls with the same name and arguments. */
  key: string
}

export interface TurnBehaviour extends TurnRecord {
  index: number
  /** Equal for turns that make the same calls. */
  key: string
  /** Its own calls, in full. */
  made: CallBehaviour[]
}

/** A conversation made ready for comparing. */
export interface Behaviour {
  run: ConversationReport
  /** Its place in `conversations`, or `null` for the main one. */
  index: number | null
  /** For a sub-agent, the name of the tool that started it. */
  startedBy: string | undefined
  calls: CallBehaviour[]
  turns: TurnBehaviour[]
}

/** Shorter ids could be ordinary words or numbers. */
const SHORTEST_ID = 5
/** A gateway may pack a whole signature into an id. No text quotes that, and a pattern cannot hold it. */
const LONGEST_ID = 1000

/** Matches the call ids of these Reports where a tool, a model or an error quotes them. */
export function callIdPattern(reports: Report[]): RegExp | undefined {
  const calls = reports.flatMap(runsOf).flatMap((run) => run.tool_calls)
  const isQuotable = ({ id, name }: ToolCallRecord) =>
    id.length >= SHORTEST_ID && id.length <= LONGEST_ID && id !== name
  const ids = new Set(calls.filter(isQuotable).map(({ id }) => id))
  const escaped = [...ids].map(escapeRegExp)
  return ids.size > 0 ? new RegExp(`(?:${escaped.join('|')})(?![A-Za-z0-9])`, 'g') : undefined
}

export function withoutIds<T extends Json | undefined>(value: T, ids: RegExp | undefined): T {
  if (!ids) return value
  if (typeof value === 'string') return value.replace(ids, '<call id>') as T
  if (Array.isArray(value)) return value.map((item) => withoutIds(item, ids)) as T
  if (!isObject(value)) return value
  const members = Object.entries(value).map(([key, member]) => [key, withoutIds(member, ids)] as const)
  // Several keys may be ids, and each must keep its own member.
  return Object.fromEntries(members.map(([key, member], i) => [key.replace(ids, `<call id ${i}>`), member])) as T
}

/** The main conversation, then the others. */
export function behavioursOf(report: Report, ids: RegExp | undefined): Behaviour[] {
  const runs = runsOf(report)
  return runs.map((run, i) => {
    const calls = callsOf(run, ids)
    let next = 0
    const turns = (run.turn_details ?? []).map((turn, index) => {
      const made = calls.slice(next, next + turn.calls.length)
      next += turn.calls.length
      return { ...turn, index, made, text: withoutIds(turn.text, ids), key: made.map((call) => call.key).join() }
    })
    const { prompt, final_message, structured_output, error } = run
    const texts = withoutIds({ prompt, final_message, structured_output, error }, ids)
    const start = run.started_by
    const startedBy = start && runs[(start.conversation ?? -1) + 1]?.tool_calls[start.tool_call]?.name
    return { run: { ...run, ...texts }, index: i === 0 ? null : i - 1, startedBy, calls, turns }
  })
}

function callsOf(run: ConversationReport, ids: RegExp | undefined): CallBehaviour[] {
  const made = run.turn_details?.flatMap((turn) => turn.calls) ?? []
  // After an edit by hand, the turns may no longer line up with the calls.
  const details = made.length === run.tool_calls.length ? made : []
  return run.tool_calls.map((call, index) => {
    const { args, output, denial_reason } = call
    const texts = withoutIds({ args, output, denial_reason, error: details[index]?.error }, ids)
    return { ...call, ...texts, index, key: canonicalJson([call.name, texts.args]) }
  })
}

/** Most wires carry a tool's value as JSON text. So an output is parsed when the `other` side's is not text. */
export function comparableOutput(output: Json, other: Json): Json {
  if (typeof output !== 'string' || typeof other === 'string') return output
  const value = parseJson(output)
  return value === undefined ? output : value
}
