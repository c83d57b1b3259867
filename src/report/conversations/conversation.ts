import type { ToolCall } from '../../wire/model/completion.ts'
import type { Message, ToolResult } from '../../wire/model/request.ts'
import type { Role } from '../schema/report.ts'
import type { ModelCall } from './model-calls.ts'
import { toolResults } from './quotes.ts'

/** The model calls of one agent, each of which carries on from the one before. */
export interface Conversation {
  /** What the user asked at its start, without the blocks that a harness injects. */
  prompt: string
  /** In order, with the tries that failed or came back empty. Those with a `reply` are its turns. */
  calls: ModelCall[]
  role: Role
  /** For a sub-agent, the model call whose reply started it, and which of that reply's tool calls did. */
  startedBy?: { conversation: Conversation; call: ModelCall; toolCall: number }
}

/**
 * For each tool call of the turn at `calls[at]`, the result that the harness sent back, if it sent one.
 * A call that the conversation went on from by a summary or a handoff did not fail, though its output is unknown.
 */
export function resultsOf({ calls }: Conversation, at: number): (ToolResult | undefined)[] {
  let added: Message[] = []
  let resumed = false
  // Of several tries at the next turn, the last one has the results that the model went on from.
  for (let i = at + 1, next = calls[i]; next; next = calls[++i]) {
    resumed ||= next.resumes === true
    if (toolResults(next.added).length > 0) added = next.added
    if (next.reply) break
  }
  const unknown = resumed ? { id: null, name: null, ok: true, content: null } : undefined
  return pairResults(calls[at]?.reply?.tool_calls ?? [], added).map((result) => result ?? unknown)
}

/**
 * Pairs results with calls in three passes: by the model's id, by the id that the harness gave the call when it sent
 * it back, and then in order among the results that have the call's name or none.
 */
function pairResults(made: ToolCall[], added: Message[]): (ToolResult | undefined)[] {
  const echoed = added.flatMap((message) => (message.role === 'assistant' ? (message.tool_calls ?? []) : []))
  const free = toolResults(added)
  const take = (fits: (result: ToolResult) => boolean) => {
    const at = free.findIndex(fits)
    return at < 0 ? undefined : free.splice(at, 1)[0]
  }
  const named = (call: ToolCall, { name }: ToolResult) => name === null || name === call.name
  const withId = (id: string | null | undefined) => (result: ToolResult) => id != null && result.id === id
  const echoOf = (call: ToolCall, i: number) => (echoed[i]?.name === call.name ? echoed[i] : undefined)
  return made
    .map((call) => take(withId(call.id)))
    .map((found, i) => found ?? take(withId(echoOf(made[i] as ToolCall, i)?.id)))
    .map((found, i) => found ?? take((result) => named(made[i] as ToolCall, result)))
}
