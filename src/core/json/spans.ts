// Positions inside JSON text. Editing the text in place, not a parsed copy, keeps every other byte as it was.
import { type JsonPath, parseJson } from './values.ts'

export interface Span {
  start: number
  end: number
}

/** The offset of the quote that closes the string opened at `open`, or the text's length if none does. */
export function closingQuote(text: string, open: number): number {
  for (let at = text.indexOf('"', open + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let slashes = 0
    while (text[at - 1 - slashes] === '\\') slashes++
    if (slashes % 2 === 0) return at
  }
  return text.length
}

const ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g

/** The inside of a string literal, decoded. Broken escapes, as in a literal that was cut short, stay as they are. */
export function decodeLiteral(raw: string): string {
  return raw.includes('\\') ? raw.replace(ESCAPE, (sequence) => JSON.parse(`"${sequence}"`)) : raw
}

/** Turns offsets in a decoded literal into offsets in its raw form. */
export function rawOffsets(raw: string): (offset: number) => number {
  const decodedAt: number[] = []
  const extra = [0]
  for (const { index, 0: sequence } of raw.matchAll(ESCAPE)) {
    const before = extra.at(-1) as number
    decodedAt.push(index - before)
    extra.push(before + sequence.length - 1)
  }
  return (offset) => {
    let [low, high] = [0, decodedAt.length]
    while (low < high) {
      const middle = (low + high) >> 1
      if ((decodedAt[middle] as number) < offset) low = middle + 1
      else high = middle
    }
    return offset + (extra[low] as number)
  }
}

export const pathKey = (path: JsonPath): string => path.join('\0')

const NUMBER = /-?\d[\d.eE+-]*/y

/** Where each number, string (inside its quotes) and array (inside its brackets) of a valid document is, by `pathKey`. */
export function spansByPath(text: string): Map<string, Span> {
  const spans = new Map<string, Span>()
  const path: JsonPath = []
  const opened: number[] = []
  let expectsKey = false
  for (let at = 0; at < text.length; at++) {
    const char = text[at]
    if (char === '"') {
      const end = closingQuote(text, at)
      if (expectsKey) path[path.length - 1] = String(parseJson(text.slice(at, end + 1)))
      else spans.set(pathKey(path), { start: at + 1, end })
      expectsKey = false
      at = end
    } else if (char === '{' || char === '[') {
      opened.push(at)
      expectsKey = char === '{'
      path.push(expectsKey ? '' : 0)
    } else if (char === '}' || char === ']') {
      path.pop()
      const start = (opened.pop() ?? 0) + 1
      if (char === ']') spans.set(pathKey(path), { start, end: at })
      expectsKey = false
    } else if (char === ',') {
      const last = path.at(-1)
      if (typeof last === 'number') path[path.length - 1] = last + 1
      else expectsKey = true
    } else {
      NUMBER.lastIndex = at
      if (!NUMBER.test(text)) continue
      spans.set(pathKey(path), { start: at, end: NUMBER.lastIndex })
      at = NUMBER.lastIndex - 1
    }
  }
  return spans
}
