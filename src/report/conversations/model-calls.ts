import type { Exchange } from '../../cassette/log.ts'
import { isObject, type Json, type JsonObject } from '../../core/json/values.ts'
import type { Wire } from '../../wire/contract.ts'
import { type CompletionResponse, isPaused, type NativeMessage } from '../../wire/model/completion.ts'
import type { Message, ModelRequest } from '../../wire/model/request.ts'
import { WIRES, type WireName, wireOf } from '../../wire/registry.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { outcomeOf } from '../../wire/reply/read-reply.ts'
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

export function isEmptyReply(completion: CompletionResponse): boolean {
  const { text, tool_calls, media, provider_calls } = completion
  return text === null && tool_calls.length === 0 && !media && !provider_calls && !isPaused(completion)
}

/** The exchanges that are model calls, in order. */
export function modelCallsOf(exchanges: readonly Exchange[]): ModelCall[] {
  const reader = new RequestReader()
  const split = new SplitReplies()
  const calls = readingsOf(exchanges).flatMap(({ exchange, index, as }) => {
    if (isRedirect(exchange.response.status) || split.takePoll(exchange)) return []
    const { url, json, headers } = (as ?? exchange).request
    const wire = as?.wire ?? wireOf(exchange.request) ?? compactorOf(exchange.request)
    if (!wire || !isObject(json)) return []
    const request = reader.read(wire, new URL(url), json, headers)
    const outcome = outcomeOf(wire, (as ?? exchange).response)
    const added = request.messages
    const call: ModelCall = {
      exchange,
      later: [],
      index,
      wire,
      api: as?.protocol ?? wire.name,
      request,
      outcome,
      reply: undefined,
      added,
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

/** A request that was read before: one list in its body, and the messages that the wire made of the body. */
interface ReadRequest {
  wire: Wire
  items: Json[]
  messages: Message[]
  /** The first request of the conversation, unless this is it. */
  opening?: ReadRequest
}

/**
 * Reads the requests of one recording. Reading each whole history would take time quadratic in the turns.
 * So when a list [a, b, c, d, e] extends an earlier [a, b, c] whose conversation opened with [a], the wire reads
 * only [a, d, e]. Items are compared by reference, which is how a cassette's requests share their history.
 */
class RequestReader {
  readonly #byLastItem = new Map<Json | undefined, ReadRequest>()

  read(wire: Wire, url: URL, body: JsonObject, headers: Record<string, string> | undefined): ModelRequest {
    const lists = Object.entries(body).filter((entry): entry is [string, Json[]] => Array.isArray(entry[1]))
    for (const [key, items] of lists) {
      const earlier = this.#extendedBy(wire, items)
      if (!earlier) continue
      const opening = earlier.opening ?? earlier
      const short = wire.readRequest(
        url,
        { ...body, [key]: opening.items.concat(items.slice(earlier.items.length)) },
        headers,
      )
      const added = short.messages.slice(opening.messages.length)
      // A wire may merge neighbouring user or tool messages, so the new part must start with an assistant's.
      if (added[0]?.role !== 'assistant' || !isHistory(wire, url, body, key)) continue
      const messages = earlier.messages.concat(added)
      this.#keep({ wire, items, messages, opening })
      return { ...short, messages }
    }
    const request = wire.readRequest(url, body, headers)
    for (const [, items] of lists) this.#keep({ wire, items, messages: request.messages })
    return request
  }

  #extendedBy(wire: Wire, items: Json[]): ReadRequest | undefined {
    const earlier = this.#byLastItem.get(items.findLast((item) => this.#byLastItem.has(item)))
    const extended = earlier?.wire === wire && earlier.items.length < items.length
    return extended && earlier.items.every((item, i) => item === items[i]) ? earlier : undefined
  }

  #keep(reading: ReadRequest): void {
    const [item, role] = [reading.items.at(-1), reading.messages.at(-1)?.role]
    if (isObject(item) && (role === 'user' || role === 'tool')) this.#byLastItem.set(item, reading)
  }
}

/** Other lists grow too, such as the tools. The history is the one without which there are no messages. */
function isHistory(wire: Wire, url: URL, body: JsonObject, key: string): boolean {
  return wire.readRequest(url, { ...body, [key]: [] }).messages.length === 0
}
