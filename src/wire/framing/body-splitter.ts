// Chooses a body's framing from its first bytes and its content type.
import { awsEventStream } from './aws-event-stream.ts'
import { asBuffer, type Framing, type Splitter } from './framing.ts'
import { jsonArray, ndjson, sse, whole } from './text-framings.ts'

/**
 * Providers mislabel bodies (a JSON error typed as an event stream, a stream with no type), so the first character
 * decides where it can. `undefined` while `start` is blank. Only a model call streams a JSON array.
 */
function detect(contentType: string, start: Uint8Array, isModelCall: boolean): Framing | undefined {
  const bytes = asBuffer(start)
  if (bytes.length === 0) return undefined
  // An AWS frame starts with its length, whose first byte is 0.
  if (contentType.includes(awsEventStream.contentType) ? bytes[0] !== 0x7b : isModelCall && bytes[0] === 0) {
    return awsEventStream
  }
  // Bytes above ASCII are skipped with the blanks: they may be part of a byte order mark.
  const byte = bytes.find((value) => value > 0x20 && value < 0x80)
  if (byte === undefined) return undefined
  const first = String.fromCharCode(byte)
  if (first === '{') return /ndjson|jsonl|json-seq/.test(contentType) ? ndjson : whole
  if (first === '[') return isModelCall ? jsonArray : whole
  return contentType.includes(sse.contentType) || (isModelCall && 'de:'.includes(first)) ? sse : whole
}

/** The framing of a body that is already cut into frames. */
export function framingOf(contentType: string | null | undefined, frames: Uint8Array[], isModelCall: boolean): Framing {
  for (const frame of frames) {
    const framing = detect(contentType?.toLowerCase() ?? '', frame, isModelCall)
    if (framing) return framing
  }
  return whole
}

/** Cuts any response body into frames, choosing the framing when the first bytes arrive. */
export class BodySplitter implements Splitter {
  framing: Framing = whole
  readonly #contentType: string
  readonly #isModelCall: boolean
  readonly #blank: Uint8Array[] = []
  #splitter: Splitter | undefined

  constructor(contentType: string | null | undefined, isModelCall: boolean) {
    this.#contentType = contentType?.toLowerCase() ?? ''
    this.#isModelCall = isModelCall
  }

  push(bytes: Uint8Array): Uint8Array[] {
    if (this.#splitter) return this.#splitter.push(bytes)
    this.#blank.push(bytes)
    const framing = detect(this.#contentType, bytes, this.#isModelCall)
    if (!framing) return []
    this.framing = framing
    this.#splitter = framing.splitter()
    return this.#splitter.push(Buffer.concat(this.#blank))
  }

  end(): Uint8Array[] {
    return this.#splitter?.end() ?? [Buffer.concat(this.#blank)].filter((rest) => rest.length > 0)
  }
}

export function splitBody(
  contentType: string | null | undefined,
  body: Uint8Array,
  isModelCall: boolean,
): Uint8Array[] {
  const splitter = new BodySplitter(contentType, isModelCall)
  return [...splitter.push(body), ...splitter.end()]
}

/** Framings whose text form is not their bytes, so that a stored stream has to name them. */
export const BINARY_FRAMINGS: readonly Framing[] = [awsEventStream]

/** A body's bytes for a quick search. A binary framing may encode its events, so it gives its text form. */
export function searchableBody({ headers, frames }: { headers: Record<string, string>; frames: Uint8Array[] }): Buffer {
  const framing = framingOf(headers['content-type'], frames, true)
  if (!BINARY_FRAMINGS.includes(framing)) return Buffer.concat(frames)
  return Buffer.concat(frames.map((frame) => Buffer.from(framing.toText(frame) ?? frame)))
}
