import { canonicalJson } from '../../core/json/values.ts'
import type { CompletionResponse } from '../../wire/model/completion.ts'
import type { AssistantMessage, Message, ModelRequest, ToolMessage } from '../../wire/model/request.ts'

const isTurn = (message: Message) => message.role === 'assistant'

function keyOf({ content, tool_calls, native }: Omit<AssistantMessage, 'role'>): string {
  return canonicalJson([content || null, (tool_calls ?? []).map((call) => [call.name, call.arguments]), native ?? null])
}

/**
 * The replies that a replay has given. Each harness sends a reply back in its own way: with ids that it made up,
 * without the reasoning, or not at all. So one that comes back intact stands for whatever the recording has there.
 */
export class ServedTurns {
  readonly #replyIds = new Map<string, string | null>()

  add({ text, tool_calls, native, id }: CompletionResponse): void {
    this.#replyIds.set(keyOf({ content: text, tool_calls, native }), id)
  }

  /** The messages after the last turn, if that is the reply with this id. */
  after(replyId: string, messages: Message[]): Message[] | undefined {
    const last = messages.findLast(isTurn)
    return last && this.#replyIds.get(keyOf(last)) === replyId
      ? messages.slice(messages.lastIndexOf(last) + 1)
      : undefined
  }

  /**
   * Gives the function that reduces a request, live or recorded, to what is compared. Where `live` sends a reply back
   * intact, only its text and calls count: not its ids, its reasoning or its vendor's form.
   */
  reducerFor(live: Message[]): (request: ModelRequest) => ModelRequest {
    const intact = live.filter(isTurn).map((turn) => this.#replyIds.has(keyOf(turn)))
    return (request) => {
      let turns = 0
      let intactTurn: AssistantMessage | undefined
      const messages = request.messages.map((message) => {
        if (message.role === 'assistant') intactTurn = intact[turns++] ? message : undefined
        if (!intactTurn) return message
        if (message.role === 'tool') return byPosition(message, intactTurn)
        return message.role === 'assistant' ? plainTurn(message) : message
      })
      return { ...request, messages }
    }
  }
}

function plainTurn({ content, tool_calls = [] }: AssistantMessage): AssistantMessage {
  const calls = tool_calls.map((call, i) => ({ ...call, id: `#${i + 1}` }))
  return { role: 'assistant', content: content?.trim() || null, tool_calls: calls }
}

/** The results in the order of their calls, which they name by position. */
function byPosition({ results }: ToolMessage, { tool_calls = [] }: AssistantMessage): ToolMessage {
  const placed = results.map((result, i) => {
    const inOrder = result.id === null || result.id === tool_calls[i]?.id
    return { result, at: inOrder ? i : tool_calls.findIndex(({ id }) => id === result.id) }
  })
  placed.sort((a, b) => a.at - b.at)
  return { role: 'tool', results: placed.map(({ result, at }) => (at < 0 ? result : { ...result, id: `#${at + 1}` })) }
}
