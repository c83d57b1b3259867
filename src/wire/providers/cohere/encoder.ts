import type { JsonObject } from '../../../core/json/values.ts'
import type { Encoder, ReplyContent } from '../../contract.ts'
import { sse } from '../../framing/text-framings.ts'
import { compact, jsonText } from '../../model/messages.ts'
import { typedEvent } from '../../scripted/encoding.ts'
import { writeCall } from '../openai-chat/assistant.ts'

const FINISH_REASONS = { end_turn: 'COMPLETE', tool_use: 'TOOL_CALL', max_tokens: 'MAX_TOKENS' }

function ending({ stop, usage }: ReplyContent): JsonObject {
  const counts = { input_tokens: usage.prompt_tokens, output_tokens: usage.completion_tokens }
  const tokens = compact({ ...counts, reasoning_tokens: usage.reasoning_tokens })
  return {
    finish_reason: FINISH_REASONS[stop],
    usage: compact({ billed_units: counts, tokens, cached_tokens: usage.cache_read_tokens }),
  }
}

const planOf = ({ text, tool_calls }: ReplyContent) => (tool_calls.length > 0 ? text : null)

/** Each part's type, which is also the name of the member that holds its text, and that text. */
function partsOf(reply: ReplyContent): [string, string][] {
  const text = planOf(reply) ? null : reply.text
  return Object.entries({ thinking: reply.reasoning ?? '', text: text ?? '' }).filter(([, said]) => said !== '')
}

/** The events of one part or call. Each start and delta is a piece of the message. */
function block(kind: string, index: number, start: JsonObject, deltas: JsonObject[]): JsonObject[] {
  return [
    { type: `${kind}-start`, index, delta: { message: start } },
    ...deltas.map((message) => ({ type: `${kind}-delta`, index, delta: { message } })),
    { type: `${kind}-end`, index },
  ]
}

export const encoder: Encoder = {
  framing: () => sse,

  events(reply, split) {
    const message = { role: 'assistant', content: [], tool_plan: '', tool_calls: [], citations: [] }
    const parts = partsOf(reply).flatMap(([type, said], index) => {
      const deltas = split(said).map((piece) => ({ content: { [type]: piece } }))
      return block('content', index, { content: { type, [type]: '' } }, deltas)
    })
    const plan = planOf(reply)
    const planned = (plan ? split(plan) : []).map((tool_plan) => ({
      type: 'tool-plan-delta',
      delta: { message: { tool_plan } },
    }))
    const calls = reply.tool_calls.flatMap((call, index) => {
      const deltas = split(jsonText(call.arguments)).map((piece) => ({
        tool_calls: { function: { arguments: piece } },
      }))
      return block('tool-call', index, { tool_calls: writeCall({ ...call, arguments: '' }) }, deltas)
    })
    // The `[DONE]` that Cohere sends next is left out, so that a scripted error can always come before the end.
    return [
      { id: reply.id, type: 'message-start', delta: { message } },
      ...parts,
      ...planned,
      ...calls,
      { type: 'message-end', delta: ending(reply) },
    ].map(typedEvent)
  },

  document(reply) {
    const content = partsOf(reply).map(([type, said]) => ({ type, [type]: said }))
    const message = compact({
      role: 'assistant',
      content,
      tool_plan: planOf(reply),
      tool_calls: reply.tool_calls.map(writeCall),
    })
    return { id: reply.id, message, ...ending(reply) }
  },

  httpError: (_status, message) => ({ headers: {}, body: { message } }),
  // Cohere's own event has no status. Its SDKs pass over the member.
  streamError: (status, error) => typedEvent({ type: 'message-end', status, delta: { finish_reason: 'ERROR', error } }),
}
