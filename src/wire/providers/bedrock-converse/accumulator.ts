import { asArray, asObject, asString, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import type { Accumulator } from '../../contract.ts'
import type { RawEvent } from '../../framing/framing.ts'
import { type CompletionResponse, toolArguments } from '../../model/completion.ts'
import { completionFrom } from './reply.ts'

/** All that has arrived for one block index. Text and reasoning have no start event, so deltas decide the kind. */
class Draft {
  readonly start: JsonObject
  text = ''
  input = ''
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
    this.input += asString(asObject(delta.toolUse).input)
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
      toolUse && { toolUse: { ...asObject(toolUse), input: toolArguments(this.input) } },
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
  readonly #drafts: Draft[] = []
  readonly #byIndex = new Map<Json | undefined, Draft>()
  readonly #end: JsonObject = {}

  push(data: JsonObject | undefined, { name }: RawEvent): void {
    if (!data) return
    if (name === 'contentBlockStart') {
      const { start } = this.#open(data)
      this.started ||= Boolean(start.toolUse)
    } else if (name === 'contentBlockDelta') {
      const draft = this.#byIndex.get(data.contentBlockIndex) ?? this.#open(data)
      draft.add(asObject(data.delta))
      this.started ||= Boolean(draft.text || draft.reasoning || draft.redacted.length)
    } else if (name === 'messageStop') {
      this.#end.stopReason = data.stopReason
      this.finished = true
    } else if (name === 'metadata') {
      this.#end.usage = data.usage ?? this.#end.usage
      this.terminated = this.finished
    }
  }

  completion(): CompletionResponse {
    const content = this.#drafts.flatMap((draft) => draft.blocks())
    return completionFrom(content, this.#end)
  }

  #open({ start, contentBlockIndex }: JsonObject): Draft {
    const draft = new Draft(asObject(start))
    this.#drafts.push(draft)
    this.#byIndex.set(contentBlockIndex, draft)
    return draft
  }
}
