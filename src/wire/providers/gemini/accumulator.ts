import {
  asArray,
  asNumber,
  asObject,
  asString,
  isObject,
  type Json,
  type JsonObject,
} from '../../../core/json/values.ts'
import type { Accumulator } from '../../contract.ts'
import { type CompletionResponse, completionResponse, type Usage } from '../../model/completion.ts'
import { withPartialArg } from './partial-args.ts'
import { firstCandidate, isBareText, listOf, readParts, unwrapped } from './parts.ts'

/** Google's gRPC-style clients ask for enums as numbers. Vertex and the Gemini API agree on these and no more. */
const FINISH_REASONS = ['', 'STOP', 'MAX_TOKENS', 'SAFETY', 'RECITATION', 'OTHER']

/** What a candidate says about its sources. It is kept in the native message, and is no part of a request. */
const SOURCES = ['groundingMetadata', 'citationMetadata', 'urlContextMetadata']

function finishReasonOf(reason: Json | undefined): string {
  if (typeof reason === 'number') return FINISH_REASONS[reason] ?? String(reason)
  return reason === 'FINISH_REASON_UNSPECIFIED' ? '' : asString(reason)
}

function readUsage(usage: JsonObject): Partial<Usage> | null {
  const count = (name: string) => asNumber(usage[`${name}TokenCount`])
  // Vertex puts a `usageMetadata` with no counts in every chunk.
  if ((count('prompt') ?? count('candidates') ?? count('thoughts')) === null) return null
  return {
    prompt_tokens: (count('prompt') ?? 0) + (count('toolUsePrompt') ?? 0),
    completion_tokens: (count('candidates') ?? 0) + (count('thoughts') ?? 0),
    cache_read_tokens: count('cachedContent'),
    reasoning_tokens: count('thoughts'),
  }
}

/** A chunk has the shape of a whole reply, so this reads both. The stream has no terminator. */
export class GeminiAccumulator implements Accumulator {
  started = false
  readonly terminated = false
  readonly #parts: JsonObject[] = []
  readonly #sources: JsonObject = {}
  /** The part whose call is still receiving arguments. */
  #openCall: JsonObject | undefined
  #usage: Partial<Usage> | null = null
  #finishReason = ''
  #refusal = ''
  #model = ''
  #id = ''

  get finished(): boolean {
    return this.#finishReason !== ''
  }

  push(event: JsonObject | undefined): void {
    if (!event) return
    const data = unwrapped(event)
    const candidate = firstCandidate(data)
    for (const part of listOf(asObject(candidate.content).parts)) this.#pushPart(part)
    for (const name of SOURCES) if (candidate[name]) this.#pushSources(name, asObject(candidate[name]))
    this.#finishReason = finishReasonOf(candidate.finishReason) || this.#finishReason
    this.#usage = readUsage(asObject(data.usageMetadata)) ?? this.#usage
    this.#model = asString(data.modelVersion) || this.#model
    this.#id = asString(data.responseId) || this.#id
    this.#pushFeedback(asObject(data.promptFeedback))
  }

  completion(): CompletionResponse {
    const message = { role: 'model', parts: this.#parts, ...this.#sources }
    return completionResponse({
      ...readParts(this.#parts),
      usage: this.#usage,
      model: this.#model,
      finish_reason: this.#finishReason,
      refusal: this.#refusal,
      id: this.#id,
      native: this.#parts.length > 0 ? { wire: 'gemini', message } : null,
    })
  }

  #pushPart(part: JsonObject): void {
    this.started ||= Boolean(part.text || part.functionCall || part.executableCode || part.toolCall)
    const last = this.#parts.at(-1)
    if (isObject(part.functionCall)) this.#pushCall(part, part.functionCall)
    else if (!isBareText(part)) this.#parts.push(part)
    else if (last && isBareText(last) && !last.thought === !part.thought) last.text = `${last.text}${part.text}`
    else if (part.text) this.#parts.push({ ...part })
  }

  #pushCall(part: JsonObject, { partialArgs, willContinue, ...call }: JsonObject): void {
    let target = call.name ? undefined : this.#openCall
    if (!target) {
      if (!call.name) return
      target = {}
      this.#parts.push(target)
    }
    const functionCall = { ...asObject(target.functionCall), ...call }
    for (const piece of listOf(partialArgs)) functionCall.args = withPartialArg(functionCall.args, piece)
    Object.assign(target, part, { functionCall })
    this.#openCall = willContinue || partialArgs ? target : undefined
  }

  /** Lists come a few entries at a time. */
  #pushSources(name: string, sources: JsonObject): void {
    const before = asObject(this.#sources[name])
    const merged = Object.entries(sources).map(([key, value]) => [
      key,
      Array.isArray(value) ? [...asArray(before[key]), ...value] : value,
    ])
    if (merged.length > 0) this.#sources[name] = { ...before, ...Object.fromEntries(merged) }
  }

  /** A blocked prompt has no candidate. The reason for the block stands as the finish reason. */
  #pushFeedback({ blockReason, blockReasonMessage }: JsonObject): void {
    if (!blockReason) return
    this.#finishReason = String(blockReason)
    this.#refusal = asString(blockReasonMessage) || `The prompt was blocked (${blockReason}).`
  }
}
