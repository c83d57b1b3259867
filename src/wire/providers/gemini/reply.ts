// Reads Gemini's replies. Each chunk of a stream has the shape of a whole reply, with the next parts of the turn.
// Text parts are joined, and a function call comes whole, except from Vertex: see `withPartialArg`.

import {
  asArray,
  asObject,
  asString,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  own,
} from '../../../core/json/values.ts'
import type { Accumulator, Fragment } from '../../contract.ts'
import {
  type CompletionResponse,
  completionResponse,
  type Media,
  type ProviderCall,
  toolArguments,
  type Usage,
} from '../../model/completion.ts'
import { compact, jsonText, omit } from '../../model/messages.ts'
import { withoutRepeatedCalls } from '../../model/restated-calls.ts'
import { kindOfMimeType, mediaOf, usageFrom } from '../../reply/completion-parts.ts'
import { addPart, callOf, firstCandidate, listOf, readParts, unwrapped } from './assistant.ts'

/** Google's gRPC-style clients ask for enums as numbers. Vertex and the Gemini API agree on these and no more. */
const FINISH_REASONS = ['', 'STOP', 'MAX_TOKENS', 'SAFETY', 'RECITATION', 'OTHER']

/** The finish reason of a reply that is paused. */
export const CONTINUATION = 'CONTINUATION'

/** What a candidate says about its sources. It is kept in the native message, and is no part of a request. */
const SOURCES = ['groundingMetadata', 'citationMetadata', 'urlContextMetadata']

function finishReasonOf(reason: Json | undefined): string {
  if (typeof reason === 'number') return FINISH_REASONS[reason] ?? String(reason)
  return reason === 'FINISH_REASON_UNSPECIFIED' ? '' : asString(reason)
}

function readUsage(usage: JsonObject): Partial<Usage> | null {
  const { promptTokenCount: input, cachedContentTokenCount: read, thoughtsTokenCount: reasoning } = usage
  // Protobuf leaves out a count of 0, as that of a reply which is all thoughts.
  const output = usage.candidatesTokenCount ?? (reasoning && 0)
  return usageFrom({ input, output, read, reasoning }, { input: [usage.toolUsePromptTokenCount], output: [reasoning] })
}

/** Searches are parts of the turn only if the request asks for that. Otherwise the sources tell of them. */
function providerCallsIn(parts: JsonObject[], sources: JsonObject): ProviderCall[] {
  const calls = parts.flatMap(({ executableCode, toolCall }, i): ProviderCall[] => {
    if (isObject(toolCall)) {
      const name = asString(toolCall.toolName) || asString(toolCall.toolType).toLowerCase()
      return [{ name, args: toolArguments(toolCall.args), ok: true }]
    }
    if (!isObject(executableCode)) return []
    const result = parts.slice(i + 1).find((part) => part.codeExecutionResult)?.codeExecutionResult
    const ok = [undefined, 'OUTCOME_OK', 1].some((good) => good === asObject(result).outcome)
    return [{ name: 'code_execution', args: omit(executableCode, ['id']), ok }]
  })
  return parts.some((part) => part.toolCall) ? calls : [...callsBehind(sources), ...calls]
}

function callsBehind({ groundingMetadata, urlContextMetadata }: JsonObject): ProviderCall[] {
  const grounding = asObject(groundingMetadata)
  const search = (name: string, chunkKind: string, ...lists: (Json | undefined)[]) => {
    const queries = [...new Set(lists.flatMap(asArray))]
    const found = listOf(grounding.groundingChunks).some((chunk) => chunk[chunkKind])
    return queries.length > 0 || found ? [{ name, args: compact({ queries }), ok: true }] : []
  }
  const pages = listOf(asObject(urlContextMetadata).urlMetadata).map(({ retrievedUrl: url, urlRetrievalStatus }) => ({
    name: 'url_context',
    args: compact({ url }),
    ok: urlRetrievalStatus === 'URL_RETRIEVAL_STATUS_SUCCESS' || urlRetrievalStatus === 1,
  }))
  return [
    // Pages that were fetched are `web` chunks too.
    ...search('google_search', pages.length > 0 ? '' : 'web', grounding.webSearchQueries, grounding.imageSearchQueries),
    ...search('google_maps', 'maps'),
    ...search('retrieval', 'retrievedContext', grounding.retrievalQueries),
    ...pages,
  ]
}

