import { type ConversationReport, isFailure, type Report, STATUSES, TOOL_KINDS } from './report.ts'
import { sameUsage, sumUsage, USAGE_COUNTERS, zeroUsage } from './usage.ts'

type Invariant = (run: ConversationReport) => boolean

const isOneOf = (words: readonly string[], word: string) => words.includes(word)

const statusIsKnown: Invariant = (run) => isOneOf(STATUSES, run.status)

const errorMatchesStatus: Invariant = (run) =>
  isFailure(run.status) ? run.error !== null && run.final_message === null : run.error === null

const toolCallsComeBeforeText: Invariant = (run) =>
  run.status !== 'completed' || !run.turn_details?.at(-1)?.calls.length

const toolCallsAreWellFormed: Invariant = (run) =>
  run.tool_calls.every((call) => call.id !== '' && isOneOf(TOOL_KINDS, call.kind) && (call.ok || call.output === null))

const turnsAccountForCalls: Invariant = ({ turns, turn_details, tool_calls }) => {
  if (!turn_details) return true
  const made = turn_details.flatMap((turn) => turn.calls)
  return (
    turn_details.length === turns &&
    made.length === tool_calls.length &&
    made.every((call, i) => call.name === tool_calls[i]?.name)
  )
}

const ttftIsNullOrPositive: Invariant = (run) =>
  (run.turn_details ?? []).every((turn) => turn.ttft_ms === null || turn.ttft_ms >= 1)

const usageSumsTurns: Invariant = (run) => !run.turn_details || sameUsage(run.usage, sumUsage(run.turn_details))

const contextIsWithinUsage: Invariant = (run) =>
  USAGE_COUNTERS.every((counter) => (run.context_usage[counter] ?? 0) <= (run.usage[counter] ?? 0))

const contextIsLastTurn: Invariant = ({ turns, turn_details, usage, context_usage }) => {
  if (turn_details) return sameUsage(context_usage, sumUsage(turn_details.slice(-1)))
  // Zero is how a Report from before `context_usage` reads.
  return turns !== 1 || sameUsage(context_usage, usage) || sameUsage(context_usage, zeroUsage())
}

const INVARIANTS: [Invariant, string][] = [
  [statusIsKnown, `status must be one of ${STATUSES.join(', ')}`],
  [errorMatchesStatus, 'error must be set exactly for model_error and error, and then final_message must be null'],
  [toolCallsComeBeforeText, 'a turn that calls tools must not complete the run'],
  [toolCallsAreWellFormed, 'each tool call must have an id and a known kind, and no output if it failed'],
  [turnsAccountForCalls, 'turn_details must list every turn, and every tool call once and in order'],
  [ttftIsNullOrPositive, 'ttft_ms must be null or at least 1'],
  [usageSumsTurns, 'usage must be the sum over the turns'],
  [contextIsWithinUsage, 'context_usage must not exceed usage'],
  [contextIsLastTurn, 'context_usage must be the usage of the last turn'],
]

/** The rules that a Report breaks, in any of its conversations. Empty for a sound one. */
export function brokenInvariants(report: Report): string[] {
  const broken = (run: ConversationReport) => INVARIANTS.filter(([holds]) => !holds(run)).map(([, rule]) => rule)
  const others = (report.conversations ?? []).flatMap((run, i) =>
    broken(run).map((rule) => `conversations[${i}]: ${rule}`),
  )
  return [...broken(report), ...others]
}
