// Reads Converse replies. The event's name comes from the frame's headers, and a stream goes:
//
//   messageStart, contentBlockStart (not for text or reasoning), contentBlockDelta…, messageStop, metadata (the usage)

import {
  asArray,
  asNumber,
  asObject,
  asString,
  isObject,
  type Json,
  type JsonObject,
} from '../../../core/json/values.ts'
import type { Accumulator, Fragment, ReportedError } from '../../contract.ts'
import {
  type CompletionResponse,
  completionResponse,
  type Media,
  type ProviderCall,
  toolArguments,
} from '../../model/completion.ts'
import { hasFailed } from '../../model/messages.ts'
import { joinArguments, withoutRepeatedCalls } from '../../model/restated-calls.ts'
import { MEDIA_KINDS, mediaOf, usageFrom } from '../../reply/completion-parts.ts'
import { readErrorMember } from '../../reply/errors.ts'
import { callOf, readBlocks } from './assistant.ts'

/** All that has arrived for one block index. Text and reasoning have no start event, so deltas decide the kind. */
class OpenBlock {
  readonly start: JsonObject
  text = ''
  readonly input: string[] = []
  reasoning = ''
  signature = ''
  readonly redacted: Buffer[] = []
  readonly image: Buffer[] = []
  readonly citations: Json[] = []
  readonly results: Json[] = []

  constructor(start: JsonObject) {
    this.start = start
  }

  add(delta: JsonObject): void {
    const { text, signature, redactedContent } = asObject(delta.reasoningContent)
    const { bytes } = asObject(asObject(delta.image).source)
    this.text += asString(delta.text)
    if (delta.toolUse) this.input.push(asString(asObject(delta.toolUse).input))
    this.reasoning += asString(text)
    this.signature += asString(signature)
    if (redactedContent) this.redacted.push(Buffer.from(asString(redactedContent), 'base64'))
    if (bytes) this.image.push(Buffer.from(asString(bytes), 'base64'))
    if (delta.citation) this.citations.push(delta.citation)
    this.results.push(...asArray(delta.toolResult))
  }

  /** As the unstreamed reply has them. An empty text block is left out, since Bedrock would refuse it back. */
  blocks(): JsonObject[] {
    const { text, citations, reasoning, signature } = this
    const { toolUse, toolResult, image } = this.start
    const base64 = (pieces: Buffer[]) => Buffer.concat(pieces).toString('base64')
    const reasoningText = signature ? { text: reasoning, signature } : { text: reasoning }
    const blocks: unknown[] = [
      (reasoning || signature) && { reasoningContent: { reasoningText } },
      this.redacted.length > 0 && { reasoningContent: { redactedContent: base64(this.redacted) } },
      citations.length > 0 ? { citationsContent: { content: [{ text }], citations } } : text && { text },
      toolUse && { toolUse: { ...asObject(toolUse), input: toolArguments(joinArguments(this.input)) } },
      toolResult && { toolResult: { ...asObject(toolResult), content: this.results } },
      image && { image: { ...asObject(image), source: { bytes: base64(this.image) } } },
    ]
    return blocks.filter(isObject)
  }
}

export class ConverseAccumulator implements Accumulator {
  started = false
  finished = false
  terminated = false
  readonly #blocks: OpenBlock[] = []
  readonly #byIndex = new Map<Json | undefined, OpenBlock>()
  readonly #end: JsonObject = {}

  push(data: JsonObject, name: string | null): void {
    if (name === 'contentBlockStart') {
      const { start } = this.#open(data)
      this.started ||= Boolean(start.toolUse)
    } else if (name === 'contentBlockDelta') {
      const block = this.#byIndex.get(data.contentBlockIndex) ?? this.#open(data)
      block.add(asObject(data.delta))
      this.started ||= Boolean(block.text || block.reasoning || block.redacted.length)
    } else if (name === 'messageStop') {
      this.#end.stopReason = data.stopReason
      this.finished = true
    } else if (name === 'metadata') {
      this.#end.usage = data.usage ?? this.#end.usage
      this.terminated = this.finished
    }
  }

