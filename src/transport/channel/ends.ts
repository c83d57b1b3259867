// What the two ends of a bridge share: the one towards the client, and the one towards the server.
import type { WebSocket } from 'ws'
import { HOP_BY_HOP } from '../../cassette/headers.ts'
import { RespoolError } from '../../core/errors.ts'
import { LIMITS, mebibytes } from '../../core/limits.ts'
import type { SocketClose } from '../../wire/sockets/messages.ts'
import { shownUrl } from '../http/message.ts'

/** A peer that never answers a close would otherwise keep the process alive for half a minute. */
export const LIMITED = { maxPayload: LIMITS.bodyBytes, perMessageDeflate: false, closeTimeout: 1000 }

/** Whether a header belongs to one connection or its handshake, and so is not passed on to the other end. */
export const isOfConnection = (name: string): boolean =>
  HOP_BY_HOP.test(name) || /^sec-websocket-|^content-length$/.test(name)

const LONGEST_REASON = 123

const maySend = (code: number) =>
  (code >= 1000 && code <= 1014 && (code < 1004 || code > 1006)) || (code >= 3000 && code <= 4999)

/** Ends a socket so that its peer sees this code. 1005 stands for a frame with none, and 1006 for no frame. */
export function closeWith(socket: WebSocket, { code, reason }: SocketClose): void {
  const room = new Uint8Array(LONGEST_REASON)
  const { written } = new TextEncoder().encodeInto(reason, room)
  if (code === 1005) socket.close()
  else if (maySend(code)) socket.close(code, Buffer.from(room.subarray(0, written)))
  else socket.terminate()
}

/** The error for the user, if a socket failed on a message that is too large. */
export function tooLarge({ code }: NodeJS.ErrnoException, sender: string, url: URL): RespoolError | undefined {
  if (!/^WS_ERR_UNSUPPORTED_(?:MESSAGE|DATA_PAYLOAD)_LENGTH$/.test(code ?? '')) return undefined
  const problem = `The ${sender} of the WebSocket ${shownUrl(url)} sent a message over the limit of ${mebibytes(LIMITS.bodyBytes)}.`
  return new RespoolError('refused', `${problem} Send smaller messages, or keep this socket out of the cassette.`)
}
