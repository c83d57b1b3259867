// Reads Anthropic's replies. A stream opens numbered content blocks and adds deltas to each:
//
//   message_start, content_block_start 0, content_block_delta 0…, content_block_stop 0, message_delta, message_stop
//
// The accumulator rebuilds the message that an unstreamed reply would hold, so one function reads both.

import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from '../../../core/json/values.ts'
import type { Accumulator, Fragment } from '../../contract.ts'
import {
  type CompletionResponse,
  completionResponse,
  type PartialCompletion,
  type ProviderCall,
  toolArguments,
  type Usage,
} from '../../model/completion.ts'
import { fragmentAt } from '../../model/fragments.ts'
import { compact, omit } from '../../model/messages.ts'
import { joinArguments, withoutRepeatedCalls } from '../../model/restated-calls.ts'
import { mediaOf, providerToolName, saidIn, usageFrom } from '../../reply/completion-parts.ts'
import { callOf, joinBlocks, readAssistant } from './assistant.ts'

interface OpenBlock {
  block: JsonObject
  /** The pieces of a tool's input so far. */
  pieces: string[]
}

export class AnthropicAccumulator implements Accumulator {
  started = false
  terminated = false
  #message: JsonObject = {}
  #usage: JsonObject = {}
  readonly #blocks = new Set<OpenBlock>()
  /** The latest block at each index. A stream may use an index twice. */
  readonly #byIndex = new Map<number, OpenBlock>()

  get finished(): boolean {
    return Boolean(this.#message.stop_reason)
  }

  push(data: JsonObject, eventName: string | null): void {
    const index = asNumber(data.index) ?? 0
    switch (data.type ?? eventName) {
      case 'content_block_delta':
        this.#addDelta(index, asObject(data.delta))
        break
      case 'content_block_start':
        this.#open(index, asObject(data.content_block))
        break
      case 'content_block_stop':
        if (data.incomplete) this.#drop(index)
        break
      case 'message_start':
        this.#update(asObject(data.message), asObject(asObject(data.message).usage))
        for (const [i, block] of asArray(this.#message.content).entries()) this.#open(i, asObject(block))
        break
      case 'message_delta':
        this.#update(asObject(data.delta), asObject(data.usage))
        break
      case 'message_stop':
        this.terminated = true
    }
  }

  completion(): CompletionResponse {
    return completionFrom(this.#messageWith((text) => text))
  }

  /** The whole reply, as it would have come unstreamed. */
  document(): JsonObject {
    return this.#messageWith((text) => asObject(toolArguments(text)))
  }

  /** `readInput` is given each tool's input that came as text. */
  #messageWith(readInput: (text: string) => JsonObject | string): JsonObject {
    const content = [...this.#blocks].map(({ block, pieces }) => {
      const input = joinArguments(pieces)
      return input.trim() ? { ...block, input: readInput(input) } : block
    })
    return { ...this.#message, content, usage: this.#usage }
  }

  #update(members: JsonObject, usage: JsonObject): void {
    this.#message = { ...this.#message, ...compact(members) }
    this.#usage = { ...this.#usage, ...compact(usage) }
  }

  #open(index: number, start: JsonObject): OpenBlock {
    const block = { ...start, ...(Array.isArray(start.citations) && { citations: [...start.citations] }) }
    const open = { block, pieces: [] }
    this.#blocks.add(open)
    this.#byIndex.set(index, open)
    this.started ||= Boolean(start.text || start.thinking || start.name || start.data)
    // Another model takes over from here.
    if (start.type === 'fallback') this.#update({ model: asObject(start.to).model }, {})
    return open
  }

  /** The API withdraws a block that it could not complete. */
  #drop(index: number): void {
    const open = this.#byIndex.get(index)
    if (open) this.#blocks.delete(open)
    this.#byIndex.delete(index)
  }

