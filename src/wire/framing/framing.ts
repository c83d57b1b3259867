// A framing says how a response body divides into frames, and what event each frame holds. In SSE:
//
//   the frame  "event: ping\ndata: {}\n\n"   holds the event  { name: 'ping', data: '{}' }
//
// A cassette stores frames and not network chunks, so a recording does not depend on how the bytes happened to arrive.

/** One message of a stream, before its data is parsed. */
export interface RawEvent {
  name: string | null
  data: string
}

/** Cuts bytes into frames as they arrive. The frames, joined, are exactly the bytes, however those were split. */
export interface Splitter {
  push(bytes: Uint8Array): Uint8Array[]
  /** What is left at the end of the body: an unterminated frame, or nothing. */
  end(): Uint8Array[]
}

export type FramingName = 'sse' | 'ndjson' | 'json-array' | 'aws-event-stream' | 'whole'

/** How a body is divided into events. A frame is one event's bytes, with its separators. */
export interface Framing {
  name: FramingName
  contentType: string
  splitter(): Splitter
  /** The events in a frame: one, or none for a comment or a separator. */
  read(frame: Uint8Array): RawEvent[]
  /** The frames of a whole body. */
  write(events: RawEvent[]): Uint8Array[]
  /** A frame as text that can be edited and stored. `undefined` unless `fromText` gives back the same bytes. */
  toText(frame: Uint8Array): string | undefined
  fromText(text: string): Uint8Array
}

/**
 * Finds the ends of frames. It sees each byte once, keeps what it needs between calls,
 * and gives the offset just past the next frame's end at or after `from`, or -1.
 */
export type FrameEndFinder = (bytes: Buffer, from: number) => number

export function splitterOf(nextEnd: FrameEndFinder): Splitter {
  let held: Uint8Array[] = []
  const release = (last: Uint8Array[]) => {
    const frame = Buffer.concat([...held, ...last])
    held = []
    return frame
  }
  return {
    push(chunk) {
      const bytes = asBuffer(chunk)
      const frames: Uint8Array[] = []
      let start = 0
      while (start < bytes.length) {
        const end = nextEnd(bytes, start)
        if (end < 0) break
        const last = end - start === bytes.length ? bytes : bytes.subarray(start, end)
        frames.push(held.length > 0 ? release([last]) : last)
        start = end
      }
      if (start < bytes.length) held.push(bytes.subarray(start))
      return frames
    },
    end: () => (held.length > 0 ? [release([])] : []),
  }
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)
}

const BATCH = 500

/** A body's frames a few hundred at a time, so that work on a long stream never holds all of it as text. */
export function* batchesOf(frames: Uint8Array[]): Generator<Uint8Array[]> {
  for (let from = 0; from < frames.length; from += BATCH) yield frames.slice(from, from + BATCH)
}
