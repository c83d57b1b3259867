// Reads Chat Completions replies in all their dialects. Each chunk goes through index-repair.ts and then into the
// `ChatCompletionAccumulator`. This file adds what stands outside the message: id, model, usage and errors.

import {
  asArray,
  asNumber,
  asObject,
  asString,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
} from '../../../core/json/values.ts'
import type { Accumulator, Fragment, ReportedError } from '../../contract.ts'
import {
  type CompletionResponse,
  completionResponse,
  type Media,
  type ProviderCall,
  toolArguments,
  type Usage,
} from '../../model/completion.ts'
import { fragmentAt, tokenFragments } from '../../model/fragments.ts'
import { compact } from '../../model/messages.ts'
import { withoutRepeatedCalls } from '../../model/restated-calls.ts'
import { mediaOf, saidIn, usageFrom } from '../../reply/completion-parts.ts'
import { failedWith, readErrorMember } from '../../reply/errors.ts'
import { ChatCompletionAccumulator, REASONING_TEXTS, thinkingIn } from './accumulator.ts'
import { callOf, readAssistant } from './assistant.ts'
import { IndexRepair } from './index-repair.ts'

export class ChatAccumulator implements Accumulator {
  started = false
  readonly #repair = new IndexRepair()
  readonly #accumulator = new ChatCompletionAccumulator()
  /** What the chunks say outside their choices. */
  readonly #envelope: JsonObject = {}
  /** Some servers put the message so far, or all of it, where the delta should be. */
  #snapshot: JsonObject | undefined

  get finished(): boolean {
    return this.#accumulator.finishReason() !== null
  }

  push(chunk: JsonObject): void {
    this.#accumulator.push(this.#repair.repair(chunk))
    this.started ||= hasContent(chunk)
    const envelope = this.#envelope
    if (chunk.id) envelope.id ??= chunk.id
    if (chunk.model) envelope.model = chunk.model
    if (chunk.citations) envelope.citations = chunk.citations
    if (chunk.search_results) envelope.search_results = chunk.search_results
    if (chunk.x_groq && asObject(chunk.x_groq).usage) envelope.x_groq = chunk.x_groq
    const choice = firstChoice(chunk)
    if (isObject(choice?.message)) this.#snapshot = choice.message
    // Moonshot reports usage inside the choice.
    if (choice?.usage) envelope.usage = choice.usage
  }

