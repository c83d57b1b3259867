import { isAbsolute, relative } from 'node:path'

const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g

export const unicodeEscape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`

/** Shows control characters as `\u001b`, so that model text cannot drive a terminal. Newlines and tabs stay. */
export function printable(text: string): string {
  return text.replace(CONTROLS, unicodeEscape)
}

/** The start of a text on one printable line. */
export function excerpt(text: string, length = 80): string {
  const start = text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text
  return printable(start.replace(/\s+/g, ' '))
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`
}

/** One word of a command line that a POSIX shell reads back as `word`. */
export function shellWord(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word
  const safe = printable(word)
  return /["$`\\!]/.test(safe) ? `'${safe.replaceAll("'", `'\\''`)}'` : `"${safe}"`
}

/** A path as its reader would type it. */
export function shownPath(path: string): string {
  const near = relative('.', path)
  return printable(near.startsWith('..') || isAbsolute(near) ? path : near)
}
