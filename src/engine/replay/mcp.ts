// What replaying MCP takes beyond matching: this run's ids in the server's messages, a result that waits for the
// client's answer as it did, and replies for the requests that only timing has kept out of the recording.
import { type Exchange, exchangesOf, type RecordedResponse, type Recording } from '../../cassette/log.ts'
import { framingOf } from '../../wire/framing/body-splitter.ts'
import { sse } from '../../wire/framing/text-framings.ts'
import { IdPairs } from '../../wire/mcp/ids.ts'
import {
  byServer,
  isRequest,
  isResponse,
  keyOf,
  messagesReceived,
  messagesSent,
  methodOf,
  SESSION_HEADER,
} from '../../wire/mcp/messages.ts'
import { isStdio } from '../../wire/mcp/stdio.ts'
import { answeredId, isListening, unrecordedReply } from '../../wire/mcp/traffic.ts'
import type { Call } from '../call.ts'
import { type HttpRequest, httpRequestOf, type LiveRequest } from '../match/live-request.ts'
import type { Matcher } from '../match/matcher.ts'
import { begunByEndIn } from '../order/steps.ts'
import { aborted, type Playback } from './play.ts'

export interface Replay extends Pick<Playback, 'late'> {
  reply: RecordedResponse
}

/** A request of the server's that has been replayed, and that the client has yet to answer. */
interface Question {
  /** The recorded answer. */
  answer: Exchange | undefined
  answered: AbortController
}

/** One client's connection to one server. */
interface Connection {
  sessionId: string | null
  /** The recorded messages to that server. */
  recorded: Exchange[]
  ids: IdPairs
  /** By their ids. */
  questions: Map<string, Question>
}

export class McpReplay {
  /** The recorded exchanges in JSON-RPC, by their URLs. */
  readonly #recorded: Map<string, Exchange[]>
  readonly #hadBegunByEnd: ReturnType<typeof begunByEndIn>
  readonly #matcher: Matcher
  readonly #connections = new Map<string, Connection>()
  readonly #calls = new WeakMap<LiveRequest, { connection: Connection; answersReplayed: boolean | undefined }>()

  constructor(recording: Recording, matcher: Matcher) {
    const exchanges = exchangesOf(recording).filter(({ request }) => messagesSent(request).length > 0)
    this.#recorded = byServer(exchanges)
    this.#hadBegunByEnd = begunByEndIn(recording.entries)
    this.#matcher = matcher
  }

  /** A call as the matcher is to see it. A cancellation names the recorded request, and not this run's. */
  read(call: Call): HttpRequest {
    const live = httpRequestOf(call)
    const connection = this.#connectionOf(call)
    if (!connection) return live
    const cancellation = connection.ids.recordedCancellation(messagesSent(live.read())[0])
    const request = cancellation ? httpRequestOf({ ...call, body: JSON.stringify(cancellation) }) : live
    const id = answeredId(live.read())
    connection.questions.get(id ?? '')?.answered.abort()
    this.#calls.set(request, { connection, answersReplayed: id === undefined ? id : connection.questions.delete(id) })
    return request
  }

  /** For a response of the client's, whether it answers a request that was replayed. `undefined` for all else. */
  answersReplayed(live: HttpRequest): boolean | undefined {
    return this.#calls.get(live)?.answersReplayed
  }

  /** For a request with no match, the reply that makes it no miss, if there is one. */
  spareReply(live: HttpRequest, goesLive: boolean): Response | undefined {
    const { connection, answersReplayed } = this.#calls.get(live) ?? {}
    if (!connection || (goesLive && methodOf(live.read()) !== 'ping' && !answersReplayed)) return undefined
    return unrecordedReply(
      live.read(),
      connection.recorded.map(({ request }) => request),
    )
  }

  /** `undefined` for a request that is for no such server. `fill` gives a reply this run's variables. */
  replay(live: LiveRequest, exchange: Exchange, fill: (exchange: Exchange) => RecordedResponse): Replay | undefined {
    const connection = this.#calls.get(live)?.connection
    if (!connection || live.kind !== 'http') return undefined
    const { request } = exchange
    const { sessionId } = connection
    // A client takes on the id of each reply, and this one may have been recorded in another session.
    const own = sessionId && SESSION_HEADER in exchange.response.headers && { [SESSION_HEADER]: sessionId }
    const response: RecordedResponse = { ...exchange.response, headers: { ...exchange.response.headers, ...own } }
    const ids = new IdPairs(connection.ids)
    ids.add(messagesSent(request), messagesSent(live.read()))
    const framing = framingOf(response.headers['content-type'], response.frames, false)
    const withFrames = (frames: Uint8Array[]) =>
      fill({ ...exchange, response: { ...response, frames: frames.map((frame) => ids.liveFrame(frame, framing)) } })
    const isStream = response.frames.length > 0 ? framing === sse : response.end !== 'complete'
    if (!isStream) return { reply: withFrames(response.frames) }

    // An event may speak of a request that is yet to be made, and of the values in it, so it is filled in late.
    const late: Playback['late'] = async (frame, stop) => {
      for (const message of messagesReceived({ ...response, frames: [frame] })) {
        if (isRequest(message)) this.#ask(connection, keyOf(message.id), exchange)
        else if (isResponse(message)) await this.#answersBefore(exchange, connection, stop)
      }
      return Buffer.concat(withFrames([frame]).frames)
    }
    const { 'content-length': _, ...headers } = withFrames([]).headers
    // The client hung up when it was done. Until it is done again, a stream that broke off would be an error to it.
    const end = response.end === 'aborted' && (isListening(request) || isStdio(request.url)) ? 'open' : response.end
    return { reply: { ...response, headers, end }, late }
  }

  #ask({ recorded, questions }: Connection, id: string, asker: Exchange): void {
    const answer = recorded.find((it) => answeredId(it.request) === id && this.#hadBegunByEnd(asker, it))
    questions.set(id, { answer, answered: new AbortController() })
  }

  /** The recorded order holds a result too, but gives up on a run that is in another. A server would not. */
  async #answersBefore(exchange: Exchange, { questions }: Connection, stop: AbortSignal): Promise<void> {
    for (const { answer, answered } of [...questions.values()]) {
      if (answer && this.#hadBegunByEnd(answer, exchange)) await aborted(AbortSignal.any([answered.signal, stop]))
    }
  }

  #connectionOf({ url: { href: url }, headers }: Call): Connection | undefined {
    const matcher = this.#matcher
    const isHere = (it: string) =>
      matcher.bindings.tentatively(() => matcher.sameRoute({ method: 'POST', url: it }, { method: 'POST', url }))
    const urls = [...this.#recorded.keys()].filter(isHere)
    if (urls.length === 0) return undefined
    const sessionId = headers().get(SESSION_HEADER)
    const key = `${url} ${sessionId}`
    const connection = this.#connections.get(key) ?? {
      sessionId,
      recorded: urls.flatMap((it) => this.#recorded.get(it) ?? []),
      ids: new IdPairs(),
      questions: new Map(),
    }
    this.#connections.set(key, connection)
    return connection
  }
}
