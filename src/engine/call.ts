import type { Duplex } from 'node:stream'
import type { Json } from '../core/json/values.ts'

/** A request as a transport hands it over. Lighter than `Request`, whose construction would dominate a replay. */
export interface Call {
  /** Upper case. */
  method: string
  url: URL
  /** Read only while recording, and to keep credentials out of a miss's explanation. */
  headers(): Headers
  body: string | Uint8Array | null
  signal: AbortSignal | null
  /** The client is another process, so what it has read is known only from what could be written to it. */
  viaProxy?: boolean
  /** The WebSocket whose handshake or message this is. See wire/sockets/messages.ts. */
  channel?: Channel
}

/** A client's WebSocket. */
export interface Channel {
  readonly url: URL
  readonly viaProxy: boolean
  readonly isOpen: boolean
  /** The clock's `now()` at the latest message in either direction. */
  readonly lastMessageAt: number
  /** The bytes of audio that the client has sent, and that make no whole recorded message yet. */
  readonly heldAudio: number
  /** The bodies of the recorded messages that may come next. The session sets this. */
  expected(): (Json | undefined)[]
  /** Sends a call to the real server, over a connection that `connect` opens if there is none yet. */
  forward(call: Call, connect: () => Promise<Duplex>, signal: AbortSignal): Promise<Response>
  /** Resolves once all that the client has sent so far has been handed over. */
  settle(): Promise<void>
  /** Ends the socket as a miss with this headline does. */
  refuse(headline: string): void
  close(): void
}

/**
 * Sends the call for real. The response's body is decompressed, though its headers may still say otherwise.
 * It must stop when `signal` aborts, which happens when the call's own signal does or the recording ends.
 * With `headers`, it sends those in place of the call's own.
 */
export type Upstream = (signal: AbortSignal, headers?: Headers) => Promise<Response>

/** The call that an `Upstream` is to send. */
export const withHeaders = (call: Call, headers: Headers | undefined): Call =>
  headers ? { ...call, headers: () => new Headers(headers) } : call

/**
 * Records or replays one call, and behaves as `fetch` does: it rejects with a `TypeError` when the connection fails
 * and with the signal's reason on an abort, and the body's stream errors in the same ways.
 * The response has no `content-encoding` or `transfer-encoding`, and any `content-length` is that of the plain body.
 */
export type Handle = (call: Call, upstream: Upstream) => Promise<Response>
