// Positions inside JSON text. Editing the text in place, not a parsed copy, keeps every other byte as it was.
import { countWhile } from '../search.ts'
import { JsonTokenizer } from './tokenizer.ts'
import type { JsonPath } from './values.ts'

export interface Span {
  start: number
  end: number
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
  return (offset) => offset + (extra[countWhile(decodedAt.length, (i) => (decodedAt[i] as number) < offset)] as number)
}

export const pathKey = (path: JsonPath): string => path.join('\0')

/** Each value of a valid document, as it ends, with its quotes or brackets. `path` is one array that keeps changing. */
export function* valuesIn(text: string): Generator<Span & { path: JsonPath }> {
  const path: JsonPath = []
  const openedAt: number[] = []
  let expectsKey = false
  for (const token = new JsonTokenizer(text); token.next(); ) {
    const { kind, start, end } = token
    const step = path.at(-1)
    if (kind === '{' || kind === '[') {
      openedAt.push(start)
      path.push(kind === '{' ? '' : 0)
    } else if (kind === '}' || kind === ']') {
      path.pop()
      yield { path, start: openedAt.pop() ?? 0, end }
    } else if (kind === ',') {
      if (typeof step === 'number') path[path.length - 1] = step + 1
    } else if (expectsKey) path[path.length - 1] = decodeLiteral(text.slice(start + 1, end - 1))
    else if (kind !== ':') yield { path, start, end }
    expectsKey = kind === '{' || (kind === ',' && typeof step === 'string')
  }
}

/** Where each number, string (inside its quotes) and array (inside its brackets) of a valid document is, by `pathKey`. */
export function spansByPath(text: string): Map<string, Span> {
  const spans = new Map<string, Span>()
  for (const { path, start, end } of valuesIn(text)) {
    const first = text[start] as string
    if (first === '"' || first === '[') spans.set(pathKey(path), { start: start + 1, end: end - 1 })
    else if (/[-\d]/.test(first)) spans.set(pathKey(path), { start, end })
  }
  return spans
}