/** Speech is streamed in many parts, which make one piece of audio. Images among the thoughts are drafts. */
function mediaIn(parts: JsonObject[]): Media[] {
  const blobs = parts.filter((part) => !part.thought).flatMap((part) => listOf(part.inlineData ?? part.fileData))
  const contentOf = ({ data, fileUri }: JsonObject) => asString(data ?? fileUri)
  const isAudio = ({ mimeType }: JsonObject) => kindOfMimeType(mimeType) === 'audio'
  const audio = blobs.filter(isAudio)
  return [
    ...blobs.filter((blob) => !isAudio(blob)).map((blob) => mediaOf(kindOfMimeType(blob.mimeType), contentOf(blob))),
    ...(audio.length > 0 ? [mediaOf('audio', audio.map(contentOf).join(''))] : []),
  ]
}

/** Reads a stream, or a whole reply as a stream of one chunk. No event marks the end. */
export class GeminiAccumulator implements Accumulator {
  started = false
  readonly #parts: JsonObject[] = []
  readonly #sources: JsonObject = {}
  /** The part whose call is still receiving arguments. */
  #openCall: JsonObject | undefined
  #usage: Partial<Usage> | null = null
  #finishReason = ''
  #refusal = ''
  #model = ''
  #id = ''
  #token = ''

  get finished(): boolean {
    return this.#finishReason !== ''
  }

  push(event: JsonObject): void {
    const data = unwrapped(event)
    const candidate = firstCandidate(data)
    for (const part of listOf(asObject(candidate.content).parts)) this.#pushPart(part)
    for (const name of SOURCES) if (candidate[name]) this.#pushSources(name, asObject(candidate[name]))
    this.#finishReason = finishReasonOf(candidate.finishReason) || this.#finishReason
    // Vertex puts a `usageMetadata` with no counts in every chunk.
    this.#usage = readUsage(asObject(data.usageMetadata)) ?? this.#usage
    this.#model = asString(data.modelVersion) || this.#model
    this.#id = asString(data.responseId) || this.#id
    this.#token = asString(candidate.continuationToken) || this.#token
    this.#pushFeedback(asObject(data.promptFeedback))
  }

