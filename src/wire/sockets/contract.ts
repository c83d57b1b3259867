import type { Json, JsonObject } from '../../core/json/values.ts'
import type { Wire } from '../contract.ts'

/** What respool knows of one vendor's protocol over WebSocket. A socket on none is still recorded, message by message. */
export interface SocketProtocol<Name extends string = string> {
  name: string
  /** The HTTP wire in whose terms its turns are read. */
  wire: Wire<Name>
  recognises(path: string): boolean
  /** Where an app may have that path too, whether the rest of the URL is the vendor's. */
  confirms?(url: URL): boolean
  /** For a protocol that carries its wire's own calls. Each says what it goes on from, so their order is free. */
  calls?: Calls
  /** A client's message with a mark in place of each value that the model never sees. */
  withoutBookkeeping?(message: JsonObject): JsonObject
  audio?: {
    /** The base64 in a client's message that only adds to a stream of audio. */
    of(message: JsonObject): Json | undefined
    /** That message with other audio. */
    replaced(message: JsonObject, audio: string): JsonObject
  }
  /** The message with which the server reports what would be an HTTP error. */
  error?(status: number, error: JsonObject): JsonObject
  /** For a protocol in which the server keeps the conversation: that conversation, as calls on the wire. */
  turns?(url: URL, messages: Said[]): SocketTurn[]
}

export interface Calls {
  /** Whether a client's message is a call. */
  begins(message: JsonObject): boolean
  /** Whether a server's message is the last of a call's reply. */
  ends(message: JsonObject): boolean
  /** Calls in one lane are answered in turn, and lanes run side by side. The default lane is `''`. */
  laneOf(message: JsonObject): string
  inLane(message: JsonObject, lane: string): JsonObject
  /** Whether a call only has the server load its input. */
  isWarmUp(call: JsonObject): boolean
  /** A call that goes on from a warm-up, as it would have been without that. */
  afterWarmUp(call: JsonObject, warmUp: JsonObject): JsonObject
  /** The replies that the server began unasked on one socket, each with the call that it stands for. */
  unasked(url: URL, messages: Said[]): SocketTurn[]
}

/** A JSON message on a socket. */
export interface Said {
  by: 'client' | 'server'
  message: JsonObject
}

/** One turn of the model, as an HTTP call would have had it. */
export interface SocketTurn {
  /** The index of the message with which its reply began. */
  at: number
  url: URL
  body: JsonObject
  events: JsonObject[]
}
