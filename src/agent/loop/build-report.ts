import { createHash } from 'node:crypto'
import type { Json } from '../../core/json/values.ts'
import { canonicalReport } from '../../report/schema/parse-report.ts'
import type { ConversationReport, Report, ToolCallRecord, ToolKind, TurnRecord } from '../../report/schema/report.ts'
import { reportUsage, sumUsage } from '../../report/schema/usage.ts'
import type { CallOutcome, Turn } from './driver.ts'

export interface FinishedTurn extends Turn {
  /** One for each call, as are `kinds`. */
  outcomes: CallOutcome[]
  kinds: ToolKind[]
}

export type Ending =
  | { status: 'completed'; answer: string | null; structured: Json }
  | { status: 'max_turns' | 'cancelled' }
  | { status: 'model_error' | 'error'; error: string }

/** One conversation, as the loop went through it. */
export interface Run {
  apiSchema: string
  turns: FinishedTurn[]
  ending: Ending
  prompt?: string
}

/** The one way to build a Report. */
export function buildReport(main: Run, others: Run[] = [], harness = 'respool'): Report {
  return canonicalReport({
    ...conversationReport(main),
    schema_version: 1,
    harness,
    session_id: sessionId(main),
    conversations: others.map(conversationReport),
  })
}

function conversationReport({ apiSchema, turns, ending, prompt }: Run): ConversationReport {
  const details = turns.map(turnRecord)
  return {
    prompt,
    status: ending.status,
    api_schema: apiSchema,
    final_message: ending.status === 'completed' ? ending.answer : null,
    structured_output: ending.status === 'completed' ? ending.structured : null,
    turns: turns.length,
    tool_calls: turns.flatMap(callRecords),
    usage: sumUsage(details),
    context_usage: sumUsage(details.slice(-1)),
    stop_reason: turns.at(-1)?.stopReason ?? undefined,
    error: 'error' in ending ? ending.error : null,
    turn_details: details,
  }
}

function callRecords({ calls, outcomes, kinds }: FinishedTurn): ToolCallRecord[] {
  return calls.map(({ id, name, arguments: args }, i) => {
    const outcome = outcomes[i] ?? { ok: false }
    return { id, name, kind: kinds[i] ?? 'other', args, ok: outcome.ok, output: outcome.ok ? outcome.output : null }
  })
}

function turnRecord({ completion, calls, outcomes }: FinishedTurn): TurnRecord {
  const { model, finish_reason, ttft_ms, text, usage } = completion
  const errors = outcomes.map((outcome) => (outcome.ok ? undefined : outcome.error))
  const made = calls.map(({ name }, i) => ({ name, error: errors[i] }))
  return { model, finish_reason, ttft_ms, text, calls: made, usage: usage && reportUsage(usage) }
}

/** Made only of what the provider issued, which every replay repeats. Text could hold this run's paths or date. */
function sessionId({ turns }: Run): string {
  const issued = turns.map(({ completion: { id, model, usage }, calls }) => [id, model, usage, calls.map((c) => c.id)])
  return `sess-${createHash('sha256').update(JSON.stringify(issued)).digest('hex').slice(0, 16)}`
}
