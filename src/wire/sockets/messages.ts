// A WebSocket in the terms of HTTP, which is how the rest of respool sees one. The handshake is a call, and so is each
// message of the client's. A call's reply is an event stream of the server's messages that followed it:
//
//   OPEN /v1/realtime                      101   event: session.created      data: {"type":"session.created",…}
//   SEND {"type":"response.create"}        200   event: response.created     data: {"type":"response.created",…}
//                                                event: (base64)             data: AAEC/w==
//                                                event: (close)              data: {"code":1011,"reason":"Bye"}
//
// A name in brackets says how to read the data. Any other only repeats the message's `type`, as it would over HTTP.
import { isUtf8 } from 'node:buffer'
import { asNumber, asObject, asString, isObject, type JsonObject, parseJson } from '../../core/json/values.ts'
import type { RawEvent } from '../framing/framing.ts'
import { sse, sseFrame } from '../framing/text-framings.ts'

export const OPEN = 'OPEN'
export const SEND = 'SEND'
export const SEND_BINARY = 'SEND_BINARY'

export const isSocketMethod = (method: string): boolean => method === OPEN || method === SEND || method === SEND_BINARY

export interface SocketMessage {
  data: Buffer
  isBinary: boolean
}

/** The code is 1005 where the frame had none. */
export interface SocketClose {
  code: number
  reason: string
}

/** A message's JSON, if it is an object. Google sends JSON in binary frames. */
export function jsonIn({ data }: SocketMessage): JsonObject | undefined {
  const json = /^\s*\{/.test(data.toString('latin1', 0, 16)) ? parseJson(data.toString()) : undefined
  return isObject(json) ? json : undefined
}

/** What the server sent, as one frame of a reply. */
export const frameOf = (sent: SocketMessage | SocketClose): Uint8Array => sseFrame(eventOf(sent))

function eventOf(sent: SocketMessage | SocketClose): RawEvent {
  if ('code' in sent) return { name: '(close)', data: JSON.stringify(sent) }
  const data = sent.data.toString()
  if (sent.isBinary) {
    const isText = isUtf8(sent.data) && !/[\0-\x08\x0b-\x1f]/.test(data)
    return isText ? { name: '(binary)', data } : { name: '(base64)', data: sent.data.toString('base64') }
  }
  // An event stream would turn a carriage return into a line feed.
  if (data.includes('\r')) return { name: '(quoted)', data: JSON.stringify([data]) }
  const type = asString(jsonIn(sent)?.type)
  return { name: /^[\w.-]{1,80}$/.test(type) ? type : null, data }
}

/** How the server closed its socket, if it did so at the end of these frames. */
export const closeIn = (frames: Uint8Array[]): SocketClose | undefined =>
  frames
    .slice(-1)
    .flatMap(sentIn)
    .find((sent) => 'code' in sent)

/** The inverse of `frameOf`. */
export function sentIn(frame: Uint8Array): (SocketMessage | SocketClose)[] {
  return sse.read(frame).map(({ name, data }) => {
    if (name === '(close)') {
      const { code, reason } = asObject(parseJson(data))
      return { code: asNumber(code) ?? 1005, reason: asString(reason) }
    }
    if (name === '(base64)') return { data: Buffer.from(data, 'base64'), isBinary: true }
    const text = name === '(quoted)' ? String(parseJson(data) ?? data) : data
    return { data: Buffer.from(text), isBinary: name === '(binary)' }
  })
}
