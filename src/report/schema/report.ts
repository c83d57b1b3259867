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
  /** Input tokens that were read from the prompt cache. */
  cache_read_tokens: number | null
  /** Input tokens that were written to the prompt cache. */
  cache_creation_tokens: number | null
  /** The part of `output_tokens` that went on reasoning. */
  reasoning_tokens: number | null
}

/** One tool call, with its outcome. */
export interface ToolCallRecord {
  /** The provider's id, or `call_<turn>_<position>` if it gave none. */
  id: string
  name: string
  /** What the tool does, as it declared or as its name suggests. */
  kind: ToolKind | (string & {})
  args: Json
  /** False if the call failed or was never answered. */
  ok: boolean
  /** `null` when `ok` is false. */
  output: Json
  /** Why a harness refused to run the call. */
  denial_reason?: string
}

/** One reply of the model. */
export interface TurnRecord {
  /** The model that served the turn. */
  model: string | null
  /** The vendor's own word. */
  finish_reason: string | null
  /** Milliseconds to the first token. `null` if that was not measured. */
  ttft_ms: number | null
  text: string | null
  /**
   * The calls of this turn, which are the next ones in `tool_calls`. They are not indexes, so that one inserted call
   * does not rewrite the rest of a golden. `error` is what the model was told about a failure.
   */
  calls: { name: string; error?: string }[]
  usage: ReportUsage | null
  /** The tokens of the last step, where `usage` sums several that the provider took. */
  context_usage?: ReportUsage
  /**
   * What the turn is priced by, where `model` and `usage` do not say: the reply names no model, so this has the one that
   * was asked for, or the provider charges for fewer tokens than it used. It is no part of the behaviour.
   */
  billed_as?: PaidCall
  /** Images, audio, files and requests for approval, each with a hash of its content. Left out when there are none. */
  media?: { kind: string; digest: string }[]
}

/** What the price of a model call depends on. */
export interface PaidCall {
  model: string | null
  usage: ReportUsage | null
}

/**
 * A `side` conversation is housekeeping, such as a title, a routing decision or a summary. A run that does several
 * unrelated things has several `main` ones.
 */
export type Role = 'main' | 'sub_agent' | 'side'

/** The tool call that started a sub-agent. */
export interface StartedBy {
  /** An index into `conversations`, or `null` for the main conversation. */
  conversation: number | null
  /** An index into that conversation's `tool_calls`. */
  tool_call: number
}

/** The whole run: every conversation and every action. */
export interface Totals {
  /** The turns and `empty_replies` of every conversation, and the `model_call` actions that succeeded. */
  model_calls: number
  /** The tool calls of every conversation, and the tools that the provider ran. */
  tool_calls: number
  usage: ReportUsage
}

/** Something that the agent did besides its turns and tool calls. */
export type Action =
  /** A tool that the provider ran, such as a web search. */
  | { kind: 'provider_tool'; name: string; args: Json; ok: boolean }
  /** A call of a function that the cassette wraps. `output` is `null` when `ok` is false. */
  | { kind: 'wrapped_tool'; name: string; args: Json[]; ok: boolean; output: Json }
  /** A call to an MCP server. `name` is the tool, or else a method such as `resources/read`. `output` is `null` when `ok` is false. */
  | { kind: 'mcp_call'; server: string; name: string; args: Json; ok: boolean; output: Json }
  /** A request that is neither a model call nor side traffic. `status` is 0 if no response came. */
  | { kind: 'http'; method: string; url: string; status: number; body: Json }
  /** A model call outside any conversation. If it is not `understood`, only the `digest` tells its answers apart. */
  | {
      kind: 'model_call'
      url: string
      status: number
      model: string | null
      usage: ReportUsage | null
      understood: boolean
      digest: string
    }

/** What happened in one conversation. */
export interface ConversationReport {
  /** How the conversation ended. */
  status: Status | (string & {})
  /** The wire, such as `anthropic`, or `unknown`. */
  api_schema: string
  /** The answer, when the status is `completed`. */
  final_message: string | null
  /** The validated answer, when the request had an output schema. */
  structured_output: Json
  /** How many replies the model gave. Failures and empty replies do not count. */
  turns: number
  /** The calls of every turn, in order. */
  tool_calls: ToolCallRecord[]
  /** Summed over every turn. */
  usage: ReportUsage
  /** The last turn only. */
  context_usage: ReportUsage
  /** Why the last turn ended: `end_turn`, `max_tokens`, `tool_use` and so on, or the vendor's own word. */
  stop_reason?: string
  /** Set exactly when the status is `model_error` or `error`. */
  error: string | null
  /** The start of the opening user message. Written when a recording has several conversations, to tell them apart. */
  prompt?: string
  /** What the conversation is to the run. Only a Report of recorded traffic has it. */
  role?: Role
  /** For a sub-agent, the tool call that started it. */
  started_by?: StartedBy
  /** One for each turn. Older Reports have none. */
  turn_details?: TurnRecord[]
  /** Replies that used tokens and said nothing, as when reasoning takes them all. Left out when there are none. */
  empty_replies?: PaidCall[]
}

/** One run of an agent. The top level describes the main conversation. */
export interface Report extends ConversationReport {
  /** New fields do not change it. */
  schema_version: 1
  /** `respool`, unless `runAgent` was given another name. */
  harness: string
  /** Derived from the replies, so every replay gives the same one. */
  session_id: string
  /** The other conversations, such as sub-agents, ordered by content. Older Reports have no such key. */
  conversations?: ConversationReport[]
  /** The whole run, where `usage` and `turns` cover only the main conversation. Older Reports have none. */
  totals?: Totals
  /** What else the agent did, in an order that no race changes. Left out when there is nothing. */
  actions?: Action[]
}

export function isFailure(status: string): boolean {
  return status === 'model_error' || status === 'error'
}

/** The main conversation, then the others. */
export const runsOf = (report: Report): ConversationReport[] => [report, ...(report.conversations ?? [])]
