// One reply may take several exchanges, and is still one turn:
//
//   POST /responses → queued      GET /responses/resp_1 → in progress     GET /responses/resp_1 → "Done."
//   POST …:generateContent → "First half, " and a token                   the same POST with the token → "second half."
import type { Exchange } from '../../cassette/log.ts'
import { asString, jsonEqual } from '../../core/json/values.ts'
import type { Wire } from '../../wire/contract.ts'
import type { CompletionResponse } from '../../wire/model/completion.ts'
import { joinedParts } from '../../wire/model/continuation.ts'
import type { ModelRequest } from '../../wire/model/request.ts'
import type { WireName } from '../../wire/registry.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { outcomeOf } from '../../wire/reply/read-reply.ts'

/** A call to a model, with every exchange that it took. */
export interface AnsweredCall {
  exchange: Exchange
  /** The exchanges that brought the rest of its reply: polls, or continuations. */
  later: Exchange[]
  wire: Wire<WireName>
  request: ModelRequest
  outcome: CompletionResponse | ProviderError
}

/** What arrived of a reply, whole or not. */
const partOf = (outcome: AnsweredCall['outcome']) => (outcome instanceof ProviderError ? outcome.partial : outcome)

/** Holds the calls whose replies are not whole yet, and adds later exchanges to them. */
export class SplitReplies {
  /** By the path at which each is polled. */
  readonly #pending = new Map<string, AnsweredCall>()
  /** With what each has said so far. */
  readonly #paused = new Map<AnsweredCall, CompletionResponse>()
  /** The events so far of those that were streamed by a poll. */
  readonly #streamed = new Map<AnsweredCall, Uint8Array[]>()

  /** Notes a call, in case more of its reply follows. */
  watch(call: AnsweredCall): void {
    const { wire, outcome, exchange } = call
    const part = partOf(outcome)
    if (!part) return
    const isUnfinished = (reasons?: string[]) =>
      reasons && (part !== outcome || reasons.includes(part.finish_reason ?? ''))
    if (isUnfinished(wire.continuation?.reasons)) this.#paused.set(call, part)
    if (isUnfinished(wire.pendingReasons) && part.id) {
      this.#pending.set(`${new URL(exchange.request.url).pathname.replace(/\/$/, '')}/${part.id}`, call)
    }
  }

  /** Whether the exchange polls or cancels a reply that was pending. If so, it now gives that call's outcome. */
  takePoll(exchange: Exchange): boolean {
    if (this.#pending.size === 0) return false
    const { method, url } = exchange.request
    const path = URL.parse(url)?.pathname ?? ''
    const call = this.#pending.get(method === 'GET' ? path : (/^(.*)\/cancel$/.exec(path)?.[1] ?? ''))
    if (!call) return false
    call.later.push(exchange)
    const { status } = exchange.response
    // A poll that fails says nothing about the reply.
    if (status > 0 && status < 300) call.outcome = outcomeOf(call.wire, this.#wholeReply(call, exchange))
    return true
  }

  /** A poll's reply. One that resumes a stream has only the rest of it, so the events before are put in front. */
  #wholeReply(call: AnsweredCall, { request, response }: Exchange): Exchange['response'] {
    const { resumeParameter } = call.wire
    const lastEvent = resumeParameter && new URL(request.url).searchParams.get(resumeParameter)
    const earlier = lastEvent ? (this.#streamed.get(call) ?? call.exchange.response.frames) : []
    const end = earlier.findLastIndex((frame) => Buffer.from(frame).includes(JSON.stringify(lastEvent))) + 1
    const frames = [...earlier.slice(0, end), ...response.frames]
    if (response.headers['content-type']?.includes('event-stream')) this.#streamed.set(call, frames)
    return end === 0 ? response : { ...response, frames, delays: null }
  }

  /** Whether the call asks for the rest of a reply that was paused. If so, its outcome is now part of that one's. */
  takeContinuation({ wire, request, exchange, outcome }: AnsweredCall): boolean {
    const token = wire.continuation && asString(request.options[wire.continuation.option])
    if (!token) return false
    // It sends the same messages again, or names the paused reply in their place.
    const alike = [...this.#paused].filter(
      ([call, { id }]) =>
        (id !== null && id === request.previous) || jsonEqual(call.request.messages as [], request.messages as []),
    )
    const [call, soFar] = alike.find(([, part]) => part.continuation_token === token) ?? alike.at(-1) ?? []
    if (!call || !soFar) return false
    call.later.push(exchange)
    call.outcome = outcome instanceof ProviderError ? outcome : joinedParts(soFar, outcome)
    if (outcome instanceof ProviderError) return true
    this.#paused.delete(call)
    this.watch(call)
    return true
  }
}
