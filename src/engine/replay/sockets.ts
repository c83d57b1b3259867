// Keeps a WebSocket's messages with their socket. A message means something only after those before it, so it can match
// just the next entry of the recorded socket that its own has followed so far.
//
// Sockets that open alike cannot be told apart at first, so a socket follows all of them until they differ:
//
//   recorded   socket 1   OPEN, "hello", "buy"        This run's socket got the handshake of 1, and sent "hello".
//              socket 2   OPEN, "hello", "sell"       It may now send "buy" or "sell".
//
// A protocol that carries whole calls, as Responses does, needs none of this. Its calls match as they do over HTTP.
import type { Exchange, RecordedRequest } from '../../cassette/log.ts'
import { jsonEqual, parseJson } from '../../core/json/values.ts'
import { sse } from '../../wire/framing/text-framings.ts'
import { AudioMessage } from '../../wire/sockets/audio.ts'
import type { SocketProtocol } from '../../wire/sockets/contract.ts'
import { closeIn, OPEN } from '../../wire/sockets/messages.ts'
import { protocolOf } from '../../wire/sockets/protocols.ts'
import type { Call, Channel } from '../call.ts'
import type { SocketPlace } from '../match/live-request.ts'
import type { Queue } from '../match/queue.ts'
import { refusal } from './miss-reply.ts'

interface Followed {
  number: number
  /** The recorded sockets that have gone as this one has, its own first. Each is the indexes of its exchanges. */
  alike: number[][]
  /** How many of its calls have been replayed, the handshake among them. */
  replayed: number
}

/** The recorded message that an open socket's client has yet to send. */
export interface AwaitedMessage {
  channel: Channel
  /** Its place among the recording's exchanges. */
  index: number
  /** How long after the client's message before it this one came, in the recording. */
  afterMs: number
  heldAudio: number
}

export class Sockets {
  readonly #exchanges: Queue<Exchange>
  readonly #recorded: number[][]
  readonly #followed = new Map<Channel, Followed>()
  #lastNumber: number

