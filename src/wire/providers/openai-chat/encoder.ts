import type { JsonObject } from '../../../core/json/values.ts'
import type { Encoder, ReplyCall, ReplyContent, Split } from '../../contract.ts'
import { sse } from '../../framing/text-framings.ts'
import { compact, jsonText } from '../../model/messages.ts'
import { unnamedEvent } from '../../scripted/encoding.ts'
import { writeCall } from './assistant.ts'

const FINISH_REASONS = { end_turn: 'stop', tool_use: 'tool_calls', max_tokens: 'length' }
/** Fixed, so that the same reply is always the same bytes. */
const CREATED = 1_767_225_600

function envelope({ id, model }: ReplyContent, object: string): JsonObject {
  return { id, object, created: CREATED, model, service_tier: 'default', system_fingerprint: 'fp_scripted00' }
}

function usageOf({ usage }: ReplyContent): JsonObject {
  const cache = compact({ cached_tokens: usage.cache_read_tokens, cache_write_tokens: usage.cache_write_tokens })
  return {
    prompt_tokens: usage.prompt_tokens,
    completion_tokens: usage.completion_tokens,
    total_tokens: usage.prompt_tokens + usage.completion_tokens,
    prompt_tokens_details: { ...cache, audio_tokens: 0 },
    completion_tokens_details: { ...compact({ reasoning_tokens: usage.reasoning_tokens }), audio_tokens: 0 },
  }
}

export function errorOf(status: number, message: string): JsonObject {
  const code = { 401: 'invalid_api_key', 402: 'insufficient_quota', 429: 'rate_limit_exceeded' }[status] ?? null
  return { message, type: status >= 500 ? 'server_error' : 'invalid_request_error', param: null, code }
}

function scriptedCall(call: ReplyCall): JsonObject {
  const { id, name, input } = call
  return input === undefined ? writeCall(call) : { id, type: 'custom', custom: { name, input } }
}

function callFragments(call: ReplyCall, split: Split): JsonObject[] {
  if (call.input !== undefined) {
    return [scriptedCall({ ...call, input: '' }), ...split(call.input).map((input) => ({ custom: { input } }))]
  }
  const pieces = split(jsonText(call.arguments))
  return [scriptedCall({ ...call, arguments: '' }), ...pieces.map((piece) => ({ function: { arguments: piece } }))]
}

export const encoder: Encoder = {
  idPrefixes: { reply: 'chatcmpl-', call: 'call_' },
  framing: () => sse,

  events(reply, split, url, userAgent) {
    // Mistral sends each call whole, and its SDK refuses a fragment that has no name.
    const callsAreWhole = /mistral/i.test(`${url?.hostname} ${userAgent}`)
    const pieces = (text: string | null) => (text ? split(text) : [])
    const deltas: JsonObject[] = [
      { role: 'assistant', content: '', refusal: null },
      ...pieces(reply.reasoning).map((piece) => ({ reasoning_content: piece })),
      ...pieces(reply.text).map((piece) => ({ content: piece })),
      ...reply.tool_calls.flatMap((call, index) =>
        (callsAreWhole ? [scriptedCall(call)] : callFragments(call, pieces)).map((it) => ({
          tool_calls: [{ index, ...it }],
        })),
      ),
    ]
    const head = envelope(reply, 'chat.completion.chunk')
    const chunk = (delta: JsonObject, finish_reason: string | null = null) => ({
      ...head,
      choices: [{ index: 0, delta, logprobs: null, finish_reason }],
    })
    const chunks = [
      ...deltas.map((delta) => chunk(delta)),
      chunk({}, FINISH_REASONS[reply.stop]),
      { ...head, choices: [], usage: usageOf(reply) },
    ]
    return [...chunks.map(unnamedEvent), { name: null, data: '[DONE]' }]
  },

  document(reply) {
    const optional = compact({ reasoning_content: reply.reasoning, tool_calls: reply.tool_calls.map(scriptedCall) })
    const message = { role: 'assistant', content: reply.text, ...optional, refusal: null, annotations: [] }
    const choice = { index: 0, message, logprobs: null, finish_reason: FINISH_REASONS[reply.stop] }
    return { ...envelope(reply, 'chat.completion'), choices: [choice], usage: usageOf(reply) }
  },

  // The outer `type` lets Anthropic's clients show the message too, for paths that belong to no wire.
  httpError: (status, message) => ({ headers: {}, body: { type: 'error', error: errorOf(status, message) } }),

  streamError: (status, message) => unnamedEvent({ error: { ...errorOf(status, message), status_code: status } }),
}
