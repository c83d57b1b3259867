// The server's end of a client's WebSocket. It turns the handshake and each message into a call, as
// wire/sockets/messages.ts shows, and each reply back into messages:
//
//   client ── message ──► Bridge ── call ──► scope ── upstream ──► LiveSocket ── message ──► server
//
// So a socket reaches its scope by the same way as HTTP, whichever transport it came by. A replay never calls the
// upstream, and then nothing is dialled.

import { setMaxListeners } from 'node:events'
import type { IncomingMessage } from 'node:http'
import type { Duplex } from 'node:stream'
import { type WebSocket, WebSocketServer } from 'ws'
import { nextMacrotask, now } from '../../core/clock.ts'
import { RespoolError } from '../../core/errors.ts'
import { asObject, asString, type Json, parseJson } from '../../core/json/values.ts'
import type { Call, Channel } from '../../engine/call.ts'
import { missReply } from '../../engine/replay/miss-reply.ts'
import { usualStatusText } from '../../engine/response-body.ts'
import { sse } from '../../wire/framing/text-framings.ts'
import { MISS_PREFIX } from '../../wire/reply/provider-error.ts'
import { AudioMessage } from '../../wire/sockets/audio.ts'
import type { SocketProtocol } from '../../wire/sockets/contract.ts'
import {
  jsonIn,
  OPEN,
  SEND,
  SEND_BINARY,
  type SocketClose,
  type SocketMessage,
  sentIn,
} from '../../wire/sockets/messages.ts'
import { protocolOf } from '../../wire/sockets/protocols.ts'
import { SUBPROTOCOL_HEADER, subprotocolsIn } from '../../wire/sockets/subprotocols.ts'
import { lazyHeaders } from '../http/message.ts'
import { AudioCutter } from './audio-cutter.ts'
import { closeWith, isOfConnection, LIMITED, tooLarge } from './ends.ts'
import { LiveSocket } from './live-socket.ts'

/** A client's request for a WebSocket, and who answers it. */
export interface Upgrade {
  url: URL
  /** As the calls are to have them. */
  headers: Headers
  /** The connection, just after the request's head. */
  socket: Duplex
  viaProxy?: boolean
  answer(call: Call): Promise<Response>
  /** Told of what could not be recorded or replayed. */
  refused(error: RespoolError): void
}

const GOING_AWAY: SocketClose = { code: 1001, reason: 'The cassette is closed.' }
const DROPPED: SocketClose = { code: 1006, reason: '' }
/** The close code for a message that is refused. */
const POLICY_VIOLATION = 1008
/** A message needs this many turns of the event loop to get through a socket. */
const SOCKET_TURNS = 3

export function serveSocket(upgrade: Upgrade): void {
  new Bridge(upgrade).shakeHands()
}

class Bridge implements Channel {
  expected = (): (Json | undefined)[] => []
  lastMessageAt = now()
  readonly #upgrade: Upgrade
  readonly #protocol: SocketProtocol | undefined
  readonly #live: LiveSocket
  readonly #audio: AudioCutter
  /** Aborts the calls that are live when the client leaves. A replayed reply is read to its end all the same. */
  readonly #left = new AbortController()
  /** For each lane, the delivery of its latest reply. */
  readonly #deliveries = new Map<string, Promise<void>>()
  /** What the client does is dealt with one thing at a time. */
  #inbox = Promise.resolve()
  #client: WebSocket | undefined
  /** How many replies are still to be delivered. */
  #pending = 0
  /** A call's reply has ended without its last event. */
  #isCut = false
  #isOver = false

