// Reads shapes: a reply's own, which its rows name by number, and the cassette's, which they name by name.
import { excerpt } from '../../../core/text/printable.ts'
import { type ExpansionLimit, FormatError } from '../errors.ts'
import { HOLE, NAMED_VALUE, REFERENCE, unescapeShapePart } from './shape-text.ts'

/** The texts before, between and after a shape's holes. In each, every second piece is the name of a reply's value. */
export type Template = string[][]

/** The long values that several shapes hold, by name. */
export type Shared = Map<string, string>

/** The lines of a block that each start with a name, as `read` makes them. */
export function readNamedLines<T>(block: string, read: (text: string) => T): Map<string, T> {
  const named = new Map<string, T>()
  for (const [row, line] of block.split('\n').entries()) {
    if (line === '') continue
    const name = /^[A-Za-z][\w.]*-[\w.-]+(?= )/.exec(line)?.[0]
    if (name === undefined)
      throw new FormatError('this line must start with a name that has a dash, such as text-1, and a space.', row)
    if (named.has(name)) throw new FormatError(`there is already a line named "${excerpt(name)}".`, row)
    named.set(name, atRow(row, read, line.slice(name.length + 1)))
  }
  return named
}

export function readNamedShapes(block: string, shared: Shared, limit: ExpansionLimit): Map<string, Template> {
  return readNamedLines(block, (line) => templateOf(line, shared, limit))
}

export function readNumberedShapes(block: string, shared: Shared, limit: ExpansionLimit): Template[] {
  const read = (line: string) => templateOf(line, shared, limit)
  return block
    .trimEnd()
    .split('\n')
    .map((line, row) => atRow(row, read, line))
}

function atRow<T>(row: number, read: (text: string) => T, text: string): T {
  try {
    return read(text)
  } catch (error) {
    throw error instanceof FormatError ? new FormatError(error.message, row) : error
  }
}

function templateOf(line: string, shared: Shared, limit: ExpansionLimit): Template {
  const whole = line.replace(REFERENCE, (_all, name) => {
    const value = shared.get(name)
    if (value === undefined) throw new FormatError(`"shared" has no line "${excerpt(name)}".`)
    limit.count(value.length)
    return value
  })
  return whole
    .split(HOLE)
    .map((part) => part.split(NAMED_VALUE).map((piece, i) => (i % 2 === 0 ? unescapeShapePart(piece) : piece)))
}

/** A shape with one reply's values filled in. */
export interface Shape {
  /** The bytes before, between and after its holes. */
  parts: Uint8Array[]
  size: number
}

export function shapeOf(template: Template, values: Map<string, string>, limit: ExpansionLimit): Shape {
  const textOf = (piece: string, i: number) => {
    const text = i % 2 === 0 ? piece : values.get(piece)
    if (text === undefined) throw new FormatError(`this shape needs a line "${excerpt(piece)} = …" above it.`)
    limit.count(text.length)
    return text
  }
  const parts = template.map((pieces) => Buffer.from(pieces.map(textOf).join('')))
  return { parts, size: parts.reduce((sum, part) => sum + part.length, 0) }
}
