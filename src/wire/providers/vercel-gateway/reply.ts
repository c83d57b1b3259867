// Reads the gateway's replies. A stream opens texts by id and adds deltas to each. Any other part comes whole:
//
//   stream-start, response-metadata, text-start 0, text-delta 0…, text-end 0, tool-call, finish
//
// A call's input may come in deltas first, but those are only for display: the SDK runs the `tool-call` that follows.
// The accumulator rebuilds the content that an unstreamed reply would hold, so one function reads both.

import {
  asArray,
  asNumber,
  asObject,
  asString,
  isObject,
  type Json,
  type JsonObject,
  jsonEqual,
} from '../../../core/json/values.ts'
import type { Accumulator, Disagreement, Fragment, ReportedError, Wire } from '../../contract.ts'
import {
  type CompletionResponse,
  completionResponse,
  type Media,
  type ProviderCall,
  toolArguments,
  type Usage,
} from '../../model/completion.ts'
import { fragmentAt } from '../../model/fragments.ts'
import { compact, omit } from '../../model/messages.ts'
import { withoutRepeatedCalls } from '../../model/restated-calls.ts'
import { kindOfMimeType, mediaOf, saidIn, usageFrom } from '../../reply/completion-parts.ts'
import { failedWith, readErrorMember } from '../../reply/errors.ts'
import { fragments as anthropicFragments } from '../anthropic/reply.ts'
import { fragments as converseFragments } from '../bedrock-converse/reply.ts'
import { fragments as geminiFragments } from '../gemini/reply.ts'
import { fragments as chatFragments } from '../openai-chat/reply.ts'
import { fragments as responsesFragments } from '../openai-responses/reply.ts'
import { asHistory, callOf, joinParts, readAssistant } from './assistant.ts'

const TEXT_EVENT = /^(text|reasoning)-(start|delta|end)$/
const WHOLE_PARTS = ['tool-call', 'tool-result', 'tool-approval-request', 'file', 'reasoning-file', 'custom']

export class GatewayAccumulator implements Accumulator {
  started = false
  #response: JsonObject = {}
  #warnings: Json[] = []
  #finish: JsonObject | undefined
  readonly #content: JsonObject[] = []
  /** The latest text at each type and id. A stream may use an id twice. */
  readonly #texts = new Map<string, JsonObject>()

  get finished(): boolean {
    return this.#finish !== undefined
  }

  get terminated(): boolean {
    return this.finished
  }

  push(data: JsonObject): void {
    const type = asString(data.type)
    const [, kind, step] = TEXT_EVENT.exec(type) ?? []
    if (kind) this.#addText(kind, step === 'start', data)
    else if (type === 'response-metadata') this.#response = { ...this.#response, ...compact(data) }
    else if (type === 'stream-start') this.#warnings = asArray(data.warnings)
    else if (type === 'source') this.#content.push(data)
    else if (type === 'finish') this.#finish = data
    else if (type === 'tool-input-start') this.started = true
    else if (WHOLE_PARTS.includes(type)) {
      this.#content.push(data)
      this.started = true
    }
  }

  completion(): CompletionResponse {
    return completionFrom(this.document())
  }

