import type { Scalar } from 'yaml'
import { LIMITS } from '../core/limits.ts'

// Python, Ruby and Go write YAML 1.1, and the parser reads 1.2. They differ in line ends and in where a quote may close.

/** Marks a line break that was added here. YAML allows the character only as an escape. */
const ADDED = '\uffff'

export function asYaml12(text: string): string {
  return withSeparatorsBroken(withQuotesIndented(text.replace(/\r(?!\n)/g, '\n')))
}

/** Takes the line breaks that `asYaml12` added out of a scalar again. In quotes they have become spaces. */
export function withoutAddedBreaks(text: string, type: Scalar.Type | undefined): string {
  if (!text.includes(ADDED)) return text
  return text.replace(
    type === 'BLOCK_LITERAL' ? /([\x85\u2028\u2029])\uffff\n?/g : /([\x85\u2028\u2029])\uffff ?/g,
    '$1',
  )
}

/** Older libyaml closes a quoted text in the first column. */
function withQuotesIndented(text: string): string {
  // Deeper than any body's key. Each quote is a token, so splitting stops where the file would be refused anyway.
  const indent = ' '.repeat(12)
  const parts = text.split(/\n\r?\n'(?=\r?$)/m, LIMITS.tokens)
  return parts.length > 1 && parts.length < LIMITS.tokens ? parts.join(`\n\n${indent}'`) : text
}

/** Unicode's next-line, line and paragraph separators end a line, so the indentation after them is not part of the text. */
function withSeparatorsBroken(text: string): string {
  return text.replace(/[\x85\u2028\u2029](?= {2}|\r?\n)/g, `$&${ADDED}\n`)
}
