import { RESTORE } from '../cassette/format/yaml/syntax.ts'
import { invalidFile } from '../core/errors.ts'
import { lineAt } from '../core/files.ts'
import { syntaxErrorOffset } from '../core/json/syntax.ts'
import { parseJson } from '../core/json/values.ts'
import { LIMITS, TOO_DEEP, TOO_MANY_TOKENS } from '../core/limits.ts'
import { type Fields, isFields, type Tree } from './tree.ts'

export function parseJsonTree(text: string, path: string): Tree {
  const excess = excessIn(text)
  if (excess) throw invalidFile(path, excess.problem, lineAt(text, excess.offset))
  const root = parseJson(text)
  if (root === undefined) throw syntaxError(text, path)
  return { root, lineOf: (fields) => lineOfObject(text, ordinalOf(fields, root)) }
}

/** Where JSON text first passes a limit, found without building any value. */
export function excessIn(text: string): { problem: string; offset: number } | undefined {
  let depth = 0
  let tokens = 0
  for (const offset of punctuation(text)) {
    const char = text[offset]
    if (char === '{' || char === '[') depth++
    else if (char !== ',') depth--
    if (depth > LIMITS.depth) return { problem: TOO_DEEP, offset }
    if (++tokens > LIMITS.tokens) return { problem: TOO_MANY_TOKENS, offset }
  }
  return undefined
}

/** The offsets of the brackets and commas outside strings. */
function* punctuation(text: string): Generator<number> {
  const mark = /["{}[\],]/g
  while (mark.test(text)) {
    const at = mark.lastIndex - 1
    if (text[at] === '"') mark.lastIndex = endOfString(text, at)
    else yield at
  }
}

function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0
    while (text[quote - backslashes - 1] === '\\') backslashes++
    if (backslashes % 2 === 0) return quote + 1
  }
  return text.length
}

/** How many objects open before this one. `JSON.parse` keeps no positions, and only an error needs one. */
function ordinalOf(target: Fields, root: unknown): number {
  let ordinal = 0
  const find = (value: unknown): boolean => {
    if (value === target) return true
    if (Array.isArray(value)) return value.some(find)
    if (!isFields(value)) return false
    ordinal++
    return Object.values(value).some(find)
  }
  return find(root) ? ordinal : -1
}

function lineOfObject(text: string, ordinal: number): number | undefined {
  let seen = 0
  for (const offset of punctuation(text)) if (text[offset] === '{' && seen++ === ordinal) return lineAt(text, offset)
  return undefined
}

function syntaxError(text: string, path: string): Error {
  // V8's message can quote the file, secrets and all, so only the position is taken from it.
  const offset = syntaxErrorOffset(text)
  const end = text.trimEnd().length
  const problem = offset >= end ? 'the JSON ends too early' : 'this is not valid JSON'
  return invalidFile(path, `${problem}. ${RESTORE}`, lineAt(text, Math.min(offset, end)))
}
