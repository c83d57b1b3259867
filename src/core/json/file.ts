// Reading a JSON file that may be broken or huge, and saying on which line.
import { createRequire } from 'node:module'
import { invalidFile } from '../errors.ts'
import { lineAt, rejectConflict } from '../files.ts'
import { LIMITS, TOO_DEEP, TOO_MANY_TOKENS } from '../limits.ts'
import { excerpt } from '../text/printable.ts'
import { valuesIn } from './spans.ts'
import { JsonTokenizer } from './tokenizer.ts'
import { type Json, type JsonPath, parseJson } from './values.ts'

/** The value in a JSON file, or an error that says where and how the file is broken. */
export function parseJsonFile(text: string, path: string, remedy: string): Json {
  if (text.trim() === '') throw invalidFile(path, `the file is empty. ${remedy}`)
  rejectConflict(text, path)
  const value = parseJson(text)
  if (value !== undefined) return value
  rejectPastLimits(text, path)
  const { offset, isCutShort } = findSyntaxError(text)
  const problem = isCutShort
    ? 'the JSON stops short, so the file was cut off'
    : `this is not JSON, at "${excerpt(text.slice(offset), 24)}"`
  throw invalidFile(path, `${problem}. ${remedy}`, lineAt(text, offset))
}

/** Where a text that is not JSON first goes wrong. The parser recurses, so check the text's limits first. */
export function findSyntaxError(source: string): { offset: number; isCutShort: boolean } {
  // Only a broken file needs the parser, and the callers are synchronous.
  const require = createRequire(import.meta.url)
  const { visit, printParseErrorCode }: typeof import('jsonc-parser') = require('jsonc-parser')
  const text = source.trimEnd()
  const found = { offset: text.length, isCutShort: false }
  const onError = (code: number, offset: number, length: number) => {
    const isUnfinished =
      printParseErrorCode(code).startsWith('UnexpectedEndOf') ||
      ['true', 'false', 'null', '-'].some((word) => word.startsWith(text.slice(offset)))
    found.offset = offset
    found.isCutShort = isUnfinished && offset + length >= text.length
    // Throwing is the only way to stop the parser at its first error.
    throw found
  }
  try {
    visit(text, { onError }, { disallowComments: true })
  } catch (thrown) {
    if (thrown !== found) throw thrown
  }
  return found
}

/** Where JSON text first passes the limit on nesting or on tokens. No value is built. */
export function findPastLimits(text: string): { problem: string; offset: number } | undefined {
  let count = 0
  for (const token = new JsonTokenizer(text); token.next(); ) {
    if (token.depth > LIMITS.depth) return { problem: TOO_DEEP, offset: token.start }
    // Brackets and commas are enough to bound the number of values.
    const counts = token.kind !== 'string' && token.kind !== 'word' && token.kind !== ':'
    if (counts && ++count > LIMITS.tokens) return { problem: TOO_MANY_TOKENS, offset: token.start }
  }
  return undefined
}

export function rejectPastLimits(text: string, path: string): void {
  const found = findPastLimits(text)
  if (found) throw invalidFile(path, found.problem, lineAt(text, found.offset))
}

/** The line on which the value at `path` starts in valid JSON text, if it is there. */
export function lineOfPath(text: string, path: JsonPath): number | undefined {
  for (const value of valuesIn(text)) {
    const isThere = value.path.length === path.length && value.path.every((step, i) => step === path[i])
    if (isThere) return lineAt(text, value.start)
  }
  return undefined
}
