import type { Json } from '../../core/json/values.ts'

export const STATUSES = ['completed', 'max_turns', 'cancelled', 'model_error', 'error'] as const
export const TOOL_KINDS = ['shell', 'read', 'write', 'edit', 'glob', 'grep', 'other'] as const

/** The statuses that respool writes. A Report from another producer may hold others. */
export type Status = (typeof STATUSES)[number]
export type ToolKind = (typeof TOOL_KINDS)[number]

/** The four counts of input and output add up to the size of the context. A counter that nobody reported is `null`. */
export interface ReportUsage {
  /** Without cached tokens. */
  input_tokens: number
  /** With reasoning tokens. */
  output_tokens: number
  cache_read_tokens: number | null
  cache_creation_tokens: number | null
  reasoning_tokens: number | null
}

export interface ToolCallRecord {
  id: string
  name: string
  kind: ToolKind | (string & {})
  args: Json
  ok: boolean
  /** `null` when `ok` is false. */
  output: Json
  denial_reason?: string
}

export interface TurnRecord {
  model: string | null
  /** The vendor's own word. */
  finish_reason: string | null
  ttft_ms: number | null
  text: string | null
  /**
   * The calls of this turn, which are the next ones in `tool_calls`. They are not indexes, so that one inserted call
   * does not rewrite the rest of a golden. `error` is what the model was told about a failure.
   */
  calls: { name: string; error?: string }[]
  usage: ReportUsage | null
}

/** What happened in one conversation. */
export interface ConversationReport {
  status: Status | (string & {})
  api_schema: string
  final_message: string | null
  structured_output: Json
  turns: number
  tool_calls: ToolCallRecord[]
  /** Summed over every turn. */
  usage: ReportUsage
  /** The last turn only. */
  context_usage: ReportUsage
  stop_reason?: string
  error: string | null
  /** The start of the opening user message. Written when a recording has several conversations, to tell them apart. */
  prompt?: string
  /** One for each turn. Older Reports have none. */
  turn_details?: TurnRecord[]
}

/** One run of an agent. The top level describes the main conversation. */
export interface Report extends ConversationReport {
  schema_version: 1
  harness: string
  session_id: string
  /** The other conversations, such as sub-agents, ordered by content. Older Reports have no such key. */
  conversations?: ConversationReport[]
}

export function isFailure(status: string): boolean {
  return status === 'model_error' || status === 'error'
}
