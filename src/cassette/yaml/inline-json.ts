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
  for (const { index, 0: source } of text.matchAll(/: [[{]["{].*/g)) {
    const value = source.endsWith('}') || source.endsWith(']') ? parseJson(source.slice(2)) : undefined
    if (value !== undefined) found.set(index + 2, { value, length: source.length - 2 })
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
