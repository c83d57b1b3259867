// Rebuilds the frames of a stream from its shapes and rows. pack.ts has an example.

import { parseJson } from '../../../core/json/values.ts'
import { LIMITS, mebibytes } from '../../../core/limits.ts'
import { excerpt } from '../../../core/text/printable.ts'
import { type ExpansionLimit, FormatError } from '../errors.ts'
import { unescapeRows } from './shape-text.ts'
import { type Shape, shapeOf, type Template } from './shapes.ts'

export interface Unpacked {
  frames: Uint8Array[]
  delays: number[] | null
}

/** A reply's own shapes, by number, or the cassette's, by name. */
export type Templates = Template[] | Map<string, Template>

const LF = 0x0a
const SPACE = 0x20
const QUOTE = 0x22
const DASH = 0x2d
const ZERO = 0x30
const BACKSLASH = 0x5c
const LETTER_N = 0x6e

/** What a frame costs in memory besides its bytes. */
const FRAME_BYTES = 96
/** Small enough that the allocator reuses freed memory, and need not map fresh pages. */
const SLAB_BYTES = 64 * 1024

/** The rows of the stream being unpacked, as bytes. It is reused, except for a long stream. */
const scratch = Buffer.allocUnsafe(128 * 1024)

const BAD_START = 'a row of "events" starts with a delay (or "-") and its shape.'
const NO_JSON =
  'a value here is no JSON. Put text in straight double quotes, and write \\" for a quote and \\\\ for a backslash.'

/** What the lines of one reply have said so far about its shapes. */
class ReplyShapes {
  /** The shape of the rows that name none. */
  heading: Shape | undefined
  readonly #templates: Templates
  readonly #limit: ExpansionLimit
  readonly #values = new Map<string, string>()
  readonly #shapes = new Map<string | number, Shape>()

  constructor(templates: Templates, limit: ExpansionLimit) {
    this.#templates = templates
    this.#limit = limit
  }

