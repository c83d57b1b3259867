import { printable } from './printable.ts'

const MARKS: Record<string, string> = { ' ': '·', '\t': '→', '\r': '␍' }
const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\p{Cf}]|[^\S ]/gu

const spell = (char: string) => MARKS[char] ?? `\\u{${char.codePointAt(0)?.toString(16)}}`

/**
 * A piece of a diffed line, safe for a terminal. Where it changed, what the eye would miss is spelled out: blanks,
 * characters with no width, and with `lookAlike` the accents that two spellings of one word compose differently.
 */
export function visible(segment: { text: string; changed: boolean }, endsLine: boolean, lookAlike: boolean): string {
  if (!segment.changed) return printable(segment.text.replace(/\r$/, ''))
  const blanks = segment.text.trim() === '' ? / /g : endsLine ? / (?= *$)/g : undefined
  const marked = segment.text.replace(lookAlike ? /[^ -~]/gu : INVISIBLE, spell)
  return printable(blanks ? marked.replace(blanks, spell) : marked)
}
