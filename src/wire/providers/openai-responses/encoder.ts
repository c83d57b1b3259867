import { asArray, asObject, asString, type JsonObject } from '../../../core/json/values.ts'
import type { Encoder, ReplyContent, Split } from '../../contract.ts'
import { sse } from '../../framing/text-framings.ts'
import { typedEvent } from '../../scripted/encoding.ts'
import { errorOf as chatErrorOf } from '../openai-chat/encoder.ts'
import { functionCallItem } from './assistant.ts'

function itemsOf({ id, reasoning, text, tool_calls, stop }: ReplyContent): JsonObject[] {
  const status = stop === 'max_tokens' ? 'incomplete' : 'completed'
  const items: JsonObject[] = []
  if (reasoning) items.push({ id: `rs_${id}`, type: 'reasoning', summary: [{ type: 'summary_text', text: reasoning }] })
  if (text) {
    const content = [{ type: 'output_text', annotations: [], logprobs: [], text }]
    items.push({ id: `msg_${id}`, type: 'message', status, role: 'assistant', content })
  }
  const calls = tool_calls.map(({ input, ...call }, i) =>
    input === undefined
      ? { id: `fc_${id}_${i}`, status, ...functionCallItem(call) }
      : { id: `ctc_${id}_${i}`, status, type: 'custom_tool_call', call_id: call.id, name: call.name, input },
  )
  return [...items, ...calls]
}

function document(reply: ReplyContent) {
  const { usage } = reply
  const cut = reply.stop === 'max_tokens'
  return {
    id: reply.id,
    object: 'response',
    created_at: 0,
    status: cut ? 'incomplete' : 'completed',
    error: null,
    incomplete_details: cut ? { reason: 'max_output_tokens' } : null,
    model: reply.model,
    output: itemsOf(reply),
    parallel_tool_calls: true,
    tool_choice: 'auto',
    tools: [],
    usage: {
      input_tokens: usage.prompt_tokens,
      input_tokens_details: {
        cached_tokens: usage.cache_read_tokens ?? 0,
        ...(usage.cache_write_tokens !== null && { cache_write_tokens: usage.cache_write_tokens }),
      },
      output_tokens: usage.completion_tokens,
      output_tokens_details: { reasoning_tokens: usage.reasoning_tokens ?? 0 },
      total_tokens: usage.prompt_tokens + usage.completion_tokens,
    },
  }
}

function textEvents(stem: string, member: string, text: string, split: Split, more: JsonObject): JsonObject[] {
  return [
    ...split(text).map((delta) => ({ type: `${stem}.delta`, ...more, delta })),
    { type: `${stem}.done`, ...more, [member]: text },
  ]
}

/** The item as it is first announced, and the events that then fill it. */
function unfold(item: JsonObject, split: Split): [empty: JsonObject, events: JsonObject[]] {
  if (item.type === 'function_call') {
    const events = textEvents('response.function_call_arguments', 'arguments', asString(item.arguments), split, {})
    return [{ ...item, status: 'in_progress', arguments: '' }, events]
  }
  if (item.type === 'custom_tool_call') {
    const events = textEvents('response.custom_tool_call_input', 'input', asString(item.input), split, {})
    return [{ ...item, status: 'in_progress', input: '' }, events]
  }
  const isMessage = item.type === 'message'
  const [list, partStem, textStem] = isMessage
    ? (['content', 'response.content_part', 'response.output_text'] as const)
    : (['summary', 'response.reasoning_summary_part', 'response.reasoning_summary_text'] as const)
  const part = asObject(asArray(item[list])[0])
  const at = { [`${list}_index`]: 0 }
  const events = [
    { type: `${partStem}.added`, ...at, part: { ...part, text: '' } },
    ...textEvents(textStem, 'text', asString(part.text), split, isMessage ? { ...at, logprobs: [] } : at),
    { type: `${partStem}.done`, ...at, part },
  ]
  return [{ ...item, ...(isMessage && { status: 'in_progress' }), [list]: [] }, events]
}

function itemEvents(item: JsonObject, output_index: number, split: Split): JsonObject[] {
  const [empty, events] = unfold(item, split)
  return [
    { type: 'response.output_item.added', output_index, item: empty },
    ...events.map((event) => ({ ...event, item_id: item.id, output_index })),
    { type: 'response.output_item.done', output_index, item },
  ]
}

/** As on Chat Completions, but the server's own errors have a code too. */
function errorOf(status: number, message: string): JsonObject {
  const error = chatErrorOf(status, message)
  if (status < 500) return error
  return { ...error, code: status === 503 || status === 529 ? 'server_is_overloaded' : 'server_error' }
}

export const encoder: Encoder = {
  framing: () => sse,
  events(reply, split) {
    const response = document(reply)
    const opening = { ...response, status: 'in_progress', incomplete_details: null, output: [], usage: null }
    const events: JsonObject[] = [
      { type: 'response.created', response: opening },
      { type: 'response.in_progress', response: opening },
      ...response.output.flatMap((item, index) => itemEvents(item, index, split)),
      { type: `response.${response.status}`, response },
    ]
    return events.map((event, sequence_number) => typedEvent({ ...event, sequence_number }))
  },
  document,
  httpError: (status, message) => ({ headers: {}, body: { type: 'error', error: errorOf(status, message) } }),
  streamError(status, message) {
    const error = errorOf(status, message)
    // The reference puts these members in the event, and the API nests them. Clients read one or the other.
    return typedEvent({
      type: 'error',
      sequence_number: 0,
      code: error.code,
      message,
      param: null,
      error: { ...error, status_code: status },
    })
  },
}