  completion(): CompletionResponse {
    const message = (!this.started && this.#snapshot) || this.#message()
    const usage = this.#accumulator.usage() ?? this.#envelope.usage
    return completionFrom({ ...this.#envelope, usage }, { message, finish_reason: this.#accumulator.finishReason() })
  }

  #message(): JsonObject {
    const message = this.#accumulator.toMessage()
    const joined = this.#repair.arguments()
    for (const [i, call] of (message.tool_calls ?? []).entries()) {
      if (call.function) call.function.arguments = joined[i] ?? ''
    }
    return message
  }
}

function hasContent(chunk: JsonObject): boolean {
  const opensCall = ({ tool_calls, function_call }: JsonObject) =>
    asObject(function_call).name ||
    asArray(tool_calls).some((call) => asObject(call).id || asObject(asObject(call).function).name)
  return (
    fragments(chunk).length > 0 || asArray(chunk.choices).some((choice) => opensCall(asObject(asObject(choice).delta)))
  )
}

function firstChoice({ choices }: JsonObject): JsonObject | undefined {
  for (const choice of asArray(choices)) if (isObject(choice) && !choice.index) return choice
  return undefined
}

export function readReply(body: JsonObject): CompletionResponse | undefined {
  const choice = firstChoice(body) ?? {}
  return Array.isArray(body.choices) && (choice.message || !choice.delta) ? completionFrom(body, choice) : undefined
}

export function readError(data: JsonObject, eventName: string | null): ReportedError | undefined {
  // OpenRouter reports an upstream failure inside the choice, and Groq under its own member.
  const holder = data.x_groq && asObject(data.x_groq).error ? asObject(data.x_groq) : firstChoice(data)
  const reported =
    readErrorMember(data, eventName) ?? (holder?.error ? readErrorMember({ error: holder.error }, null) : undefined)
  // Mistral says no more than this.
  return reported ?? (holder?.finish_reason === 'error' ? failedWith('error') : undefined)
}

function completionFrom(envelope: JsonObject, choice: JsonObject): CompletionResponse {
  const sources = compact({ citations: envelope.citations, search_results: envelope.search_results })
  const message: JsonObject = { ...asObject(choice.message), ...sources }
  message.tool_calls = withoutRepeatedCalls(asArray(message.tool_calls).filter(isObject), callOf)
  const turn = readAssistant(message)
  return completionResponse({
    ...saidIn(turn),
    usage: readUsage(asObject(envelope.usage)) ?? readUsage(asObject(asObject(envelope.x_groq).usage)),
    model: asString(envelope.model),
    finish_reason: asString(choice.finish_reason),
    reasoning: reasoningIn(asObject(turn.native?.message)),
    refusal: asString(message.refusal),
    id: asString(envelope.id),
    answer: turn.content ? undefined : asString(asObject(message.audio).transcript),
    provider_calls: providerCallsIn(message),
    media: mediaIn(message),
  })
}

/** Groq lists the tools that it ran. Elsewhere a search shows only by its sources, and its query is not told. */
function providerCallsIn({ executed_tools, citations, search_results, annotations }: JsonObject): ProviderCall[] {
  const executed = asArray(executed_tools)
    .map(asObject)
    .map((tool) => ({ name: asString(tool.name ?? tool.type), args: toolArguments(tool.arguments), ok: true }))
  const searched = citations || search_results || asArray(annotations).some((it) => asObject(it).url_citation)
  return executed.length === 0 && searched ? [{ name: 'web_search', args: {}, ok: true }] : executed
}

function mediaIn({ images, content, content_parts, audio }: JsonObject): Media[] {
  const urls = [images, content, content_parts].flatMap(asArray).flatMap((part) => asObject(part).image_url ?? [])
  const { data, id } = asObject(audio)
  return [
    ...urls.map((url) => mediaOf('image', asObject(url).url ?? url)),
    ...(data || id ? [mediaOf('audio', data || id)] : []),
  ]
}

/** Providers that send the reasoning in two members send the same text twice, so only the first counts. */
function reasoningIn(message: JsonObject): string {
  const blocks = asArray(message.reasoning_details ?? message.thinking_blocks).map(asObject)
  return (
    asString(message.reasoning_content ?? message.reasoning ?? message.reasoning_text) ||
    blocks.flatMap((block) => REASONING_TEXTS.map((key) => asString(block[key]))).join('') ||
    asArray(message.content).map(thinkingIn).join('')
  )
}

function readUsage(usage: JsonObject): Partial<Usage> | null {
  const [input, output] = [asNumber(usage.prompt_tokens), asNumber(usage.completion_tokens)]
  const details = asObject(usage.prompt_tokens_details)
  const read = asNumber(
    details.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cache_read_input_tokens ?? usage.cached_tokens,
  )
  const written = asNumber(details.cache_write_tokens ?? usage.cache_creation_input_tokens)
  const reasoning = asNumber(asObject(usage.completion_tokens_details).reasoning_tokens ?? usage.reasoning_tokens)
  // The total may exceed input plus output. The rest is then reasoning (xAI, Gemini), or the cache (some gateways).
  const uncounted = input === null ? 0 : Math.max(0, (asNumber(usage.total_tokens) ?? 0) - input - (output ?? 0))
  const isCache = uncounted !== reasoning && uncounted === (read ?? 0) + (written ?? 0)
  const isReasoning = !isCache && uncounted === (reasoning ?? uncounted)
  const counts = { input, output, read, written, reasoning }
  return usageFrom(counts, { input: isCache ? [uncounted] : [], output: isReasoning ? [uncounted] : [] })
}

export function fragments(chunk: JsonObject): Fragment[] {
  const found: Fragment[] = []
  asArray(chunk.choices).forEach((item, position) => {
    const { index, delta, text, logprobs } = asObject(item)
    const choice = asNumber(index) ?? 0
    for (const [key, value] of Object.entries(asObject(delta))) {
      if (value || value === 0)
        found.push(...inDelta(key, `${choice}.${key}`, ['choices', position, 'delta', key], value))
    }
    // Together repeats each delta as `text`.
    if (text) found.push(...fragmentAt(`${choice}.text`, ['choices', position, 'text'], text))
    if (!logprobs) return
    for (const [key, list] of Object.entries(asObject(logprobs))) {
      const [channel, path] = [`${choice}.logprobs.${key}`, ['choices', position, 'logprobs', key]]
      const bare = (token: Json, i: number) => fragmentAt(channel, [...path, i], token)
      for (const fragment of key === 'tokens' ? asArray(list).flatMap(bare) : tokenFragments(channel, path, list)) {
        found.push(fragment)
      }
    }
  })
  return found
}

function inDelta(key: string, channel: string, path: JsonPath, value: Json): Fragment[] {
  switch (key) {
    case 'content':
      return inContent(channel, path, value)
    case 'refusal':
    case 'reasoning':
    case 'reasoning_content':
    case 'reasoning_text':
      return fragmentAt(channel, path, value)
    case 'function_call':
      return fragmentAt(channel, [...path, 'arguments'], asObject(value).arguments)
    case 'audio':
      return fragmentAt(channel, [...path, 'transcript'], asObject(value).transcript)
    case 'tool_calls':
      return asArray(value).flatMap((call, i) => inCall(channel, [...path, i], asObject(call)))
    case 'reasoning_details':
    case 'thinking_blocks':
      return asArray(value).flatMap((block, i) =>
        REASONING_TEXTS.flatMap((text) => fragmentAt(`${channel}.${text}`, [...path, i, text], asObject(block)[text])),
      )
    default:
      return []
  }
}

function inContent(channel: string, path: JsonPath, content: Json | undefined): Fragment[] {
  if (typeof content === 'number') return [{ channel, path }]
  if (!Array.isArray(content)) return fragmentAt(channel, path, content)
  return content.flatMap((part, i) => [
    ...fragmentAt(channel, [...path, i, 'text'], asObject(part).text),
    ...inContent(`${channel}.thinking`, [...path, i, 'thinking'], asObject(part).thinking),
  ])
}

function inCall(channel: string, path: JsonPath, call: JsonObject): Fragment[] {
  const own = `${channel}.${asNumber(call.index) ?? 0}`
  return [
    ...fragmentAt(own, [...path, 'function', 'arguments'], asObject(call.function).arguments),
    ...fragmentAt(own, [...path, 'custom', 'input'], asObject(call.custom).input),
  ]
}
