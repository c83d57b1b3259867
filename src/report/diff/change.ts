import type { Json } from '../../core/json/values.ts'

/** Lower is more important. */
export const RANKS = {
  status: 1,
  stop_reason: 1,
  error: 1,
  conversation_added: 2,
  conversation_removed: 2,
  tool_call_added: 2,
  tool_call_removed: 2,
  tool_call_moved: 2,
  tool_args: 2,
  tool_output: 2,
  structured_output: 3,
  final_message: 4,
  turns: 5,
  turn_text: 5,
  finish_reason: 5,
  model: 6,
  api_schema: 6,
  usage: 7,
}

export type ChangeKind = keyof typeof RANKS

/** One difference in behaviour between two Reports. It is JSON data. */
export interface Change {
  kind: ChangeKind
  /** From 1 (how the run ended) to 7 (usage). */
  rank: number
  /** The prompt of the conversation that changed. `null` for the main one. */
  conversation: string | null
  /** The place in the second Report, such as `tool_calls[2].args.path`. For something removed, in the first. */
  where: string
  /** `null` for something added. */
  before: Json
  /** `null` for something removed. */
  after: Json
  /** One line, safe for a terminal. */
  summary: string
}

/** A change within one conversation, with `where` relative to it. */
export type Finding = Omit<Change, 'rank' | 'conversation'>
