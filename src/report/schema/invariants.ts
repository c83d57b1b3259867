import { type ConversationReport, isFailure, type Report, STATUSES, TOOL_KINDS } from './report.ts'
import { contextAfter, sameUsage, sumUsage, USAGE_COUNTERS, zeroUsage } from './usage.ts'

const isOneOf = (words: readonly string[], word: string) => words.includes(word)

/** Each rule in words, and whether a conversation keeps it. */
const INVARIANTS: Record<string, (run: ConversationReport) => boolean> = {
  [`status must be one of ${STATUSES.join(', ')}`]: (run) => isOneOf(STATUSES, run.status),

  'error must be set exactly for model_error and error, and then final_message must be null': (run) =>
    isFailure(run.status) ? run.error !== null && run.final_message === null : run.error === null,

  'a turn that calls tools must not complete the run': (run) =>
    run.status !== 'completed' || !run.turn_details?.at(-1)?.calls.length,

  'each tool call must have an id and a known kind, and no output if it failed': (run) =>
    run.tool_calls.every(
      ({ id, kind, ok, output }) => id !== '' && isOneOf(TOOL_KINDS, kind) && (ok || output === null),
    ),

  'turn_details must list every turn, and every tool call once and in order': ({ turns, turn_details, tool_calls }) => {
    if (!turn_details) return true
    const made = turn_details.flatMap((turn) => turn.calls)
    const sameCalls = made.length === tool_calls.length && made.every((call, i) => call.name === tool_calls[i]?.name)
    return turn_details.length === turns && sameCalls
  },

  'ttft_ms must be null or at least 1': (run) =>
    (run.turn_details ?? []).every((turn) => turn.ttft_ms === null || turn.ttft_ms >= 1),

  'usage must be the sum over the turns': (run) =>
    !run.turn_details || sameUsage(run.usage, sumUsage(run.turn_details)),

  'context_usage must not exceed usage': (run) =>
    USAGE_COUNTERS.every((counter) => (run.context_usage[counter] ?? 0) <= (run.usage[counter] ?? 0)),

  'context_usage must be the usage of the last turn': ({ turns, turn_details, usage, context_usage }) => {
    if (turn_details) return sameUsage(context_usage, contextAfter(turn_details))
    // An older Report has no `context_usage`, which reads as zero.
    return turns !== 1 || sameUsage(context_usage, usage) || sameUsage(context_usage, zeroUsage())
  },
}

/**
 * The rules that a Report breaks, in any of its conversations. Empty for a sound one.
 *
 * @example
 * assert.deepEqual(brokenInvariants(await cassette.report()), [])
 */
export function brokenInvariants(report: Report): string[] {
  const broken = (run: ConversationReport, prefix = '') =>
    Object.entries(INVARIANTS).flatMap(([rule, holds]) => (holds(run) ? [] : prefix + rule))
  return [...broken(report), ...(report.conversations ?? []).flatMap((run, i) => broken(run, `conversations[${i}]: `))]
}
