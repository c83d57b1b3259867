import type { JsonObject } from '../../../core/json/values.ts'
import type { Encoder, ReplyContent } from '../../contract.ts'
import { sse } from '../../framing/text-framings.ts'
import { compact, jsonText } from '../../model/messages.ts'
import { signatureOf, uncachedInput, unnamedEvent } from '../../scripted/encoding.ts'

const FINISH_REASONS = { end_turn: 'stop', tool_use: 'tool-calls', max_tokens: 'length' }

const ERROR_TYPES: Record<number, string> = {
  401: 'authentication_error',
  403: 'forbidden',
  404: 'not_found',
  424: 'failed_dependency',
  429: 'rate_limit_exceeded',
}

/** Fixed, so that the same reply is always the same bytes. */
const TIMESTAMP = '2026-01-01T00:00:00.000Z'

function errorOf(status: number, message: string): JsonObject {
  return { message, type: ERROR_TYPES[status] ?? (status >= 500 ? 'internal_server_error' : 'invalid_request_error') }
}

/** AI SDK 5 calls `/v1/ai`, and reads version 2 of the types: a finish reason and counts that are not objects. */
const readsVersion2 = (url: URL | undefined) => /\/v1\/ai\/language-model\/?$/.test(url?.pathname ?? '')

function ending({ stop, usage }: ReplyContent, url: URL | undefined): JsonObject {
  const { prompt_tokens: input, completion_tokens: output, reasoning_tokens: reasoning } = usage
  const { cache_read_tokens: cacheRead, cache_write_tokens: cacheWrite } = usage
  if (readsVersion2(url)) {
    const counts = { inputTokens: input, outputTokens: output, totalTokens: usage.total_tokens }
    const details = compact({ reasoningTokens: reasoning, cachedInputTokens: cacheRead })
    return { finishReason: FINISH_REASONS[stop], usage: { ...counts, ...details } }
  }
  return {
    finishReason: { unified: FINISH_REASONS[stop], raw: stop },
    usage: {
      inputTokens: compact({ total: input, noCache: uncachedInput(usage), cacheRead, cacheWrite }),
      outputTokens: compact({ total: output, text: Math.max(0, output - (reasoning ?? 0)), reasoning }),
    },
  }
}

const responseOf = ({ id, model }: ReplyContent) => ({ id, modelId: model, timestamp: TIMESTAMP })

/** Reasoning is signed, as Anthropic's is when it comes through the gateway. */
function textsOf({ id, reasoning, text }: ReplyContent) {
  const signature = signatureOf(id)
  return [
    ...(reasoning ? [{ type: 'reasoning', text: reasoning, providerMetadata: { anthropic: { signature } } }] : []),
    ...(text ? [{ type: 'text', text }] : []),
  ]
}

function callsOf(reply: ReplyContent) {
  return reply.tool_calls.map(({ id, name, arguments: args }) => ({
    type: 'tool-call',
    toolCallId: id,
    toolName: name,
    input: jsonText(args),
  }))
}

export const encoder: Encoder = {
  framing: () => sse,

  events(reply, split, url) {
    const block = (kind: string, id: string, text: string, start: JsonObject, end: JsonObject) => [
      { type: `${kind}-start`, id, ...start },
      ...split(text).map((delta) => ({ type: `${kind}-delta`, id, delta })),
      { type: `${kind}-end`, id, ...end },
    ]
    const events: JsonObject[] = [
      { type: 'stream-start', warnings: [] },
      { type: 'response-metadata', ...responseOf(reply) },
      ...textsOf(reply).flatMap(({ type, text, ...metadata }, i) => block(type, String(i), text, {}, metadata)),
      ...callsOf(reply).flatMap((call) => [
        ...block('tool-input', call.toolCallId, call.input, { toolName: call.toolName }, {}),
        call,
      ]),
      { type: 'finish', ...ending(reply, url) },
    ]
    return events.map(unnamedEvent)
  },

  document: (reply, url) => ({
    content: [...textsOf(reply), ...callsOf(reply)],
    ...ending(reply, url),
    response: responseOf(reply),
    warnings: [],
  }),

  httpError: (status, message) => ({ headers: {}, body: { error: errorOf(status, message) } }),
  streamError: (status, message) =>
    unnamedEvent({ type: 'error', error: { ...errorOf(status, message), statusCode: status } }),
}