  get(label: string | number): Shape {
    let shape = this.#shapes.get(label)
    if (!shape) {
      shape = shapeOf(this.#template(label), this.#values, this.#limit)
      this.#shapes.set(label, shape)
    }
    return shape
  }

  /** Takes a line that is no row: a value, `id = "c1"`, or a heading, `text-3fa1:`. */
  declare(line: string): void {
    const [, name = '', value] = /^(\w+) *= *(.*)$/s.exec(line) ?? []
    if (value !== undefined) {
      if (this.#values.has(name)) throw new FormatError(`this reply already has a value "${excerpt(name)}".`)
      if (parseJson(value) === undefined) throw new FormatError(NO_JSON)
      this.#values.set(name, value)
    } else if (line.endsWith(':')) this.heading = this.get(line.slice(0, -1))
    else throw new FormatError(BAD_START)
  }

  #template(label: string | number): Template {
    const templates = this.#templates
    const template = Array.isArray(templates) ? templates[Number(label)] : templates.get(String(label))
    if (template) return template
    if (Array.isArray(templates))
      throw new FormatError(`this row names a shape past the last, which is ${templates.length - 1}.`)
    throw new FormatError(`"shapes" has no line "${excerpt(String(label))}".`)
  }
}

/** With `isLenient`, a row may hold the broken strings and numbers that format 1 took from streams that were no JSON. */
export function unpack(templates: Templates, block: string, limit: ExpansionLimit, isLenient = false): Unpacked {
  const place = { row: 0 }
  try {
    return unpackRows(templates, unescapeRows(block), limit, isLenient, place)
  } catch (error) {
    throw error instanceof FormatError ? new FormatError(error.message, place.row) : error
  }
}

/** Which line of a block of rows holds the event with this index. */
export function rowOfEvent(block: string, event: number): number {
  return block.split('\n').flatMap((line, row) => (/^ *[\d-]/.test(line) ? row : []))[event] ?? 0
}

/**
 * This is the hot loop of loading a cassette. It reads bytes and writes straight into slabs that the frames share,
 * and so it finds the end of a string itself. With `JsonTokenizer` and a buffer for each frame, it takes over three times as long.
 */
function unpackRows(
  templates: Templates,
  text: string,
  limit: ExpansionLimit,
  isLenient: boolean,
  place: { row: number },
): Unpacked {
  // Three bytes a character is always enough, and measuring would take as long as encoding.
  const rows = 3 * text.length < scratch.length ? scratch : Buffer.allocUnsafe(3 * text.length + 1)
  const end = rows.write(text)
  rows[end] = LF
  const frames: Uint8Array[] = []
  const delays: number[] = []
  const shapes = new ReplyShapes(templates, limit)
  const isNamed = !Array.isArray(templates)
  let memory = new ArrayBuffer(0)
  let slab = new Uint8Array(memory)
  let used = 0
  let total = 0

  for (let at = 0; at < end; at++, place.row++) {
    const lineStart = at
    at = pastSpaces(rows, at)
    let lineEnd = at
    while (rows[lineEnd] !== LF) lineEnd++
    if (at === lineEnd) continue
    if (isNamed && isLetter(rows[at])) {
      shapes.declare(rows.toString('utf8', at, lineEnd).trimEnd())
      at = lineEnd
      continue
    }

    const delayEnd = rows[at] === DASH ? at + 1 : pastDigits(rows, at)
    if (delayEnd === at || delayEnd - at > 15 || (rows[delayEnd] as number) > SPACE) throw new FormatError(BAD_START)
    if (rows[at] !== DASH) delays.push(numberAt(rows, at, delayEnd))
    at = pastSpaces(rows, delayEnd)
    const labelEnd = isNamed ? pastName(rows, at, lineEnd) : pastDigits(rows, at)
    const shape =
      labelEnd === at
        ? shapes.heading
        : shapes.get(isNamed ? rows.toString('utf8', at, labelEnd) : numberAt(rows, at, labelEnd))
    if (!shape) throw new FormatError(BAD_START)
    at = pastSpaces(rows, labelEnd)

    const most = shape.size + lineEnd - at
    if (used + most > slab.length) {
      // A guess at the rest of the stream from this row, so that a short stream takes a small slab.
      const guess = Math.ceil((most * (end - lineStart)) / (lineEnd - lineStart))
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
      if (at === lineEnd) throw new FormatError(`this row has ${i} values, and its shape takes ${parts.length - 1}.`)
      const length = copyValue(rows, at, lineEnd, slab, used, isLenient)
      used += length
      at += length
      at = pastSpaces(rows, at)
    }
    if (at !== lineEnd)
      throw new FormatError(`this row has more values than the ${parts.length - 1} that its shape takes.`)

    total += used - start
    if (total > LIMITS.bodyBytes)
      throw new FormatError(`this body unpacks to more than the limit of ${mebibytes(LIMITS.bodyBytes)}.`)
    frames.push(new Uint8Array(memory, start, used - start))
  }
  limit.count(total + frames.length * FRAME_BYTES)
  return { frames, delays: delays.length === frames.length ? delays : null }
}

/**
 * Copies the value that starts at `from` to `slab`, and gives its length. Nearly every value is a whole number or a
 * string with no escape but `\n`, and only the others are parsed to see that they are JSON.
 */
function copyValue(
  rows: Buffer,
  from: number,
  lineEnd: number,
  slab: Uint8Array,
  to: number,
  isLenient: boolean,
): number {
  const shift = to - from
  let at = from
  let isPlain = true
  if (rows[at] === QUOTE) {
    slab[shift + at++] = QUOTE
    for (let isEscaped = false; isEscaped || rows[at] !== QUOTE; at++) {
      if (at === lineEnd) throw new FormatError('a string in this row has no closing quote.')
      const byte = rows[at] as number
      if (byte < SPACE || (isEscaped && byte !== LETTER_N)) isPlain = false
      isEscaped = !isEscaped && byte === BACKSLASH
      slab[shift + at] = byte
    }
    slab[shift + at++] = QUOTE
  } else {
    for (; at < lineEnd && rows[at] !== SPACE; at++) slab[shift + at] = rows[at] as number
    isPlain = pastDigits(rows, from) === at && (rows[from] !== ZERO || at === from + 1)
  }
  if (!isPlain) checkValue(rows.toString('utf8', from, at), isLenient)
  return at - from
}

function checkValue(value: string, isLenient: boolean): void {
  if (parseJson(value) === undefined && !(isLenient && /^"|^-?\d[\d.eE+-]*$/.test(value)))
    throw new FormatError(NO_JSON)
}

function isLetter(byte = 0): boolean {
  return (byte >= 0x41 && byte <= 0x5a) || (byte >= 0x61 && byte <= 0x7a)
}

/** A shape's name starts with a letter and has a dash, which tells it from a value such as `null`. */
function pastName(rows: Uint8Array, from: number, lineEnd: number): number {
  if (!isLetter(rows[from])) return from
  let at = from
  let hasDash = false
  for (; at < lineEnd && rows[at] !== SPACE; at++) hasDash ||= rows[at] === DASH
  return hasDash ? at : from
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
