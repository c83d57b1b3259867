import type { JsonObject } from '../../../core/json/values.ts'
import type { Encoder, ReplyContent, Split } from '../../contract.ts'
import { sse } from '../../framing/text-framings.ts'
import { toolArguments } from '../../model/completion.ts'
import { jsonText } from '../../model/messages.ts'
import { signatureOf, typedEvent, uncachedInput } from '../../scripted/encoding.ts'

const ERROR_TYPES: Record<number, string> = {
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  408: 'timeout_error',
  409: 'conflict_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  503: 'overloaded_error',
  504: 'timeout_error',
  529: 'overloaded_error',
}

function errorOf(status: number, message: string): JsonObject {
  const type = ERROR_TYPES[status] ?? (status >= 500 ? 'api_error' : 'invalid_request_error')
  return { type: 'error', error: { type, message } }
}

function usageOf({ usage }: ReplyContent): JsonObject {
  return {
    input_tokens: uncachedInput(usage),
    cache_creation_input_tokens: usage.cache_write_tokens,
    cache_read_input_tokens: usage.cache_read_tokens,
    output_tokens: usage.completion_tokens,
    ...(usage.reasoning_tokens !== null && { output_tokens_details: { thinking_tokens: usage.reasoning_tokens } }),
  }
}

function messageOf({ id, model }: ReplyContent, content: JsonObject[], stop: string | null, usage: JsonObject) {
  return {
    id,
    type: 'message',
    role: 'assistant',
    model,
    content,
    stop_reason: stop,
    stop_sequence: null,
    usage: { ...usage, service_tier: 'standard' },
  }
}

/** Each block as it starts, and its deltas. */
function streamedBlocks(reply: ReplyContent, split: Split): [JsonObject, JsonObject[]][] {
  const deltas = (type: string, key: string, text: string) => split(text).map((piece) => ({ type, [key]: piece }))
  const blocks: [JsonObject, JsonObject[]][] = []
  if (reply.reasoning) {
    const signature = { type: 'signature_delta', signature: signatureOf(reply.id) }
    const start = { type: 'thinking', thinking: '', signature: '' }
    blocks.push([start, [...deltas('thinking_delta', 'thinking', reply.reasoning), signature]])
  }
  if (reply.text) blocks.push([{ type: 'text', text: '' }, deltas('text_delta', 'text', reply.text)])
  for (const { id, name, arguments: input } of reply.tool_calls) {
    blocks.push([
      { type: 'tool_use', id, name, input: {} },
      deltas('input_json_delta', 'partial_json', jsonText(input)),
    ])
  }
  return blocks
}

export const encoder: Encoder = {
  idPrefixes: { reply: 'msg_', call: 'toolu_' },
  framing: () => sse,

  events(reply, split) {
    const usage = usageOf(reply)
    const events: JsonObject[] = [
      { type: 'message_start', message: messageOf(reply, [], null, { ...usage, output_tokens: 1 }) },
      { type: 'ping' },
      ...streamedBlocks(reply, split).flatMap(([start, deltas], index) => [
        { type: 'content_block_start', index, content_block: start },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]),
      { type: 'message_delta', delta: { stop_reason: reply.stop, stop_sequence: null }, usage },
      { type: 'message_stop' },
    ]
    return events.map(typedEvent)
  },

  document(reply) {
    const content: JsonObject[] = []
    if (reply.reasoning) content.push({ type: 'thinking', thinking: reply.reasoning, signature: signatureOf(reply.id) })
    if (reply.text) content.push({ type: 'text', text: reply.text })
    for (const { id, name, arguments: input } of reply.tool_calls) {
      content.push({ type: 'tool_use', id, name, input: toolArguments(input) })
    }
    return messageOf(reply, content, reply.stop, usageOf(reply))
  },

  httpError: (status, message) => ({ headers: {}, body: errorOf(status, message) }),
  streamError: (status, message) => typedEvent(errorOf(status, message)),
}
