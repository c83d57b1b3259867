// JSON is valid YAML, and `JSON.parse` reads it some fifty times faster than the `yaml` package does.
import { type Json, parseJson } from '../../core/json.ts'

export interface InlineJson {
  value: Json
  length: number
}

/**
 * The one-line JSON lists and objects that follow a key, by offset. Some may only look so, inside a longer text:
 * the caller must see that each turns out to be a node.
 */
export function findInlineJson(text: string): Map<number, InlineJson> {
  const found = new Map<number, InlineJson>()
  for (let colon = text.indexOf(':'); colon >= 0; colon = text.indexOf(':', colon + 1)) {
    const start = colon + 2
    if (text[colon + 1] !== ' ' || (text[start] !== '{' && text[start] !== '[')) continue
    const end = text.indexOf('\n', start)
    if (end < 0) break
    const value = text[end - 1] === '}' || text[end - 1] === ']' ? parseJson(text.slice(start, end)) : undefined
    if (value !== undefined) found.set(start, { value, length: end - start })
    colon = end
  }
  return found
}

export const STAND_IN = '_'

/** The text with a plain scalar of the same length in place of each, so that every offset stays right. */
export function withStandIns(text: string, found: Map<number, InlineJson>): string {
  let result = ''
  let at = 0
  for (const [offset, { length }] of found) {
    result += text.slice(at, offset) + STAND_IN.padEnd(length)
    at = offset + length
  }
  return result + text.slice(at)
}