  completion(): CompletionResponse {
    const parts = withoutRepeatedCalls(this.#parts, callOf)
    const message = { role: 'model', parts, ...this.#sources }
    return completionResponse({
      ...readParts(parts),
      provider_calls: providerCallsIn(parts, this.#sources),
      media: mediaIn(parts),
      usage: this.#usage,
      model: this.#model,
      finish_reason: this.#finishReason,
      refusal: this.#refusal,
      id: this.#id,
      ...(this.#finishReason === CONTINUATION && { continuation_token: this.#token }),
      native: this.#parts.length > 0 ? { wire: 'gemini', message } : null,
    })
  }

  #pushPart(part: JsonObject): void {
    this.started ||= Boolean(part.text || part.functionCall || part.executableCode || part.toolCall)
    if (isObject(part.functionCall)) this.#pushCall(part, part.functionCall)
    else addPart(this.#parts, part)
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
    this.#finishReason = jsonText(blockReason)
    this.#refusal = asString(blockReasonMessage) || `The prompt was blocked (${blockReason}).`
  }
}

// With `streamFunctionCallArguments`, Vertex sends a call's arguments as values at JSON paths, and strings in pieces.

const STEP = /\[(\d+)\]|\[(['"])((?:\\.|(?!\2)[^\\])*)\2\]|\.([^.[]+)/g

/** Reads `$.a[0]['b c']`. */
function stepsOf(path: string): JsonPath {
  return [...path.matchAll(STEP)].map(([, index, , quoted, name]) =>
    index ? Number(index) : (name ?? asString(quoted).replace(/\\(.)/g, '$1')),
  )
}

function replaced(value: Json | undefined, [step, ...rest]: JsonPath, leaf: (old: Json | undefined) => Json): Json {
  if (step === undefined) return leaf(value)
  if (typeof step === 'string') {
    const object = isObject(value) ? value : {}
    return { ...object, [step]: replaced(own(object, step), rest, leaf) }
  }
  const list = Array.isArray(value) ? value : []
  const index = Math.min(step, list.length)
  list[index] = replaced(list[index], rest, leaf)
  return list
}

/**
 * The arguments once one more piece has arrived. `{ jsonPath: '$.city', stringValue: 'ris' }` turns
 * `{ city: 'Pa' }` into `{ city: 'Paris' }`.
 */
function withPartialArg(args: Json | undefined, piece: JsonObject): Json {
  const [, path = '', empty] = /^(.*?)(\[\]|\{\})?$/s.exec(asString(piece.jsonPath)) ?? []
  return replaced(args ?? {}, stepsOf(path), (old) => {
    if (typeof piece.stringValue === 'string') return asString(old) + piece.stringValue
    if ('nullValue' in piece) return null
    return piece.numberValue ?? piece.boolValue ?? old ?? (empty === '[]' ? [] : {})
  })
}

export function readReply(body: JsonObject): CompletionResponse | undefined {
  const { candidates, promptFeedback, usageMetadata } = unwrapped(body)
  if (!Array.isArray(candidates) && !promptFeedback && !usageMetadata) return undefined
  const accumulator = new GeminiAccumulator()
  accumulator.push(body)
  return accumulator.completion()
}

const REFUSALS = /SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII|MODEL_ARMOR|ESCALATION|PUP_LIMITED/

export function stopReason({ finish_reason, tool_calls, refusal }: CompletionResponse): string | null {
  if (finish_reason === 'STOP') return tool_calls.length > 0 ? 'tool_use' : 'end_turn'
  if (finish_reason === 'MAX_TOKENS') return 'max_tokens'
  return refusal || REFUSALS.test(finish_reason ?? '') ? 'refusal' : finish_reason
}

function fragmentsOfPart(part: JsonObject, channel: string, path: JsonPath, echoes: JsonPath[]): Fragment[] {
  if (typeof part.text === 'string') {
    const text = { channel: `${channel}:${part.thought ? 'thought' : 'text'}`, path: [...path, 'text'] }
    return [echoes.length > 0 ? { ...text, echoes } : text]
  }
  return asArray(asObject(part.functionCall).partialArgs).flatMap((piece, i) => {
    const { stringValue, jsonPath } = asObject(piece)
    if (typeof stringValue !== 'string') return []
    return { channel: `${channel}:${jsonPath}`, path: [...path, 'functionCall', 'partialArgs', i, 'stringValue'] }
  })
}

export function fragments(data: JsonObject): Fragment[] {
  const reply = unwrapped(data)
  const root = reply === data ? ['candidates'] : ['response', 'candidates']
  return asArray(reply.candidates).flatMap((candidate, at) => {
    const { index, content, logprobsResult } = asObject(candidate)
    const echoes = ['topCandidates', 'chosenCandidates']
      .filter((name) => Array.isArray(asObject(logprobsResult)[name]))
      .map((name) => [...root, at, 'logprobsResult', name])
    return asArray(asObject(content).parts).flatMap((part, i) =>
      fragmentsOfPart(asObject(part), jsonText(index ?? 0), [...root, at, 'content', 'parts', i], echoes),
    )
  })
}
