import { LIMITS, mebibytes } from '../core/limits.ts'
import { type Budget, FormatError } from './budget.ts'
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

const [LF, SPACE, QUOTE, DASH, ZERO, BACKSLASH] = [0x0a, 0x20, 0x22, 0x2d, 0x30, 0x5c]
/** What a frame costs in memory besides its bytes. */
const FRAME_BYTES = 96
/** Small enough that the allocator reuses freed memory, and need not map fresh pages. */
const SLAB_BYTES = 64 * 1024

export function readShapes(block: string, shared: string[], budget: Budget): Shape[] {
  return block
    .trimEnd()
    .split('\n')
    .map((line) => {
      const whole = line.replace(REFERENCE, (_all, index) => {
        const value = shared[Number(index)]
        if (value === undefined) throw new FormatError(`"shared" has no line ${index}, counting from 0.`)
        budget.spend(value.length)
        return value
      })
      const parts = whole.split(HOLE).map((part) => Buffer.from(unescapeShapePart(part)))
      return { parts, size: parts.reduce((sum, part) => sum + part.length, 0) }
    })
}

/** Works on bytes and writes straight into shared slabs, since this is most of the time that loading takes. */
export function unpack(shapes: Shape[], block: string, budget: Budget): Unpacked {
  const rows = Buffer.from(`${unescapeRows(block).trimEnd()}\n`)
  const frames: Uint8Array[] = []
  const delays: number[] = []
  let timed = true
  let memory = new ArrayBuffer(0)
  let slab = new Uint8Array(memory)
  let used = 0
  let total = 0
  let at = 0

  const fail = (problem: string) => new FormatError(problem, frames.length)
  const skipSpaces = () => {
    while (rows[at] === SPACE) at++
  }
  const readCount = () => {
    const start = at
    let value = 0
    for (let digit = (rows[at] as number) - ZERO; digit >= 0 && digit <= 9; digit = (rows[++at] as number) - ZERO) {
      value = value * 10 + digit
    }
    if (at === start || at - start > 15)
      throw fail('a row of "events" starts with a delay (or "-") and the number of a shape.')
    skipSpaces()
    return value
  }

  for (; at < rows.length; at++) {
    skipSpaces()
    if (rows[at] === LF) continue
    if (rows[at] === DASH) {
      timed = false
      at++
      skipSpaces()
    } else delays.push(readCount())
    const shape = shapes[readCount()]
    if (!shape) throw fail(`this row names a shape past the last, which is ${shapes.length - 1}.`)

    let lineEnd = at
    while (rows[lineEnd] !== LF) lineEnd++
    const most = shape.size + lineEnd - at
    if (used + most > slab.length) {
      // A guess at the rest of the stream from this row, so that a short stream takes a small slab.
      const guess = Math.ceil((most * (rows.length - at)) / (lineEnd - at + 12))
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
      if (rows[at] === QUOTE) {
        do {
          if (rows[at] === BACKSLASH) slab[used++] = rows[at++] as number
          slab[used++] = rows[at++] as number
        } while (at < lineEnd && rows[at] !== QUOTE)
        if (at >= lineEnd) throw fail('a string in this row has no closing quote.')
        slab[used++] = rows[at++] as number
      } else while (at < lineEnd && rows[at] !== SPACE) slab[used++] = rows[at++] as number
      skipSpaces()
    }
    if (at !== lineEnd) throw fail(`this row has more values than the ${parts.length - 1} that its shape takes.`)

    total += used - start
    if (total > LIMITS.bodyBytes)
      throw fail(`this body unpacks to more than the limit of ${mebibytes(LIMITS.bodyBytes)}.`)
    frames.push(new Uint8Array(memory, start, used - start))
  }
  budget.spend(total + frames.length * FRAME_BYTES)
  return { frames, delays: timed ? delays : null }
}
