// The socket to the real server. It sends each call as a message, and sorts the server's messages into replies.
//
// A reply takes all that comes until the client's next message. On a protocol with calls of its own, a reply also lasts
// until its call is answered, and each lane has its own replies:
//
//   lane a   SEND create 1 ── created ── delta ─────────────────── completed ┤
//                                 SEND create 2 (waits for its turn)           created ── …
//   lane b          SEND create 3 ── created ── completed ── …

import type { IncomingMessage } from 'node:http'
import type { Duplex } from 'node:stream'
import { WebSocket } from 'ws'
import { nextMacrotask } from '../../core/clock.ts'
import { LIMITS } from '../../core/limits.ts'
import type { Call } from '../../engine/call.ts'
import { acceptedSocket, ResponseBodyQueue } from '../../engine/response-body.ts'
import { sse } from '../../wire/framing/text-framings.ts'
import type { SocketProtocol } from '../../wire/sockets/contract.ts'
import {
  frameOf,
  jsonIn,
  OPEN,
  SEND_BINARY,
  type SocketClose,
  type SocketMessage,
} from '../../wire/sockets/messages.ts'
import { SUBPROTOCOL_HEADER, subprotocolsIn } from '../../wire/sockets/subprotocols.ts'
import { headersOf, headersWithout } from '../http/message.ts'
import { toResponse } from '../socket/upstream.ts'
import { closeWith, isOfConnection, LIMITED } from './ends.ts'

interface Reply {
  body: ResponseBodyQueue
  /** It is that of a call which has not had its last event. */
  isOwed: boolean
  messages: number
}

interface Listener {
  error(error: Error): void
  ping(data: Buffer): void
}

export class LiveSocket {
  /** The server has closed the socket, or the connection has broken. */
  isOver = false
  readonly #protocol: SocketProtocol | undefined
  readonly #listener: Listener
  /** The open replies of each lane. The first takes the lane's messages. */
  readonly #lanes = new Map<string, Reply[]>()
  /** For each lane that is between two replies, what is to start the next. */
  readonly #early = new Map<string, Uint8Array[]>()
  #server: WebSocket | undefined
  #latest: Reply | undefined
  /** The server's close, if it came between two replies. The next reply gets it. */
  #heldClose: SocketClose | undefined

  constructor(protocol: SocketProtocol | undefined, listener: Listener) {
    this.#protocol = protocol
    this.#listener = listener
  }

  get isDialled(): boolean {
    return this.#server !== undefined
  }

