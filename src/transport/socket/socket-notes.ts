import type { IncomingMessage } from 'node:http'
import type { Socket } from 'node:net'
import { currentOwner, type RequestOwner } from '../scope.ts'

/** What is known of a client's socket. */
interface SocketNotes {
  /** It was opened after interception began. */
  intercepted?: boolean
  /** It belongs to an HTTP client, so a request will come, however late. */
  isHttp?: boolean
  /** Who made the request that is about to be written. */
  nextRequest?: { owner: RequestOwner | 'unknown' } | undefined
  /** The latest response that `node:http` has begun to read from it. */
  response?: IncomingMessage
  /** The intercepted socket that carries this one's traffic. */
  replacementSocket?: Socket
}

// A property, and no WeakMap, so that the notes show through the proxies that MSW and node:http2 put around a socket.
const NOTES = Symbol('respool')

export function notesOf(socket: object): SocketNotes {
  const noted = socket as { [NOTES]?: SocketNotes }
  noted[NOTES] ??= {}
  return noted[NOTES]
}

/** Who made the request now being written. A note serves one request. With none, the async context has to tell. */
export function takeOwner(socket: object | undefined): RequestOwner | 'unknown' {
  const notes = socket ? notesOf(socket) : {}
  const { nextRequest } = notes
  notes.nextRequest = undefined
  return nextRequest ? nextRequest.owner : currentOwner()
}
