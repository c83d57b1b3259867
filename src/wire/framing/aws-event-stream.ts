// https://smithy.io/2.0/aws/amazon-eventstream.html
// A frame: total length, headers length, CRC of those 8 bytes, headers, payload, CRC of all before it.
import { crc32 } from 'node:zlib'
import { asObject, asString, parseJson } from '../../core/json.ts'
import { asBuffer, type Framing, type Scanner, splitterOf } from './framing.ts'

const PRELUDE = 12
const CHECKSUM = 4
const STRING_TYPE = 7
/** The size of a header's value, by type. Byte arrays (6) and strings (7) state their own. */
const VALUE_SIZES = [0, 0, 1, 2, 4, 8, undefined, undefined, 8, 16]

type StringHeaders = [name: string, value: string][]

function lengthScanner(): Scanner {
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

function encode(headers: StringHeaders, payload: string): Buffer {
  const head = Buffer.concat(
    headers.flatMap(([name, value]) => {
      const [key, text] = [Buffer.from(name), Buffer.from(value)]
      return [Buffer.of(key.length), key, Buffer.of(STRING_TYPE, text.length >> 8, text.length), text]
    }),
  )
  const frame = Buffer.concat([Buffer.alloc(PRELUDE), head, Buffer.from(payload), Buffer.alloc(CHECKSUM)])
  frame.writeUInt32BE(frame.length, 0)
  frame.writeUInt32BE(head.length, 4)
  frame.writeUInt32BE(crc32(frame.subarray(0, 8)), 8)
  frame.writeUInt32BE(crc32(frame.subarray(0, -CHECKSUM)), frame.length - CHECKSUM)
  return frame
}

/** `undefined` for a frame that is cut short or damaged. */
function decode(bytes: Uint8Array): { headers: StringHeaders; payload: string } | undefined {
  const frame = asBuffer(bytes)
  const payloadEnd = frame.length - CHECKSUM
  if (payloadEnd < PRELUDE || frame.readUInt32BE(payloadEnd) !== crc32(frame.subarray(0, payloadEnd))) return undefined
  const headersEnd = Math.min(PRELUDE + frame.readUInt32BE(4), payloadEnd)
  const headers: StringHeaders = []
  for (let at = PRELUDE; at < headersEnd; ) {
    const typeAt = at + 1 + frame.readUInt8(at)
    if (typeAt >= headersEnd) return undefined
    const type = frame.readUInt8(typeAt)
    const end = typeAt + 1 + (VALUE_SIZES[type] ?? 2 + frame.readUInt16BE(typeAt + 1))
    if (type === STRING_TYPE) {
      headers.push([frame.toString('utf8', at + 1, typeAt), frame.toString('utf8', typeAt + 3, end)])
    }
    at = end
  }
  return { headers, payload: frame.toString('utf8', headersEnd, payloadEnd) }
}

/** The text form of a frame is its headers as a JSON object, a newline, and its payload. */
function fromText(text: string): Buffer {
  const newline = text.indexOf('\n')
  const headers = Object.entries(asObject(parseJson(text.slice(0, newline))))
  return encode(
    headers.map(([name, value]) => [name, asString(value)]),
    text.slice(newline + 1),
  )
}

/** An event's name is its `:event-type`. Failures are named by their `:exception-type`, which ends in `Exception`. */
export const awsEventStream: Framing = {
  name: 'aws-event-stream',
  contentType: 'application/vnd.amazon.eventstream',
  splitter: () => splitterOf(lengthScanner()),
  read(frame) {
    const message = decode(frame)
    if (!message) return []
    const headers = new Map(message.headers)
    if (headers.get(':message-type') === 'error') {
      const name = `${headers.get(':error-code')?.replace(/Exception$/, '') ?? 'unknown'}Exception`
      return [{ name, data: JSON.stringify({ message: headers.get(':error-message') }) }]
    }
    return [{ name: headers.get(':exception-type') ?? headers.get(':event-type') ?? null, data: message.payload }]
  },
  write: (events) =>
    events.map(({ name, data }) => {
      const type = name?.endsWith('Exception') ? 'exception' : 'event'
      const headers: StringHeaders = [
        [`:${type}-type`, name ?? ''],
        [':content-type', 'application/json'],
        [':message-type', type],
      ]
      return encode(headers, data)
    }),
  toText(frame) {
    const message = decode(frame)
    const text = message && `${JSON.stringify(Object.fromEntries(message.headers))}\n${message.payload}`
    return text !== undefined && fromText(text).equals(frame) ? text : undefined
  },
  fromText,
}
