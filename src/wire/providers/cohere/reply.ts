// Reads Cohere's replies. Each event of a stream holds a piece of the message, under `delta.message`:
//
//   message-start, tool-plan-delta…, tool-call-start 0, tool-call-delta 0…, tool-call-end 0, message-end
//
// Content and calls are numbered apart. The accumulator rebuilds an unstreamed reply, so one function reads both.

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
import { type CompletionResponse, completionResponse, type Usage } from '../../model/completion.ts'
import { fragmentAt } from '../../model/fragments.ts'
import { compact } from '../../model/messages.ts'
import { joinArguments, withoutRepeatedCalls } from '../../model/restated-calls.ts'
import { saidIn, usageFrom } from '../../reply/completion-parts.ts'
import { describeError, failedWith, readErrorMember } from '../../reply/errors.ts'
import { callOf, readAssistant } from './assistant.ts'

const messageOf = (event: JsonObject) => asObject(asObject(event.delta).message)

interface OpenCall {
  id: Json | undefined
  name: Json | undefined
  /** The pieces of its arguments so far. */
  pieces: string[]
}

export class CohereAccumulator implements Accumulator {
  started = false
  #id = ''
  #plan = ''
  readonly #content: JsonObject[] = []
  readonly #calls: OpenCall[] = []
  readonly #citations: Json[] = []
  /** The latest call at each index. */
  readonly #byIndex = new Map<number, OpenCall>()
  /** The last event's `delta`, with the finish reason and the usage. */
  #end: JsonObject | undefined

  get finished(): boolean {
    return this.#end !== undefined
  }

  get terminated(): boolean {
    return this.finished
  }

  push(data: JsonObject, eventName: string | null): void {
    const type = data.type ?? eventName
    const { content, tool_plan: plan, tool_calls: call, citations: citation } = messageOf(data)
    if (type === 'message-start') this.#id = asString(data.id)
    else if (type === 'message-end') this.#end = asObject(data.delta)
    if (isObject(content)) this.#addContent(content, type === 'content-start')
    if (isObject(call)) this.#addCall(asNumber(data.index) ?? 0, call, type === 'tool-call-start')
    if (isObject(citation)) this.#citations.push(citation)
    this.#plan += asString(plan)
    this.started ||= this.#plan !== ''
  }

  completion(): CompletionResponse {
    return completionFrom(this.document())
  }

  /** The whole reply, as it would have come unstreamed. */
  document(): JsonObject {
    const message = compact({
      role: 'assistant',
      content: this.#content.map((part) => ({ ...part })),
      tool_plan: this.#plan,
      tool_calls: this.#calls.map(({ id, name, pieces }) => ({
        id,
        type: 'function',
        function: { name, arguments: joinArguments(pieces) },
      })),
      citations: [...this.#citations],
    })
    return { id: this.#id, message, ...this.#end }
  }

  /** Parts come one after another, so their indexes are not needed. */
  #addContent(piece: JsonObject, opens: boolean): void {
    const type = piece.type === 'thinking' || typeof piece.thinking === 'string' ? 'thinking' : 'text'
    let part = this.#content.at(-1)
    if (opens || part?.type !== type) {
      part = { type }
      this.#content.push(part)
    }
    part[type] = asString(part[type]) + asString(piece[type])
    this.started ||= part[type] !== ''
  }

  #addCall(index: number, piece: JsonObject, opens: boolean): void {
    const sent = asObject(piece.function)
    if (opens) {
      const call = { id: piece.id, name: sent.name, pieces: [] }
      this.#byIndex.set(index, call)
      this.#calls.push(call)
      this.started = true
    }
    this.#byIndex.get(index)?.pieces.push(asString(sent.arguments))
  }
}

export function fragments(data: JsonObject): Fragment[] {
  const at = ['delta', 'message']
  const message = messageOf(data)
  const content = asObject(message.content)
  const sent = asObject(asObject(message.tool_calls).function)
  const logprobs = asObject(data.logprobs)
  const tokens = fragmentAt('logprobs', ['logprobs', 'text'], logprobs.text)
  return [
    ...fragmentAt('text', [...at, 'content', 'text'], content.text),
    ...fragmentAt('thinking', [...at, 'content', 'thinking'], content.thinking),
    ...fragmentAt('text', [...at, 'tool_plan'], message.tool_plan),
    ...fragmentAt(`input.${asNumber(data.index) ?? 0}`, [...at, 'tool_calls', 'function', 'arguments'], sent.arguments),
    ...tokens.map((token) => ({ ...token, echoes: logprobs.token_ids ? [['logprobs', 'token_ids']] : [] })),
  ]
}

export function readReply(body: JsonObject): CompletionResponse | undefined {
  return isObject(body.message) && body.finish_reason ? completionFrom(body) : undefined
}

/** A generation that fails ends as any other does, with a finish reason that says so. */
export function readError(data: JsonObject, eventName: string | null): ReportedError | undefined {
  const { finish_reason: reason, error } = isObject(data.delta) ? data.delta : data
  if (reason !== 'ERROR' && reason !== 'TIMEOUT') return readErrorMember(data, eventName)
  const message = error || failedWith(reason).message
  return describeError({ message, status: reason === 'TIMEOUT' ? 504 : data.status })
}

function completionFrom(reply: JsonObject): CompletionResponse {
  const message = asObject(reply.message)
  const calls = withoutRepeatedCalls(asArray(message.tool_calls), callOf)
  const thinking = asArray(message.content).map((part) => asString(asObject(part).thinking))
  return completionResponse({
    ...saidIn(readAssistant({ ...message, tool_calls: calls })),
    usage: readUsage(asObject(reply.usage)),
    billed_usage: readBilledUsage(asObject(reply.usage)),
    finish_reason: asString(reply.finish_reason),
    reasoning: thinking.join(''),
    id: asString(reply.id),
  })
}

/** `tokens` is what the model read and wrote. `billed_units` leaves out Cohere's own preamble and markup. */
function readUsage(usage: JsonObject): Partial<Usage> | null {
  const {
    input_tokens: input,
    output_tokens: output,
    reasoning_tokens: reasoning,
  } = asObject(usage.tokens ?? usage.billed_units)
  return usageFrom({ input, output, reasoning, read: usage.cached_tokens })
}

function readBilledUsage({ tokens, billed_units }: JsonObject): Partial<Usage> | null {
  const [used, billed] = [readUsage({ tokens }), readUsage({ billed_units })]
  const isSame = used?.prompt_tokens === billed?.prompt_tokens && used?.completion_tokens === billed?.completion_tokens
  return used && !isSame ? billed : null
}
