import { hash } from 'node:crypto'
import { canonicalJson, compareText, type Json } from '../../core/json/values.ts'
import { canonicalReport } from '../../report/schema/parse-report.ts'
import type {
  Action,
  ConversationReport,
  Report,
  Role,
  StartedBy,
  ToolCallRecord,
  ToolKind,
  TurnRecord,
} from '../../report/schema/report.ts'
import { billedAs, contextAfter, reportUsage, sumUsage, totalsOf } from '../../report/schema/usage.ts'
import type { CompletionResponse } from '../../wire/model/completion.ts'
import type { CallOutcome, Turn } from './driver.ts'

export interface FinishedTurn extends Turn {
  /** One for each call. */
  outcomes: CallOutcome[]
  /** For each call, the kind that its tool declares. */
  kinds: (ToolKind | undefined)[]
  modelAsked: string | null
}

export type RunEnd =
  | { status: 'completed'; answer: string | null; structured: Json }
  | { status: 'max_turns' | 'cancelled' }
  | { status: 'model_error' | 'error'; error: string }

/** One conversation, as the loop went through it. */
export interface Run {
  apiSchema: string
  turns: FinishedTurn[]
  emptyReplies?: CompletionResponse[]
  ending: RunEnd
  prompt?: string
  role?: Role
  startedBy?: StartedBy
}

/** What a Report holds besides its main conversation. */
interface Rest {
  others?: Run[]
  /** All but the tools that the provider ran, which the turns hold. */
  actions?: Action[]
  harness?: string
}

export function buildReport(main: Run, { others = [], actions = [], harness = 'respool' }: Rest): Report {
  const providerTools = [main, ...others]
    .flatMap(({ turns }) => turns.flatMap(({ completion }) => completion.provider_calls ?? []))
    .map(({ name, args, ok }): Action => ({ kind: 'provider_tool', name, args, ok }))
  const all = byContent([...providerTools, ...actions])
  const report: Report = {
    ...conversationReport(main),
    schema_version: 1,
    harness,
    session_id: sessionId(main),
    conversations: others.map(conversationReport),
    actions: all.length > 0 ? all : undefined,
  }
  return canonicalReport({ ...report, totals: totalsOf(report) })
}

/** The order in which parallel actions began is a race, so none is kept. */
function byContent(actions: Action[]): Action[] {
  return actions
    .map((action) => ({
      action,
      key: canonicalJson([action.kind, 'url' in action ? action.url : action.name, action]),
    }))
    .sort((a, b) => compareText(a.key, b.key))
    .map(({ action }) => action)
}

function conversationReport(run: Run): ConversationReport {
  const { apiSchema, turns, emptyReplies = [], ending, prompt, role, startedBy } = run
  const details = turns.map(turnRecord)
  const paidFor = emptyReplies.flatMap(({ model, usage }) =>
    usage?.total_tokens ? { model, usage: reportUsage(usage) } : [],
  )
  return {
    prompt,
    role,
    started_by: startedBy,
    status: ending.status,
    api_schema: apiSchema,
    final_message: ending.status === 'completed' ? ending.answer : null,
    structured_output: ending.status === 'completed' ? ending.structured : null,
    turns: turns.length,
    tool_calls: turns.flatMap(callRecords),
    usage: sumUsage(details),
    context_usage: contextAfter(details),
    stop_reason: turns.at(-1)?.stopReason ?? undefined,
    error: 'error' in ending ? ending.error : null,
    turn_details: details,
    empty_replies: paidFor.length > 0 ? paidFor : undefined,
  }
}

function callRecords({ calls, outcomes, kinds }: FinishedTurn): ToolCallRecord[] {
  return calls.map(({ id, name, arguments: args }, i) => {
    const outcome = outcomes[i] ?? { ok: false }
    return {
      id,
      name,
      kind: kinds[i] ?? toolKindOf(name),
      args,
      ok: outcome.ok,
      output: outcome.ok ? outcome.output : null,
    }
  })
}

function turnRecord({ completion, calls, outcomes, modelAsked }: FinishedTurn): TurnRecord {
  const { model, finish_reason, ttft_ms, text, usage, context_usage, media } = completion
  const errors = outcomes.map((outcome) => (outcome.ok ? undefined : outcome.error))
  const made = calls.map(({ name }, i) => ({ name, error: errors[i] }))
  const billed = billedAs(completion, modelAsked)
  const isBilledOtherwise = billed.model !== null && (model === null || completion.billed_usage !== undefined)
  return {
    model,
    finish_reason,
    ttft_ms,
    text,
    calls: made,
    usage: usage && reportUsage(usage),
    context_usage: context_usage && reportUsage(context_usage),
    billed_as: isBilledOtherwise ? billed : undefined,
    media,
  }
}

/** Made only of what the provider issued, which every replay repeats. Text could hold this run's paths or date. */
function sessionId({ turns }: Run): string {
  const issued = turns.map(({ completion: { id, model, usage }, calls }) => [id, model, usage, calls.map((c) => c.id)])
  return `sess-${hash('sha256', JSON.stringify(issued)).slice(0, 16)}`
}

// Each pattern is tried on the whole name, as lower-case words, so that `read_email` or `search_web` stays `other`.
const FILE = '(text |multiple |many )?files?'
const KINDS: [ToolKind, RegExp][] = [
  ['shell', /\b(bash|shell|terminal|powershell)\b|^(sh|exec|cmd|(run|exec|execute) (commands?|cmd))$/],
  ['grep', /\b(grep|ripgrep)\b|^(rg|search (files?( content)?|code)|code search)$/],
  ['glob', /\bglob\b|^(ls|(list|find) (files?|dir|directory))$/],
  ['edit', new RegExp(`\\b((edit|patch|modify) ${FILE}|file edit|str replace|apply (patch|diff))\\b|^(multi ?)?edit$`)],
  ['edit', /^(replace|search replace|replace in file|text editor)$/],
  ['write', new RegExp(`\\b((write|create|save) (to )?${FILE}|file write)\\b|^write$`)],
  ['read', new RegExp(`\\b((read|view|open) ${FILE}|file read)\\b|^(read|cat|view)$`)],
]

/** What a tool does, going by its name. */
export function toolKindOf(name: string): ToolKind {
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[^a-z0-9]+/gi, ' ')
    .toLowerCase()
  return KINDS.find(([, pattern]) => pattern.test(words))?.[0] ?? 'other'
}
