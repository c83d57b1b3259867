// https://smithy.io/2.0/aws/amazon-eventstream.html
// A frame: total length, headers length, CRC of those 8 bytes, headers, payload, CRC of all before it.
import { crc32 } from 'node:zlib'
import { asObject, asString, parseJson } from '../../core/json/values.ts'
import { CHUNK, chunkOf, closeChunk, openChunk } from './aws-chunks.ts'
import { asBuffer, type FrameEndFinder, type Framing, splitterOf } from './framing.ts'

const PRELUDE = 12
const CHECKSUM = 4
const STRING_TYPE = 7
/** The size of a header's value, by type. Byte arrays (6) and strings (7) state their own. */
const VALUE_SIZES = [0, 0, 1, 2, 4, 8, undefined, undefined, 8, 16]

function endsByLength(): FrameEndFinder {
  let seen = 0
  let total = 0
  return (bytes, from) => {
    let at = from
    for (; seen < 4 && at < bytes.length; seen++) total = total * 256 + (bytes[at++] as number)
    const end = at + Math.max(total, PRELUDE + CHECKSUM) - seen
    if (seen < 4 || end > bytes.length) {
      seen += bytes.length - at
      return -1
    }
    seen = total = 0
    return end
  }
}

/** Nearly every frame of a stream has the headers of the one before. */
function rememberingLast<T>(work: (input: string) => T): (input: string) => T {
  let last: { input: string; output: T } | undefined
  return (input) => {
    if (last?.input !== input) last = { input, output: work(input) }
    return last.output
  }
}

/** From a JSON object of strings. */
const encodeHeaders = rememberingLast((json) =>
  Buffer.concat(
    Object.entries(asObject(parseJson(json))).flatMap(([name, value]) => {
      const [key, text] = [Buffer.from(name), Buffer.from(asString(value))]
      return [Buffer.of(key.length), key, Buffer.of(STRING_TYPE, text.length >> 8, text.length), text]
    }),
  ),
)

/** The string headers among bytes given as Latin-1. `undefined` if they are damaged. */
const decodeHeaders = rememberingLast((latin1) => {
  const head = Buffer.from(latin1, 'latin1')
  const headers = new Map<string, string>()
  for (let at = 0; at < head.length; ) {
    const typeAt = at + 1 + head.readUInt8(at)
    const type = head[typeAt] ?? -1
    const size = VALUE_SIZES[type] ?? (typeAt + 3 > head.length ? undefined : 2 + head.readUInt16BE(typeAt + 1))
    if (size === undefined) return undefined
    const end = typeAt + 1 + size
    if (type === STRING_TYPE) headers.set(head.toString('utf8', at + 1, typeAt), head.toString('utf8', typeAt + 3, end))
    at = end
  }
  return headers
})

/** The text form of a frame is its headers as a JSON object, a newline, and its payload. */
function fromText(text: string): Buffer {
  const newline = text.indexOf('\n')
  const [headers, written] = [text.slice(0, newline), text.slice(newline + 1)]
  const [head, payload] = [encodeHeaders(headers), headers.includes(`"${CHUNK}"`) ? closeChunk(written) : written]
  const frame = Buffer.allocUnsafe(PRELUDE + head.length + Buffer.byteLength(payload) + CHECKSUM)
  frame.writeUInt32BE(frame.length, 0)
  frame.writeUInt32BE(head.length, 4)
  frame.writeUInt32BE(crc32(frame.subarray(0, 8)), 8)
  frame.set(head, PRELUDE)
  frame.write(payload, PRELUDE + head.length)
  frame.writeUInt32BE(crc32(frame.subarray(0, -CHECKSUM)), frame.length - CHECKSUM)
  return frame
}

interface Message {
  headers: ReadonlyMap<string, string>
  /** The event that the payload holds. */
  event: string
  /** The payload in its text form. It differs from the event only in a chunk: see aws-chunks.ts. */
  text: string
}

/** `undefined` for a frame that is cut short or damaged. */
function decode(bytes: Uint8Array): Message | undefined {
  const frame = asBuffer(bytes)
  const payloadEnd = frame.length - CHECKSUM
  if (payloadEnd < PRELUDE || frame.readUInt32BE(payloadEnd) !== crc32(frame.subarray(0, payloadEnd))) return undefined
  const headersEnd = Math.min(PRELUDE + frame.readUInt32BE(4), payloadEnd)
  const headers = decodeHeaders(frame.toString('latin1', PRELUDE, headersEnd))
  const payload = frame.toString('utf8', headersEnd, payloadEnd)
  const opened = headers?.get(':event-type') === CHUNK ? openChunk(payload) : undefined
  return headers && { headers, event: payload, text: payload, ...opened }
}

/** An event's name is its `:event-type`. Failures are named by their `:exception-type`, which ends in `Exception`. */
export const awsEventStream: Framing = {
  name: 'aws-event-stream',
  contentType: 'application/vnd.amazon.eventstream',
  splitter: () => splitterOf(endsByLength()),
  read(frame) {
    const message = decode(frame)
    if (!message) return []
    const { headers } = message
    if (headers.get(':message-type') === 'error') {
      const name = `${headers.get(':error-code')?.replace(/Exception$/, '') ?? 'unknown'}Exception`
      return [{ name, data: JSON.stringify({ message: headers.get(':error-message') }) }]
    }
    return [{ name: headers.get(':exception-type') ?? headers.get(':event-type') ?? null, data: message.event }]
  },
  write: (events) =>
    events.map(({ name, data }) => {
      const type = name?.endsWith('Exception') ? 'exception' : 'event'
      const headers = { [`:${type}-type`]: name ?? '', ':content-type': 'application/json', ':message-type': type }
      return fromText(`${JSON.stringify(headers)}\n${name === CHUNK ? chunkOf(data) : data}`)
    }),
  toText(frame) {
    const message = decode(frame)
    const text = message && `${JSON.stringify(Object.fromEntries(message.headers))}\n${message.text}`
    return text !== undefined && fromText(text).equals(frame) ? text : undefined
  },
  fromText,
}
