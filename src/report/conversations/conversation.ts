import type { ToolCall } from '../../wire/model/completion.ts'
import { replyLimitsOf } from '../../wire/model/reply-limits.ts'
import type { Message, ToolResult } from '../../wire/model/request.ts'
import type { ModelCall } from '../calls/model-calls.ts'
import type { Role } from '../schema/report.ts'
import { toolResults } from './quotes.ts'

/** The model calls of one agent, each of which carries on from the one before. */
export interface Conversation {
  /** What the user asked at its start, without the blocks that a harness injects. */
  prompt: string
  /** In order, with the tries that failed or came back empty. Those with a `reply` are its turns. */
  calls: ModelCall[]
  role: Role
  /** For a sub-agent, the tool call that started it: its index among those of its conversation, and its tool. */
  startedBy?: { conversation: Conversation; toolCall: number; tool: string }
}

export const firstCall = ({ calls }: Conversation): ModelCall => calls[0] as ModelCall
export const lastCall = ({ calls }: Conversation): ModelCall => calls.at(-1) as ModelCall
export const turnCount = ({ calls }: Conversation): number => calls.filter((call) => call.reply).length

export function answerOf(conversation: Conversation): string {
  const { reply } = lastCall(conversation)
  return (reply?.answer ?? reply?.text ?? '').trim()
}

/** A request that forces a call of one tool only asks for an answer in that tool's form. */
export function hasTools(conversation: Conversation): boolean {
  const { tools, options } = firstCall(conversation).request
  if (tools.length === 0 || turnCount(conversation) > 1) return tools.length > 0
  const { mustCall, allowedTools = tools } = replyLimitsOf(options)
  return !(mustCall && allowedTools.length === 1)
}

/** Whether it is more than one question and its answer. */
export const isAgent = (conversation: Conversation): boolean => turnCount(conversation) > 1 || hasTools(conversation)

/** Whether two conversations open with the same question to the same agent. */
export function hasSameSetup(a: Conversation, b: Conversation): boolean {
  const [x, y] = [firstCall(a).request, firstCall(b).request]
  return a.prompt === b.prompt && x.system === y.system && x.tools.length === y.tools.length
}

/** Stands for a result that no request shows. */
export const UNKNOWN_RESULT: ToolResult = { id: null, name: null, ok: true, content: null }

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
  const unknown = resumed ? UNKNOWN_RESULT : undefined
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