  /** A message may be the first to go live, if the handshake was replayed. */
  async forward(call: Call, connect: () => Promise<Duplex>, signal: AbortSignal): Promise<Response> {
    const handshake = this.#server ? new Headers() : await this.#dial(call, await connect(), signal)
    if (handshake instanceof Response) {
      if (call.method !== OPEN && handshake.ok) throw new Error('The server does not take a WebSocket.')
      return handshake
    }
    handshake.set('content-type', sse.contentType)
    if (call.method === OPEN) return acceptedSocket(this.#reply('', false), handshake)

    const message = { data: Buffer.from(call.body ?? ''), isBinary: call.method === SEND_BINARY }
    const calls = this.#protocol?.calls
    const json = (calls && jsonIn(message)) ?? {}
    const body = this.#reply(calls?.laneOf(json) ?? '', calls?.begins(json) ?? false)
    this.#server?.send(message.data, { binary: message.isBinary })
    return new Response(body, { headers: { 'content-type': sse.contentType } })
  }

  /** The client has more to say in this lane. Gives whether that ends a reply. */
  endReplies(lane: string): boolean {
    return this.#endFirst(this.#lanes.get(lane) ?? [], 0)
  }

  ping(data: Buffer): void {
    if (this.#server?.readyState === WebSocket.OPEN) this.#server.ping(data)
  }

  close(close: SocketClose): void {
    if (this.#server) closeWith(this.#server.removeAllListeners('close'), close)
    for (const { body } of [...this.#lanes.values()].flat()) body.finish()
  }

  /** Gives the headers with which the server accepts, or its refusal. */
  #dial(call: Call, connection: Duplex, signal: AbortSignal): Promise<Headers | Response> {
    const offered = subprotocolsIn(call.headers().get(SUBPROTOCOL_HEADER))
    const headers = Object.fromEntries(headersWithout(call.headers(), isOfConnection))
    const options = { ...LIMITED, headers, createConnection: () => connection as never }
    const server = new WebSocket(
      call.url,
      offered.map((it) => it.offered),
      options,
    )
    const abort = () => server.terminate()
    signal.addEventListener('abort', abort)
    if (signal.aborted) abort()
    return new Promise<Headers | Response>((resolve, reject) => {
      server.on('error', reject).on('error', this.#listener.error)
      server.on('unexpected-response', (request, message) => {
        message.once('close', () => request.destroy())
        resolve(toResponse(message, call, signal))
      })
      server.once('upgrade', (message: IncomingMessage) =>
        server.once('open', () => {
          const accepted = headersWithout(headersOf(message), isOfConnection)
          const chosen = offered.find((it) => it.offered === server.protocol)
          if (chosen) accepted.set(SUBPROTOCOL_HEADER, chosen.stored)
          signal.removeEventListener('abort', abort)
          this.#listen(server)
          resolve(accepted)
        }),
      )
    })
  }

  #listen(server: WebSocket): void {
    this.#server = server
    server.on('message', (data: Buffer, isBinary) => this.#take({ data, isBinary }))
    server.on('ping', this.#listener.ping)
    server.on('close', (code, reason) => void this.#closed({ code, reason: reason.toString() }))
  }

  #reply(lane: string, isOwed: boolean): ReadableStream<Uint8Array> {
    const reply = { body: new ResponseBodyQueue(null), isOwed, messages: 0 }
    reply.body.push(this.#early.get(lane) ?? [])
    this.#early.delete(lane)
    this.#lanes.set(lane, [...(this.#lanes.get(lane) ?? []), reply])
    this.#latest = reply
    if (this.#heldClose) void this.#closed(this.#heldClose)
    return reply.body.stream
  }

  #take(message: SocketMessage): void {
    const calls = this.#protocol?.calls
    const json = (calls && jsonIn(message)) ?? {}
    const named = calls?.laneOf(json) ?? ''
    const lane = this.#lanes.has(named) ? named : ''
    const replies = this.#lanes.get(lane) ?? []
    const [reply] = replies
    if (!reply) return void this.#early.set(lane, [...(this.#early.get(lane) ?? []), frameOf(message)])
    reply.body.push([frameOf(message)])
    // The recorder has refused this reply by now. Reading on would starve the client, which has yet to hear of that.
    if (++reply.messages > LIMITS.events + 1) this.#server?.pause()
    if (calls?.ends(json)) reply.isOwed = false
    this.#endFirst(replies, 1)
  }

  /** Ends the first replies of a lane that are owed nothing, and keeps at least so many. */
  #endFirst(replies: Reply[], kept: number): boolean {
    const { length } = replies
    while (replies.length > kept && !replies[0]?.isOwed) replies.shift()?.body.finish()
    return replies.length < length
  }

  /** The latest reply gets the ending, and after the others have ended, so that a replay sends it last too. */
  async #closed(close: SocketClose): Promise<void> {
    const replies = [...this.#lanes.values()].flat()
    const last = replies.find((reply) => reply === this.#latest) ?? replies.at(-1)
    if (!last) {
      this.#heldClose = close
      return
    }
    this.isOver = true
    this.#lanes.clear()
    for (const reply of replies) if (reply !== last) reply.body.finish()
    await nextMacrotask()
    const cause = Object.assign(new Error('other side closed'), { code: 'ECONNRESET' })
    if (close.code !== 1006) last.body.push([frameOf(close)])
    last.body.finish(close.code === 1006 ? { error: new TypeError('terminated', { cause }) } : {})
  }
}
