import { isUtf8 } from 'node:buffer'
import { createParser } from 'eventsource-parser'
import { asBuffer, type FrameEndFinder, type Framing, type RawEvent, splitterOf } from './framing.ts'

const LF = 0x0a
const CR = 0x0d

const decode = (frame: Uint8Array) => asBuffer(frame).toString()

const asText = {
  toText: (frame: Uint8Array) => (isUtf8(frame) ? decode(frame) : undefined),
  fromText: (text: string) => Buffer.from(text),
}

function unnamed(text: string): RawEvent[] {
  const data = text.trim()
  return data === '' ? [] : [{ name: null, data }]
}

/** Ends a frame at each blank line. A stream whose lines end in a lone CR is one frame, which `read` still parses. */
function endsAtBlankLines(): FrameEndFinder {
  let lineIsBlank = false
  return (bytes, from) => {
    for (let start = from; start < bytes.length; ) {
      const lf = bytes.indexOf(LF, start)
      const length = (lf < 0 ? bytes.length : lf) - start
      if (length > 1 || (length === 1 && bytes[start] !== CR)) lineIsBlank = false
      if (lf < 0) break
      const ends = lineIsBlank
      lineIsBlank = !ends
      start = lf + 1
      if (ends) return start
    }
    return -1
  }
}

/** Nearly every frame is one line of data, with or without a name before it. */
const USUAL_FRAME = /^(?:event: ([^\r\n]+)\n)?data: ([^\r\n]*)\n\n$/

function readEvents(frame: string): RawEvent[] {
  const usual = USUAL_FRAME.exec(frame)
  if (usual) return [{ name: usual[1] ?? null, data: usual[2] as string }]
  const events: RawEvent[] = []
  const parser = createParser({ onEvent: ({ event, data }) => events.push({ name: event || null, data }) })
  // The parser withholds a last event that lacks its blank line, and providers do send those.
  parser.feed(`${frame.replace(/^\ufeff/, '')}\n\n`)
  return events
}

export function sseFrame({ name, data }: RawEvent): Uint8Array {
  return Buffer.from(`${name === null ? '' : `event: ${name}\n`}data: ${data.replaceAll('\n', '\ndata: ')}\n\n`)
}

/** https://html.spec.whatwg.org/multipage/server-sent-events.html#event-stream-interpretation */
export const sse: Framing = {
  name: 'sse',
  contentType: 'text/event-stream',
  splitter: () => splitterOf(endsAtBlankLines()),
  read: (frame) => readEvents(decode(frame)),
  write: (events) => events.map(sseFrame),
  ...asText,
}

export const ndjson: Framing = {
  name: 'ndjson',
  contentType: 'application/x-ndjson',
  splitter: () => splitterOf((bytes, from) => bytes.indexOf(LF, from) + 1 || -1),
  read: (frame) => unnamed(decode(frame)),
  write: (events) => events.map(({ data }) => Buffer.from(`${data}\n`)),
  ...asText,
}

/**
 * Ends a frame after each element of the outer array. It reads the bytes itself, since decoding each chunk for
 * `JsonTokenizer` makes reading such a reply about 7% slower.
 */
function endsAfterElements(): FrameEndFinder {
  let depth = 0
  let inString = false
  let escaped = false
  return (bytes, from) => {
    for (let at = from; at < bytes.length; at++) {
      const char = String.fromCharCode(bytes[at] as number)
      if (escaped) escaped = false
      else if (char === '"') inString = !inString
      else if (inString) escaped = char === '\\'
      else if (char === '{' || char === '[') depth++
      else if ((char === '}' || char === ']') && --depth === 1) return at + 1
    }
    return -1
  }
}

/** One JSON array that is sent an element at a time. */
export const jsonArray: Framing = {
  name: 'json-array',
  contentType: 'application/json',
  splitter: () => splitterOf(endsAfterElements()),
  read: (frame) => unnamed(decode(frame).replace(/^[\s[,\]]+/, '')),
  write: (events) => [
    ...events.map(({ data }, i) => Buffer.from(`${i === 0 ? '[' : ',\r\n'}${data}`)),
    Buffer.from(events.length > 0 ? '\n]' : '[]'),
  ],
  ...asText,
}

/** A body that is not a stream. */
export const whole: Framing = {
  name: 'whole',
  contentType: 'application/json',
  splitter: () => splitterOf(() => -1),
  read: (frame) => unnamed(decode(frame)),
  write: (events) => events.map(({ data }) => Buffer.from(data)),
  ...asText,
}
