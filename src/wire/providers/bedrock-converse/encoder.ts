import type { JsonObject } from '../../../core/json/values.ts'
import type { Encoder, ReplyContent, Split } from '../../contract.ts'
import { awsEventStream } from '../../framing/aws-event-stream.ts'
import { toolArguments, type Usage } from '../../model/completion.ts'
import { jsonText } from '../../model/messages.ts'
import { namedEvent, uncachedInput } from '../../scripted/encoding.ts'
import { STATUSES } from './reply.ts'

const SIGNATURE = btoa('scripted')

/** One content block, whole and as a stream sends it. */
interface Block {
  whole: JsonObject
  start?: JsonObject
  deltas: JsonObject[]
}

function blocksOf({ reasoning, text, tool_calls }: ReplyContent, split: Split): Block[] {
  const blocks: Block[] = []
  if (reasoning) {
    const pieces = [...split(reasoning).map((piece) => ({ text: piece })), { signature: SIGNATURE }]
    blocks.push({
      whole: { reasoningContent: { reasoningText: { text: reasoning, signature: SIGNATURE } } },
      deltas: pieces.map((reasoningContent) => ({ reasoningContent })),
    })
  }
  if (text) blocks.push({ whole: { text }, deltas: split(text).map((piece) => ({ text: piece })) })
  for (const { id: toolUseId, name, arguments: args } of tool_calls) {
    blocks.push({
      whole: { toolUse: { toolUseId, name, input: toolArguments(args) } },
      start: { toolUse: { toolUseId, name } },
      deltas: split(jsonText(args)).map((input) => ({ toolUse: { input } })),
    })
  }
  return blocks
}

function metadata(counts: Usage): JsonObject {
  const { prompt_tokens, completion_tokens, cache_read_tokens, cache_write_tokens } = counts
  const usage = {
    inputTokens: uncachedInput(counts),
    outputTokens: completion_tokens,
    totalTokens: prompt_tokens + completion_tokens,
    ...(cache_read_tokens !== null && { cacheReadInputTokens: cache_read_tokens }),
    ...(cache_write_tokens !== null && { cacheWriteInputTokens: cache_write_tokens }),
  }
  return { usage, metrics: { latencyMs: 0 } }
}

function exceptionFor(status: number): string {
  const exact = [...STATUSES].find(([, known]) => known === status)?.[0]
  return exact ?? (status === 529 ? exceptionFor(503) : exceptionFor(status >= 500 ? 500 : 400))
}

const httpError: Encoder['httpError'] = (status, message) => ({
  headers: { 'x-amzn-errortype': exceptionFor(status) },
  body: { message },
})

const IN_STREAM = /^(Validation|Throttling|InternalServer|ServiceUnavailable)/

const streamError: Encoder['streamError'] = (status, message) => {
  const type = exceptionFor(status)
  if (IN_STREAM.test(type)) return namedEvent(type.charAt(0).toLowerCase() + type.slice(1), { message })
  return namedEvent('modelStreamErrorException', { message, originalStatusCode: status })
}

export const encoder: Encoder = {
  idPrefixes: { reply: '', call: 'tooluse_' },
  framing: () => awsEventStream,
  events: (reply, split) => [
    namedEvent('messageStart', { role: 'assistant' }),
    ...blocksOf(reply, split).flatMap(({ start, deltas }, contentBlockIndex) => [
      ...(start ? [namedEvent('contentBlockStart', { contentBlockIndex, start })] : []),
      ...deltas.map((delta) => namedEvent('contentBlockDelta', { contentBlockIndex, delta })),
      namedEvent('contentBlockStop', { contentBlockIndex }),
    ]),
    namedEvent('messageStop', { stopReason: reply.stop }),
    namedEvent('metadata', metadata(reply.usage)),
  ],
  document: (reply) => ({
    output: { message: { role: 'assistant', content: blocksOf(reply, () => []).map((block) => block.whole) } },
    stopReason: reply.stop,
    ...metadata(reply.usage),
  }),
  httpError,
  streamError,
}
