// Shapes and rows are lines of a YAML block, so these marks stand for what a line cannot hold:
//
//   §     a hole                        ¶      a line feed               ¬             a carriage return
//   ¤a7;  a character by its code       ¤$id;  the reply's value "id"    ¤@long-3fa1;  a line of `shared`
import { FormatError } from '../errors.ts'
import { FRAGILE } from '../yaml/write.ts'

/** Where a shape takes the next literal of a row. */
export const HOLE = '§'

const IN_SHAPE = new RegExp(`[§¶¬¤\\n\\r]|${FRAGILE.source}`, 'gu')
const IN_ROW = new RegExp(`¤|${FRAGILE.source}`, 'gu')

const coded = (char: string) => `¤${char.charCodeAt(0).toString(16)};`

export function escapeShapePart(text: string): string {
  return text.replace(IN_SHAPE, (char) => (char === '\n' ? '¶' : char === '\r' ? '¬' : coded(char)))
}

/** A blank at either end of a line would not survive. */
export function escapeEdges(line: string): string {
  return line.replace(/^\s|\s$/g, coded)
}

export function escapeRows(text: string): string {
  return text.replace(IN_ROW, coded)
}

export function unescapeRows(text: string): string {
  if (!text.includes('¤')) return text
  return text.replace(/¤(?:([\da-f]{1,4});)?/g, (_all, code) => {
    if (code) return String.fromCharCode(Number.parseInt(code, 16))
    throw new FormatError('"¤" starts a character code such as ¤a4; and cannot stand alone.')
  })
}

export function unescapeShapePart(text: string): string {
  return unescapeRows(text.replaceAll('¶', '\n').replaceAll('¬', '\r'))
}

/** Stands for a line of the cassette's `shared` block. */
export const reference = (name: string): string => `¤@${name};`
export const REFERENCE = /¤@([\w-]+);/g

/** Stands for a value that each reply gives once, above its rows. */
export const namedValue = (name: string): string => `¤$${name};`
export const NAMED_VALUE = /¤\$(\w+);/

const SHAPE_LABEL = String.raw`(?:\d+|[\w.]+-[\da-f]{4,})`
const STREAM_LINE = new RegExp(String.raw`¶|^\s*(?:(?:\d+|-) ${SHAPE_LABEL} |\d+ ")|^ {6}\w+ = "`)

/** Whether a line of a cassette looks like a shape, a row or a reply's value, for code that searches the file's text. */
export const isLineOfStream = (line: string): boolean => STREAM_LINE.test(line)