  constructor(exchanges: Queue<Exchange>) {
    this.#exchanges = exchanges
    const byNumber = Map.groupBy(exchanges.items.keys(), (index) => this.#requestAt(index).socket ?? 0)
    this.#lastNumber = Math.max(0, ...byNumber.keys())
    byNumber.delete(0)
    this.#recorded = [...byNumber.values()]
  }

  get isEmpty(): boolean {
    return this.#followed.size === 0
  }

  get open(): Channel[] {
    return [...this.#followed.keys()].filter(({ isOpen }) => isOpen)
  }

  /** Whether the run has opened a socket with this path and query. */
  hasOpened({ pathname, search }: URL): boolean {
    return this.#followed.keys().some(({ url }) => url.pathname === pathname && url.search === search)
  }

  /** One for each open socket that has not come to the end of its recording. */
  awaited(): AwaitedMessage[] {
    return this.open.flatMap((channel) => {
      const { url, heldAudio } = channel
      const protocol = protocolOf({ method: OPEN, url })
      const isDue = (index: number) => !this.#exchanges.isUsed(index) && protocolOf(this.#requestAt(index)) === protocol
      const index = protocol?.calls
        ? this.#recorded.flatMap((socket) => socket.slice(1)).find(isDue)
        : this.#next(this.#follow(channel))[0]
      if (index === undefined) return []
      const { items } = this.#exchanges
      const { at = 0, request } = items[index] as Exchange
      const before = items.findLast((it, i) => i < index && it.request.socket === request.socket)
      return { channel, index, afterMs: Math.max(0, at - (before?.at ?? 0)), heldAudio }
    })
  }

  /** Makes a socket this session's, if it is not yet. */
  add(channel: Channel): void {
    if (this.#followed.has(channel)) return
    const followed = { number: ++this.#lastNumber, alike: [], replayed: 0 }
    this.#followed.set(channel, followed)
    channel.expected = () => this.#next(followed).map((index) => this.#requestAt(index).json)
  }

  /** `undefined` for a call that is on no socket. */
  placeOf(call: Call): SocketPlace | undefined {
    if (!call.channel) return undefined
    const followed = this.#follow(call.channel)
    return { socket: followed.number, ...(isInTurn(call) && { candidates: this.#next(followed) }) }
  }

  /** Whether this is the handshake of a model's socket, and no handshake is refused here. */
  opensForModel(call: Call): boolean {
    return call.method === OPEN && protocolOf(call) !== undefined && !this.#mayRefuse(call)
  }

  /**
   * For a call that was made against another recording: whether it might have been another against this one.
   * That holds if the handshake may be refused here, and for audio, which was cut as the other recording has it.
   */
  cannotJudge(call: Call): boolean {
    const protocol = protocolOf(call)
    return protocol !== undefined && (this.#mayRefuse(call) || isAudio(protocol, call))
  }

  /** The exchange at `index` answers this call. */
  noteReplayed({ channel, method }: Call, index: number): void {
    if (!channel) return
    const followed = this.#follow(channel)
    const request = this.#requestAt(index)
    if (method === OPEN) Object.assign(followed, { alike: this.#recorded, number: request.socket ?? followed.number })
    const at = followed.replayed++
    const isAlike = (other: number | undefined) => other !== undefined && isSameMessage(this.#requestAt(other), request)
    followed.alike = followed.alike
      .filter((socket) => isAlike(socket[at]))
      .sort((a, b) => Number(b[at] === index) - Number(a[at] === index))
  }

  /** The reply to a call that has no match and is no miss. */
  unrecordedReply(call: Call): Response | undefined {
    if (!call.channel) return undefined
    if (call.method === OPEN) return this.#wasOverHttp(call) ? upgradeRequired() : undefined
    // A message that crosses the server's last words is lost, on replay as it was then.
    const { alike, replayed } = this.#follow(call.channel)
    const last = isInTurn(call) ? this.#exchanges.items[alike[0]?.[replayed - 1] ?? -1]?.response : undefined
    const isOver = last?.end === 'reset' || closeIn(last?.frames ?? [])
    return isOver ? new Response('', { headers: { 'content-type': sse.contentType } }) : undefined
  }

  /** Whether a message is for a server that has seen nothing of what came before it. */
  followsReplay(call: Call): boolean {
    return call.channel !== undefined && isInTurn(call) && this.#follow(call.channel).replayed > 0
  }

  async settle(): Promise<void> {
    await Promise.all([...this.#followed.keys()].map((channel) => channel.settle()))
  }

  close(): void {
    for (const channel of this.#followed.keys()) channel.close()
  }

  /** A socket that is only asked about, as by `respool relink`, is taken for one that has just opened. */
  #follow(channel: Channel): Followed {
    return this.#followed.get(channel) ?? { number: this.#lastNumber + 1, alike: this.#recorded, replayed: 1 }
  }

  #next({ alike, replayed }: Followed): number[] {
    return alike.flatMap((socket) => socket[replayed] ?? []).filter((index) => !this.#exchanges.isUsed(index))
  }

  #mayRefuse(call: Call): boolean {
    const isRefused = ({ request, response }: Exchange) => request.method === OPEN && response.status !== 101
    return this.#wasOverHttp(call) || this.#exchanges.items.some(isRefused)
  }

  /** Whether the recording has this protocol's calls, and all of them over HTTP. */
  #wasOverHttp(call: Call): boolean {
    const protocol = protocolOf(call)
    if (!protocol?.calls) return false
    const requests = this.#exchanges.items.map(({ request }) => request)
    const own = requests.filter(({ url }) => protocol.recognises(URL.parse(url)?.pathname ?? ''))
    return own.length > 0 && own.every(({ socket }) => socket === undefined)
  }

  #requestAt(index: number): RecordedRequest {
    return (this.#exchanges.items[index] as Exchange).request
  }
}

const isInTurn = (call: Call) => call.method !== OPEN && !protocolOf(call)?.calls

const isAudio = (protocol: SocketProtocol, { body }: Call) =>
  AudioMessage.of(protocol, parseJson(Buffer.from(body ?? '').toString())) !== undefined

const isSameMessage = (a: RecordedRequest, b: RecordedRequest) =>
  a.method === b.method &&
  a.url === b.url &&
  jsonEqual(a.json, b.json) &&
  Buffer.compare(a.bytes ?? new Uint8Array(), b.bytes ?? new Uint8Array()) === 0

/** On this status a client that can do so, such as Codex, falls back to HTTP at once. */
function upgradeRequired(): Response {
  const { body, headers } = refusal('this cassette was recorded over HTTP. Record it again to use a WebSocket.')
  return new Response(body, { status: 426, headers })
}