  completion(): CompletionResponse {
    const content = this.#blocks.flatMap((block) => block.blocks())
    return completionFrom(content, this.#end)
  }

  #open({ start, contentBlockIndex }: JsonObject): OpenBlock {
    const block = new OpenBlock(asObject(start))
    this.#blocks.push(block)
    this.#byIndex.set(contentBlockIndex, block)
    return block
  }
}

/** A Converse reply names neither itself nor its model. */
function completionFrom(blocks: JsonObject[], { usage, stopReason }: JsonObject): CompletionResponse {
  const content = withoutRepeatedCalls(blocks, callOf)
  const { inputTokens, outputTokens, cacheReadInputTokens: read, cacheWriteInputTokens: written } = asObject(usage)
  return completionResponse({
    ...readBlocks(content),
    provider_calls: providerCallsIn(content),
    media: content.flatMap(mediaIn),
    usage: usageFrom({ input: inputTokens, output: outputTokens, read, written }, { input: [read, written] }),
    finish_reason: asString(stopReason),
    native: content.length > 0 ? { wire: 'bedrock-converse', message: { role: 'assistant', content } } : null,
  })
}

function providerCallsIn(content: JsonObject[]): ProviderCall[] {
  const results = content.map(({ toolResult }) => asObject(toolResult))
  return content
    .map(({ toolUse }) => asObject(toolUse))
    .filter(({ type }) => type === 'server_tool_use')
    .map(({ toolUseId, name, input }) => ({
      name: asString(name),
      args: toolArguments(input),
      ok: !results.some((result) => result.toolUseId === toolUseId && hasFailed(result)),
    }))
}

function mediaIn(block: JsonObject): Media[] {
  return [...MEDIA_KINDS].flatMap(([key, kind]) => (block[key] ? mediaOf(kind, asObject(block[key]).source) : []))
}

export function readReply(body: JsonObject): CompletionResponse | undefined {
  const { message } = asObject(body.output)
  if (!isObject(message) && !body.stopReason) return undefined
  return completionFrom(asArray(asObject(message).content).filter(isObject), body)
}

export function fragments(data: JsonObject): Fragment[] {
  const { text, toolUse, reasoningContent } = asObject(data.delta)
  const input = `input:${asNumber(data.contentBlockIndex)}`
  // One answer may run over several blocks, as it does around citations.
  if (typeof text === 'string') return [{ channel: 'text', path: ['delta', 'text'] }]
  if (typeof asObject(toolUse).input === 'string') return [{ channel: input, path: ['delta', 'toolUse', 'input'] }]
  if (typeof asObject(reasoningContent).text !== 'string') return []
  return [{ channel: 'reasoning', path: ['delta', 'reasoningContent', 'text'] }]
}

/** The exceptions of the Bedrock Runtime API and their HTTP statuses. */
export const STATUSES = new Map([
  ['ValidationException', 400],
  ['ServiceQuotaExceededException', 400],
  ['UnrecognizedClientException', 401],
  ['AccessDeniedException', 403],
  ['ResourceNotFoundException', 404],
  ['ModelTimeoutException', 408],
  ['ModelErrorException', 424],
  ['ThrottlingException', 429],
  ['ModelNotReadyException', 429],
  ['InternalServerException', 500],
  ['ServiceUnavailableException', 503],
  // Its own status is 424, but the API's documentation says to retry.
  ['ModelStreamErrorException', 500],
])

/** In a stream the event's name is the exception. Over HTTP a header holds it, and the body has only a message. */
export function readError(data: JsonObject, eventName: string | null): ReportedError | undefined {
  const type = eventName?.endsWith('Exception') ? eventName : asString(data.__type).replace(/.*#/, '')
  const message = asString(data.message) || asString(data.Message)
  if (!type && (!message || data.output)) return readErrorMember(data, eventName)
  const code = type.charAt(0).toUpperCase() + type.slice(1)
  return {
    message: message || asString(data.originalMessage) || code,
    code: code || null,
    status: asNumber(data.originalStatusCode) ?? STATUSES.get(code) ?? null,
  }
}