  constructor(upgrade: Upgrade) {
    this.#upgrade = upgrade
    this.#protocol = protocolOf({ method: OPEN, url: upgrade.url })
    this.#live = new LiveSocket(this.#protocol, {
      error: (error) => this.#noteError(error, 'server'),
      ping: (data) => this.#client?.readyState === 1 && this.#client.ping(data),
    })
    this.#audio = new AudioCutter(this.#protocol, () => this.expected())
    setMaxListeners(0, this.#left.signal)
  }

  get url(): URL {
    return this.#upgrade.url
  }

  get viaProxy(): boolean {
    return this.#upgrade.viaProxy === true
  }

  get isOpen(): boolean {
    return !this.#isOver
  }

  get heldAudio(): number {
    return this.#audio.length
  }

  /** `ws` checks the request before it is answered. */
  shakeHands(): void {
    const { socket, headers } = this.#upgrade
    let accepted = new Headers()
    const verifyClient = async (_: unknown, accept: (isVerified: true) => void) => {
      try {
        const response = await this.#upgrade.answer(this.#handshake())
        if (response.status !== 101)
          return void socket.end(await asHttp(response, this.#refusalStatus(response)), () => socket.destroy())
        accepted = response.headers
        accept(true)
        this.#deliver(response, '')
      } catch (error) {
        this.#fail(error)
      }
    }
    const handleProtocols = () =>
      subprotocolsIn(headers.get(SUBPROTOCOL_HEADER)).find(({ stored }) => stored === accepted.get(SUBPROTOCOL_HEADER))
        ?.offered ?? false
    const server = new WebSocketServer({ ...LIMITED, noServer: true, verifyClient, handleProtocols })
    server.on('headers', (lines) => lines.push(...headerLines(accepted)))
    socket.once('close', () => this.#client || this.#leave(DROPPED))
    const request = { method: 'GET', headers: { ...Object.fromEntries(headers), upgrade: 'websocket' }, socket }
    server.handleUpgrade(request as unknown as IncomingMessage, socket, Buffer.alloc(0), (client) =>
      this.#listen(client),
    )
  }

  forward: Channel['forward'] = (...args) => this.#live.forward(...args)

  async settle(): Promise<void> {
    for (let turn = 0; turn < SOCKET_TURNS; turn++) await nextMacrotask()
    this.#inTurn(() => this.#sendAll(this.#audio.flush()))
    await this.#inbox
  }

  refuse(headline: string): void {
    this.#refuse(missReply(this.#handshake(), headline), '').catch((error) => this.#fail(error))
  }

  close(): void {
    this.#end(GOING_AWAY)
  }

  #handshake(): Call {
    const protocols = subprotocolsIn(this.#upgrade.headers.get(SUBPROTOCOL_HEADER)).map(({ stored }) => stored)
    return this.#call(OPEN, protocols.length > 0 ? JSON.stringify({ protocols }) : null)
  }

  /** A gateway that has only HTTP says that there is no such thing. Codex would retry that for seconds, and falls back at once on a 426. */
  #refusalStatus({ status }: Response): number {
    return this.#upgrade.viaProxy && this.#protocol?.calls && [404, 405, 501].includes(status) ? 426 : status
  }

  #call(method: string, body: Call['body']): Call {
    const { url, headers, viaProxy = false } = this.#upgrade
    return { method, url, headers: lazyHeaders(headers), body, signal: this.#left.signal, viaProxy, channel: this }
  }

  #listen(client: WebSocket): void {
    this.#client = client
    client.on('message', (data: Buffer, isBinary) => this.#inTurn(() => this.#take({ data, isBinary })))
    client.on('ping', (data) => this.#live.ping(data))
    client.on('error', (error) => this.#noteError(error, 'client'))
    client.on('close', (code, reason) => {
      this.#inTurn(() => this.#sendAll(this.#audio.flush()))
      this.#inTurn(() => this.#leave({ code, reason: reason.toString() }))
    })
  }

  #inTurn(step: () => void | Promise<void>): void {
    this.#inbox = this.#inbox.then(step).catch((error) => this.#fail(error))
  }

  async #take(message: SocketMessage): Promise<void> {
    this.lastMessageAt = now()
    const mayBeCut = this.#protocol?.audio && !this.#live.isDialled && !message.isBinary
    const audio = mayBeCut && AudioMessage.of(this.#protocol, jsonIn(message))
    await this.#sendAll(audio ? this.#audio.push(audio) : this.#audio.flush())
    if (!audio) await this.#send(message)
  }

  async #sendAll(messages: Iterable<Json>): Promise<void> {
    for (const json of messages) await this.#send({ data: Buffer.from(JSON.stringify(json)), isBinary: false })
  }

  async #send(message: SocketMessage): Promise<void> {
    const calls = this.#protocol?.calls
    const json = (calls && jsonIn(message)) ?? {}
    const lane = calls?.laneOf(json) ?? ''
    // The entry before this one has to be seen to end before this one begins.
    if (this.#live.endReplies(lane)) await nextMacrotask()
    if (this.#isOver || this.#live.isOver) return
    const { data, isBinary } = message
    this.#deliver(
      await this.#upgrade.answer(this.#call(isBinary ? SEND_BINARY : SEND, data)),
      lane,
      calls?.begins(json),
    )
  }

  /** Sends a reply's messages after those of the replies before it in its lane. */
  #deliver(response: Response, lane: string, isCall = false): void {
    this.#pending++
    const deliver = async () => {
      await (response.status < 300 ? this.#play(response, lane, isCall) : this.#refuse(response, lane))
      // Over HTTP the client would see the stream end. Here it would wait for ever.
      if (--this.#pending === 0 && this.#isCut) this.#end(DROPPED)
    }
    // The client gets a turn in which to start listening.
    const before = this.#deliveries.get(lane) ?? nextMacrotask()
    this.#deliveries.set(
      lane,
      before.then(deliver).catch((error) => this.#fail(error)),
    )
  }

  async #play({ body }: Response, lane: string, isCall: boolean): Promise<void> {
    let isOwed = isCall
    const splitter = sse.splitter()
    for await (const chunk of body ?? []) {
      for (const sent of splitter.push(chunk).flatMap(sentIn)) {
        if ('code' in sent) this.#end(sent)
        else {
          isOwed &&= !this.#protocol?.calls?.ends(jsonIn(sent) ?? {})
          await this.#write(sent, lane)
        }
      }
    }
    this.#isCut ||= isOwed
  }

  /** A message got an HTTP error: a miss, or an injected fault. The socket is closed unless the client can go on. */
  async #refuse(response: Response, lane: string): Promise<void> {
    const error = asObject(asObject(parseJson(await response.text())).error)
    const reason = asString(error.message)
    const event = this.#protocol?.error?.(response.status, error)
    if (event) await this.#write({ data: Buffer.from(JSON.stringify(event)), isBinary: false }, lane)
    if (!event || reason.startsWith(MISS_PREFIX)) this.#end({ code: POLICY_VIOLATION, reason })
  }

  /** One message in each turn of the event loop, so that a client which awaits them one by one misses none. */
  async #write(message: SocketMessage, lane: string): Promise<void> {
    const client = this.#client
    if (client?.readyState !== 1) return
    this.lastMessageAt = now()
    const data = lane ? this.#addressed(message, lane) : message.data
    await new Promise((sent) => client.send(data, { binary: message.isBinary }, sent))
    await nextMacrotask()
  }

  /** A recorded message names the lane by the id that the client chose then. */
  #addressed(message: SocketMessage, lane: string): Buffer | string {
    const [calls, json] = [this.#protocol?.calls, jsonIn(message)]
    const isStale = calls && json && calls.laneOf(json) !== lane
    return isStale ? JSON.stringify(calls.inLane(json, lane)) : message.data
  }

  #leave(close: SocketClose): void {
    if (this.#live.isDialled || !this.#client) this.#left.abort()
    this.#end(close)
  }

  #noteError(error: Error, sender: string): void {
    const refusal = tooLarge(error, sender, this.#upgrade.url)
    if (refusal) this.#upgrade.refused(refusal)
  }

  /** A reply broke off or there was none, so the client's connection breaks too. */
  #fail(error: unknown): void {
    if (error instanceof RespoolError) this.#upgrade.refused(error)
    if (!this.#client) this.#upgrade.socket.on('error', () => {}).destroy(error as Error)
    this.#end(DROPPED)
  }

  #end(close: SocketClose): void {
    if (this.#isOver) return
    this.#isOver = true
    if (this.#client) closeWith(this.#client, close)
    else this.#upgrade.socket.destroy()
    this.#live.close(close)
  }
}

function headerLines(headers: Headers, keepsType = false): string[] {
  const isDropped = (name: string) => isOfConnection(name) || (name === 'content-type' && !keepsType)
  return [...headers].flatMap(([name, value]) => (isDropped(name) ? [] : `${name}: ${value}`))
}

/** The answer to a handshake that is refused. */
async function asHttp(response: Response, status: number): Promise<Buffer> {
  const body = Buffer.from(await response.arrayBuffer())
  const own = [`content-length: ${body.length}`, 'connection: close', '', '']
  const head = [`HTTP/1.1 ${status} ${usualStatusText(status)}`, ...headerLines(response.headers, true), ...own]
  return Buffer.concat([Buffer.from(head.join('\r\n'), 'latin1'), body])
}