  #addDelta(index: number, delta: JsonObject): void {
    const open = this.#byIndex.get(index) ?? this.#open(index, { type: 'thinking' in delta ? 'thinking' : 'text' })
    const { block } = open
    if (delta.type === 'text_delta') block.text = asString(block.text) + asString(delta.text)
    else if (delta.type === 'thinking_delta') block.thinking = asString(block.thinking) + asString(delta.thinking)
    else if (delta.type === 'input_json_delta') open.pieces.push(asString(delta.partial_json))
    else if (delta.type === 'citations_delta') {
      block.citations = asArray(block.citations)
      block.citations.push(delta.citation ?? null)
    }
    // A signature, a compaction and whatever is added next carry the final values of their members.
    else open.block = { ...block, ...omit(delta, ['type']) }
    this.started ||= Boolean(delta.text || delta.thinking || delta.partial_json)
  }
}

export function fragments(data: JsonObject): Fragment[] {
  const holder = isObject(data.delta) ? 'delta' : 'content_block'
  const members = asObject(data[holder])
  // Citations cut one text into several blocks, so text has one channel. Each tool's input has its own.
  return [
    ...fragmentAt('text', [holder, 'text'], members.text),
    ...fragmentAt('thinking', [holder, 'thinking'], members.thinking),
    ...fragmentAt(`input.${asNumber(data.index) ?? 0}`, [holder, 'partial_json'], members.partial_json),
  ]
}

export function readReply(body: JsonObject): CompletionResponse | undefined {
  return body.type === 'message' || Array.isArray(body.content) ? completionFrom(body) : undefined
}

function completionFrom(message: JsonObject): CompletionResponse {
  const blocks = withoutRepeatedCalls(asArray(message.content).filter(isObject), callOf)
  return completionResponse({
    ...saidIn(readAssistant(blocks.length > 0 ? blocks : message.content)),
    ...readAllUsage(asObject(message.usage)),
    model: asString(message.model),
    finish_reason: asString(message.stop_reason),
    reasoning: joinBlocks(blocks, 'thinking'),
    refusal: message.stop_reason === 'refusal' ? asString(asObject(message.stop_details).explanation) : null,
    id: asString(message.id),
    provider_calls: providerCallsIn(blocks),
    media: blocks.filter(({ type }) => type === 'container_upload').map(({ file_id }) => mediaOf('file', file_id)),
  })
}

/** A call whose result is still to come, as after a pause, has not failed. */
function providerCallsIn(blocks: JsonObject[]): ProviderCall[] {
  const results = Map.groupBy(blocks, ({ tool_use_id }) => tool_use_id)
  return blocks
    .filter(({ type }) => type === 'server_tool_use' || type === 'mcp_tool_use')
    .map(({ id, name, server_name, input }) => {
      const result = results.get(id)?.[0]
      const { type, return_code } = asObject(result?.content)
      return {
        name: providerToolName({ server_name, name }),
        args: toolArguments(input),
        ok: !result?.is_error && !asString(type).endsWith('_error') && !return_code,
      }
    })
}

/**
 * The top-level counts sum the model's own iterations, and leave out those of a compaction or an advisor.
 * The last of its own shows the size of the context.
 */
function readAllUsage(usage: JsonObject): Pick<PartialCompletion, 'usage' | 'context_usage'> {
  const iterations = asArray(usage.iterations).map(asObject)
  const isUncounted = ({ type }: JsonObject) => type === 'compaction' || type === 'advisor_message'
  const total = { ...usage }
  for (const iteration of iterations.filter(isUncounted)) {
    for (const key of COUNTS)
      if (iteration[key]) total[key] = (asNumber(total[key]) ?? 0) + (asNumber(iteration[key]) ?? 0)
  }
  const last = iterations.findLast((iteration) => !isUncounted(iteration)) ?? usage
  const isOneStep = COUNTS.every((key) => (last[key] ?? 0) === (total[key] ?? 0))
  return { usage: readUsage(total), context_usage: isOneStep ? null : readUsage(last) }
}

const COUNTS = ['input_tokens', 'output_tokens', 'cache_read_input_tokens', 'cache_creation_input_tokens']

function readUsage(usage: JsonObject): Partial<Usage> | null {
  const { input_tokens: input, cache_read_input_tokens: read, cache_creation_input_tokens: written } = usage
  const reasoning = asObject(usage.output_tokens_details).thinking_tokens
  return usageFrom({ input, output: usage.output_tokens, read, written, reasoning }, { input: [read, written] })
}
