import type { Exchange } from '../../cassette/log.ts'
import { isObject } from '../../core/json/values.ts'
import { oncePerObject } from '../../core/remember.ts'
import type { Wire } from '../../wire/contract.ts'
import { type CompletionResponse, isEmptyReply, type NativeMessage } from '../../wire/model/completion.ts'
import type { Message } from '../../wire/model/request.ts'
import { WIRES, type WireName, wireOf } from '../../wire/registry.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { outcomeOf } from '../../wire/reply/read-reply.ts'
import { RequestReader } from './request-reader.ts'
import { readingsOf } from './socket-calls.ts'
import { type AnsweredCall, SplitReplies } from './split-replies.ts'

/** An exchange on a known wire, in no vendor's terms. */
export interface ModelCall extends AnsweredCall {
  /** The exchange's place in the recording. */
  index: number
  /** The name of its wire, or of the protocol over WebSocket that the wire reads. */
  api: string
  /** The outcome, if it counts as a turn: not a failure, and not empty. */
  reply: CompletionResponse | undefined
  /**
   * What the request adds to the conversation: the previous reply as it was sent back, and all after it.
   * For the first call, every message.
   */
  added: Message[]
  /** Whether the request drops or changes history that the conversation's previous request had, as compaction does. */
  rewrote: boolean
  /** It takes up its conversation after a summary or a handoff, so the results of the turn before may be unknown. */
  resumes?: true
  /** The call that summed up or compacted the history from which this one goes on. */
  summedUpBy?: ModelCall
  /** Its reply is the summary from which another conversation goes on. */
  summarises?: true
  /** The provider only compacted the history. Such a call is no turn, and is in no conversation's `calls`. */
  compacts?: true
}

/** The exchanges that are model calls, in order. */
export function modelCallsOf(exchanges: readonly Exchange[]): ModelCall[] {
  const readerOf = oncePerObject((wire: Wire) => new RequestReader(wire))
  const split = new SplitReplies()
  const calls = readingsOf(exchanges).flatMap(({ exchange, index, as }) => {
    if (isRedirect(exchange.response.status) || split.takePoll(exchange)) return []
    const { url, json, headers } = (as ?? exchange).request
    const wire = as?.wire ?? wireOf(exchange.request) ?? compactorOf(exchange.request)
    if (!wire || !isObject(json)) return []
    const request = readerOf(wire).read(new URL(url), json, headers)
    const outcome = outcomeOf(wire, (as ?? exchange).response)
    const call: ModelCall = {
      exchange,
      later: [],
      index,
      wire,
      api: as?.protocol ?? wire.name,
      request,
      outcome,
      reply: undefined,
      added: request.messages,
      rewrote: false,
    }
    if (split.takeContinuation(call)) return []
    split.watch(call)
    return call
  })
  for (const call of calls) {
    const { wire, exchange, outcome } = call
    const failed = outcome instanceof ProviderError
    const onlyCompacts = !failed && isEmptyReply(outcome) && compactedIn(wire, outcome)
    if (onlyCompacts || compactorOf(exchange.request)) call.compacts = true
    else if (!failed && !isEmptyReply(outcome)) call.reply = outcome
  }
  return calls
}

/** The compacted history in a reply or in its echo, or `''`. */
export const compactedIn = (wire: Wire, { native }: { native?: NativeMessage | null }): string =>
  (native && wire.compaction?.contentOf(native.message)) ?? ''

function compactorOf({ method, url }: Exchange['request']): Wire<WireName> | undefined {
  const path = method === 'POST' ? URL.parse(url)?.pathname : undefined
  return WIRES.find((wire) => path && wire.compaction?.recognises?.(path))
}

const isRedirect = (status: number) => status >= 300 && status < 400
