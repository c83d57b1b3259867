import type { JsonObject } from '../../../core/json/values.ts'
import type { Encoder, ReplyContent, Split } from '../../contract.ts'
import { jsonArray, sse } from '../../framing/text-framings.ts'
import { toolArguments } from '../../model/completion.ts'
import { unnamedEvent } from '../../scripted/encoding.ts'

function partsOf({ reasoning, text, tool_calls }: ReplyContent, split: Split): JsonObject[] {
  return [
    ...(reasoning ? split(reasoning) : []).map((piece) => ({ text: piece, thought: true })),
    ...(text ? split(text) : []).map((piece) => ({ text: piece })),
    ...tool_calls.map(({ id, name, arguments: args }) => ({ functionCall: { id, name, args: toolArguments(args) } })),
  ]
}

function chunk(reply: ReplyContent, parts: JsonObject[], isLast: boolean): JsonObject {
  const { prompt_tokens, completion_tokens, cache_read_tokens, reasoning_tokens } = reply.usage
  const finishReason = reply.stop === 'max_tokens' ? 'MAX_TOKENS' : 'STOP'
  const usageMetadata = {
    promptTokenCount: prompt_tokens,
    candidatesTokenCount: completion_tokens - (reasoning_tokens ?? 0),
    totalTokenCount: prompt_tokens + completion_tokens,
    ...(cache_read_tokens !== null && { cachedContentTokenCount: cache_read_tokens }),
    ...(reasoning_tokens !== null && { thoughtsTokenCount: reasoning_tokens }),
  }
  const content = { parts: parts.length > 0 ? parts : [{ text: '' }], role: 'model' }
  return {
    candidates: [{ content, ...(isLast && { finishReason }), index: 0 }],
    ...(isLast && { usageMetadata }),
    modelVersion: reply.model,
    responseId: reply.id,
  }
}

const STATUS_NAMES: Record<number, string> = {
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  408: 'DEADLINE_EXCEEDED',
  409: 'ABORTED',
  429: 'RESOURCE_EXHAUSTED',
  503: 'UNAVAILABLE',
  504: 'DEADLINE_EXCEEDED',
  529: 'UNAVAILABLE',
}

function errorOf(code: number, message: string): JsonObject {
  return { error: { code, message, status: STATUS_NAMES[code] ?? (code >= 500 ? 'INTERNAL' : 'INVALID_ARGUMENT') } }
}

export const encoder: Encoder = {
  framing: ({ searchParams }) => ((searchParams.get('alt') ?? searchParams.get('$alt')) === 'sse' ? sse : jsonArray),
  events(reply, split) {
    const chunks = [...partsOf(reply, split).map((part) => chunk(reply, [part], false)), chunk(reply, [], true)]
    return chunks.map(unnamedEvent)
  },
  document(reply) {
    const parts = partsOf(reply, (text) => [text])
    return chunk(reply, parts, true)
  },
  httpError: (status, message) => ({ headers: {}, body: errorOf(status, message) }),
  streamError: (status, message) => unnamedEvent(errorOf(status, message)),
}
