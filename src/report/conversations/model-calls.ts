import type { Exchange } from '../../cassette/log.ts'
import { isObject } from '../../core/json/values.ts'
import type { Wire } from '../../wire/contract.ts'
import type { CompletionResponse } from '../../wire/model/completion.ts'
import type { Message, ModelRequest } from '../../wire/model/request.ts'
import { wireOf } from '../../wire/registry.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { outcomeOf } from '../../wire/reply/read-reply.ts'
import { RequestReader } from './request-reader.ts'

/** An exchange on a known wire, in no vendor's terms. */
export interface ModelCall {
  exchange: Exchange
  /** The exchange's place in the recording. */
  index: number
  wire: Wire
  request: ModelRequest
  outcome: CompletionResponse | ProviderError
  /** The outcome, if it counts as a turn: not a failure, and not empty. */
  reply: CompletionResponse | undefined
  /** The request's messages from its echo of the reply that it carries on from. All of them if it opens a conversation. */
  added: Message[]
}

export function isEmptyReply(completion: CompletionResponse): boolean {
  return completion.text === null && completion.tool_calls.length === 0
}

export function modelCallsOf(exchanges: readonly Exchange[]): ModelCall[] {
  const reader = new RequestReader()
  return exchanges.flatMap((exchange, index) => {
    const wire = wireOf(exchange.request)
    const { url, json } = exchange.request
    if (!wire || !isObject(json) || isRedirect(exchange.response.status)) return []
    const request = reader.read(wire, new URL(url), json)
    const outcome = outcomeOf(wire, exchange.response)
    const reply = outcome instanceof ProviderError || isEmptyReply(outcome) ? undefined : outcome
    return [{ exchange, index, wire, request, outcome, reply, added: request.messages }]
  })
}

const isRedirect = (status: number) => status >= 300 && status < 400
