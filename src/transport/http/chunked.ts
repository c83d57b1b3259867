import { sizeOf } from '../../engine/response-body.ts'

const [CR, LF] = [0x0d, 0x0a]
/** Eight hexadecimal digits of size, and two line ends. */
const MOST_FRAMING_BYTES = 12

export const LAST_CHUNK = '0\r\n\r\n'

/**
 * The bytes of HTTP/1.1's chunked coding, with a chunk for each event. A client's parser gives each chunk on its own,
 * so one write can carry many events and keep their boundaries. Node's own framing takes four writes for each.
 */
export function chunked(events: Uint8Array[]): Buffer {
  const bytes = Buffer.allocUnsafe(sizeOf(events) + events.length * MOST_FRAMING_BYTES)
  let at = 0
  for (const event of events) {
    // An empty chunk would end the body.
    if (event.length === 0) continue
    const size = event.length.toString(16)
    for (let i = 0; i < size.length; i++) bytes[at++] = size.charCodeAt(i)
    bytes[at++] = CR
    bytes[at++] = LF
    bytes.set(event, at)
    at += event.length
    bytes[at++] = CR
    bytes[at++] = LF
  }
  return bytes.subarray(0, at)
}