  /** The whole reply, as it would have come unstreamed. */
  document(): JsonObject {
    const [ending, response] = [omit(this.#finish ?? {}, ['type']), omit(this.#response, ['type'])]
    return { content: this.#content, ...ending, response, warnings: this.#warnings }
  }

  #addText(type: string, opens: boolean, { id, delta, providerMetadata }: JsonObject): void {
    const key = `${type} ${asString(id)}`
    let part = this.#texts.get(key)
    if (opens || !part) {
      part = { type, text: '' }
      this.#texts.set(key, part)
      this.#content.push(part)
    }
    part.text = asString(part.text) + asString(delta)
    // A signature may come with any event of its text. The SDK keeps the last.
    if (providerMetadata) part.providerMetadata = providerMetadata
    this.started ||= part.text !== ''
  }
}

/** Numbers the calls, since their ids differ each time that the same reply is given. */
export function indexRepair(): (data: JsonObject) => JsonObject {
  const indexes = new Map<string, number>()
  return (data) => {
    if (data.type !== 'tool-input-delta') return data
    const id = asString(data.id)
    if (!indexes.has(id)) indexes.set(id, indexes.size)
    return { ...data, index: indexes.get(id) }
  }
}

/** With `includeRawChunks`, each event of the provider behind the gateway comes too, and says the text again. */
function rawFragments(event: JsonObject): Fragment[] {
  const under = (at: string[], found: Fragment[]) =>
    found.map(({ channel, path, echoes = [] }) => ({
      channel: `raw ${channel}`,
      path: [...at, ...path],
      echoes: echoes.map((echo) => [...at, ...echo]),
    }))
  const readers: Wire['fragments'][] = [chatFragments, responsesFragments, anthropicFragments, geminiFragments]
  return [
    ...readers.flatMap((read) => under(['rawValue'], read(event, null))),
    ...under(['rawValue', 'contentBlockDelta'], converseFragments(asObject(event.contentBlockDelta))),
  ]
}

export function fragments({ type, id, index, delta, rawValue }: JsonObject): Fragment[] {
  if (type === 'raw') return rawFragments(asObject(rawValue))
  if (type === 'tool-input-delta') return fragmentAt(`input.${asNumber(index) ?? asString(id)}`, ['delta'], delta)
  // Citations cut one text into several, so text has one channel.
  return fragmentAt(asString(type), ['delta'], delta)
}

export function disagreement(events: JsonObject[]): Disagreement | undefined {
  const inputs = new Map<string, string>()
  for (const [event, { type, id, delta, toolCallId, toolName, input, providerExecuted }] of events.entries()) {
    if (type === 'tool-input-delta') inputs.set(asString(id), (inputs.get(asString(id)) ?? '') + asString(delta))
    if (type !== 'tool-call' || providerExecuted) continue
    // Deltas that are no JSON object are a custom tool's text, or a call that the provider's adapter has repaired.
    const pieces = inputs.has(asString(toolCallId)) && toolArguments(inputs.get(asString(toolCallId)))
    if (!isObject(pieces) || Object.keys(pieces).length === 0 || jsonEqual(pieces, toolArguments(input))) continue
    return { event, problem: `the input of the call of ${asString(toolName)} differs from its deltas` }
  }
  return undefined
}

export function readReply(body: JsonObject): CompletionResponse | undefined {
  return Array.isArray(body.content) && body.finishReason ? completionFrom(body) : undefined
}

/** Version 2 sends the gateway's word alone. Later ones send it as `unified`, beside the provider's `raw` one. */
const finishReasonOf = ({ finishReason }: JsonObject) => asString(asObject(finishReason).unified ?? finishReason)

export function readError(data: JsonObject, eventName: string | null): ReportedError | undefined {
  const reported = readErrorMember(data, eventName)
  if (reported) return { ...reported, status: asNumber(asObject(data.error).statusCode) ?? reported.status }
  return finishReasonOf(data) === 'error' ? failedWith(asString(asObject(data.finishReason).raw) || 'error') : undefined
}

function completionFrom(reply: JsonObject): CompletionResponse {
  const parts = withoutRepeatedCalls(asArray(reply.content).filter(isObject), callOf)
  const { id, modelId } = asObject(reply.response)
  const finalParts = parts.filter((part) => asObject(asObject(part.providerMetadata).openai).phase === 'final_answer')
  return completionResponse({
    ...saidIn(readAssistant(asHistory(parts))),
    usage: readUsage(asObject(reply.usage)),
    model: asString(modelId),
    finish_reason: finishReasonOf(reply),
    reasoning: joinParts(parts, 'reasoning'),
    id: asString(id),
    ...(finalParts.length > 0 && { answer: joinParts(finalParts, 'text') }),
    provider_calls: providerCallsIn(parts),
    media: parts.flatMap((part) => mediaIn(part, parts)),
  })
}

const callWithId = (parts: JsonObject[], { toolCallId }: JsonObject) =>
  parts.find((part) => part.type === 'tool-call' && part.toolCallId === toolCallId)

/** A call that waits for approval has not been run. */
function providerCallsIn(parts: JsonObject[]): ProviderCall[] {
  return parts.flatMap((call) => {
    if (call.type !== 'tool-call' || !call.providerExecuted) return []
    const related = parts.filter(({ toolCallId }) => toolCallId === call.toolCallId)
    if (related.some(({ type }) => type === 'tool-approval-request')) return []
    const ok = !related.some(({ isError }) => isError)
    return [{ name: asString(call.toolName), args: toolArguments(call.input), ok }]
  })
}

function mediaIn(part: JsonObject, parts: JsonObject[]): Media[] {
  if (part.type === 'tool-approval-request') {
    const { toolName = null, input } = callWithId(parts, part) ?? {}
    return [mediaOf('approval', [toolName, toolArguments(input)])]
  }
  if (part.type !== 'file') return []
  const { data, url } = asObject(part.data)
  return [mediaOf(kindOfMimeType(part.mediaType), data ?? url ?? part.data)]
}

/** Version 2 has plain counts. Later ones have an object for the input and one for the output. */
function readUsage(usage: JsonObject): Partial<Usage> | null {
  const [input, output] = [asObject(usage.inputTokens), asObject(usage.outputTokens)]
  return usageFrom({
    input: input.total ?? usage.inputTokens,
    output: output.total ?? usage.outputTokens,
    read: input.cacheRead ?? usage.cachedInputTokens,
    written: input.cacheWrite,
    reasoning: output.reasoning ?? usage.reasoningTokens,
  })
}
