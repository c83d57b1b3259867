// Rebuilds the frames of a stream from its shapes and rows. pack.ts has an example.
import { LIMITS, mebibytes } from '../../../core/limits.ts'
import { type ExpansionLimit, FormatError } from '../errors.ts'
import { HOLE, REFERENCE, unescapeRows, unescapeShapePart } from './shape-text.ts'

export interface Unpacked {
  frames: Uint8Array[]
  delays: number[] | null
}

interface Shape {
  /** The bytes before, between and after its holes. */
  parts: Uint8Array[]
  size: number
}

const LF = 0x0a
const SPACE = 0x20
const QUOTE = 0x22
const DASH = 0x2d
const ZERO = 0x30
const BACKSLASH = 0x5c

/** What a frame costs in memory besides its bytes. */
const FRAME_BYTES = 96
/** Small enough that the allocator reuses freed memory, and need not map fresh pages. */
const SLAB_BYTES = 64 * 1024

export function readShapes(block: string, shared: string[], limit: ExpansionLimit): Shape[] {
  return block
    .trimEnd()
    .split('\n')
    .map((line) => {
      const whole = line.replace(REFERENCE, (_all, index) => {
        const value = shared[Number(index)]
        if (value === undefined) throw new FormatError(`"shared" has no line ${index}, counting from 0.`)
        limit.count(value.length)
        return value
      })
      const parts = whole.split(HOLE).map((part) => Buffer.from(unescapeShapePart(part)))
      return { parts, size: parts.reduce((sum, part) => sum + part.length, 0) }
    })
}

/** The rows of the stream being unpacked, as bytes. It is reused, except for a long stream. */
const scratch = Buffer.allocUnsafe(128 * 1024)

const BAD_START = 'a row of "events" starts with a delay (or "-") and the number of a shape.'

/**
 * This is the hot loop of loading a cassette. It reads bytes and writes straight into slabs that the frames share,
 * and so it finds the end of a string itself. With `JsonTokenizer` and a buffer for each frame, it takes over three times as long.
 */
export function unpack(shapes: Shape[], block: string, limit: ExpansionLimit): Unpacked {
  const text = unescapeRows(block)
  // Three bytes a character is always enough, and measuring would take as long as encoding.
  const rows = 3 * text.length < scratch.length ? scratch : Buffer.allocUnsafe(3 * text.length + 1)
  const end = rows.write(text)
  rows[end] = LF
  const frames: Uint8Array[] = []
  const delays: number[] = []
  const fail = (problem: string) => new FormatError(problem, frames.length)
  let memory = new ArrayBuffer(0)
  let slab = new Uint8Array(memory)
  let used = 0
  let total = 0

  for (let at = 0; at < end; at++) {
    at = pastSpaces(rows, at)
    if (rows[at] === LF) continue
    const delayEnd = rows[at] === DASH ? at + 1 : pastDigits(rows, at)
    const indexStart = pastSpaces(rows, delayEnd)
    const indexEnd = pastDigits(rows, indexStart)
    if (indexStart === delayEnd || indexEnd === indexStart || delayEnd - at > 15) throw fail(BAD_START)
    if (rows[at] !== DASH) delays.push(numberAt(rows, at, delayEnd))
    const shape = shapes[numberAt(rows, indexStart, indexEnd)]
    if (!shape) throw fail(`this row names a shape past the last, which is ${shapes.length - 1}.`)
    at = pastSpaces(rows, indexEnd)

    let lineEnd = at
    while (rows[lineEnd] !== LF) lineEnd++
    const most = shape.size + lineEnd - at
    if (used + most > slab.length) {
      // A guess at the rest of the stream from this row, so that a short stream takes a small slab.
      const guess = Math.ceil((most * (end - at)) / (lineEnd - at + 12))
      memory = new ArrayBuffer(Math.max(most, Math.min(guess, SLAB_BYTES)))
      slab = new Uint8Array(memory)
      used = 0
    }

    const start = used
    const { parts } = shape
    for (let i = 0; ; i++) {
      const part = parts[i] as Uint8Array
      slab.set(part, used)
      used += part.length
      if (i === parts.length - 1) break
      if (at === lineEnd) throw fail(`this row has ${i} values, and its shape takes ${parts.length - 1}.`)
      const valueEnd = pastValue(rows, at, lineEnd)
      if (valueEnd > lineEnd) throw fail('a string in this row has no closing quote.')
      while (at < valueEnd) slab[used++] = rows[at++] as number
      at = pastSpaces(rows, at)
    }
    if (at !== lineEnd) throw fail(`this row has more values than the ${parts.length - 1} that its shape takes.`)

    total += used - start
    if (total > LIMITS.bodyBytes)
      throw fail(`this body unpacks to more than the limit of ${mebibytes(LIMITS.bodyBytes)}.`)
    frames.push(new Uint8Array(memory, start, used - start))
  }
  limit.count(total + frames.length * FRAME_BYTES)
  return { frames, delays: delays.length === frames.length ? delays : null }
}

function pastSpaces(rows: Uint8Array, from: number): number {
  let at = from
  while (rows[at] === SPACE) at++
  return at
}

function pastDigits(rows: Uint8Array, from: number): number {
  let at = from
  while ((rows[at] as number) >= ZERO && (rows[at] as number) <= ZERO + 9) at++
  return at
}

function numberAt(rows: Uint8Array, from: number, to: number): number {
  let value = 0
  for (let at = from; at < to; at++) value = value * 10 + (rows[at] as number) - ZERO
  return value
}

/** The offset after the literal that starts at `from`. It is past `lineEnd` if a string is left open. */
function pastValue(rows: Uint8Array, from: number, lineEnd: number): number {
  let at = from + 1
  if (rows[from] !== QUOTE) {
    while (at < lineEnd && rows[at] !== SPACE) at++
    return at
  }
  while (at < lineEnd && rows[at] !== QUOTE) at += rows[at] === BACKSLASH ? 2 : 1
  return at + 1
}
