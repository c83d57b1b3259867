// Finding and replacing parts of a text that may be JSON, in place, so that no other byte changes. A finder sees each
// string decoded, at any depth, and its edits are mapped back through the escapes:
//
//   {"arguments":"{\"dir\":\"C:\\\\app\"}"}     the finder is shown C:\app, and its edit covers C:\\\\app

import { decodeLiteral, rawOffsets, type Span } from '../../core/json/spans.ts'
import { JsonTokenizer } from '../../core/json/tokenizer.ts'
import { isOpaque } from '../../wire/model/fragments.ts'
import { isProtocolValue } from '../../wire/model/protocol.ts'

/**
 * What a finder is looking at: ordinary `text`, an `opaque` blob, a bare JSON `number`,
 * or a whole `json` document, whose strings and numbers it is then shown one by one.
 */
export type Place = 'text' | 'opaque' | 'number' | 'json'

export interface Edit extends Span {
  /** The replacement. It is asked for only if this edit wins over those it overlaps, so it may take note of that. */
  text(): string
  /** How many JSON strings enclose the span, and so how often the replacement must be escaped. */
  depth: number
  /** No part of the span may survive, even where another edit covers only some of it. */
  secret?: boolean
  /** It applies even to a word or a counter of the protocol. */
  anywhere?: boolean
}

/** `key` is the member of a JSON object that the text is. */
export type Finder<E extends Edit = Edit> = (text: string, place: Place, key?: string) => E[]

const STARTS_AS_JSON = /^\s*(?:\{\s*"|\[\s*[-\d"{[])/
const BARE_NUMBER = /(?<=^\s*:\s*|[,[]\s*)-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?(?=\s*(?:[,\]}]|$))/g
const PUNCTUATION = /^[\s:,{}[\]]*$/
/** Counters of the protocol, which equal a user's value only by chance. */
const COUNTER_KEY = /(?:^|_)(?:tokens|index|count|created|created_at|sequence_number|duration)$|(?:Tokens|Index|Count)$/
/** Stands for the key of a text that is itself a key, or otherwise names something. */
export const AS_NAME = '\0'
/** Stands for the key when a finder is only asked whether a document is worth a closer look. */
export const ANY_KEY = '\0*'
/** A value such as `user` or `content` is one of the protocol's own words where it stands as a name. */
const PLAIN_WORD = /^(?:[A-Za-z_]+|v\d)$/

/**
 * Everything that `find` sees in a text, overlaps included. JSON is searched inside its decoded strings,
 * to any depth, so that a value is found however it was escaped. Cut or sloppy JSON is fine.
 */
export function editsIn<E extends Edit>(text: string, find: Finder<E>, key = ''): E[] {
  if (!STARTS_AS_JSON.test(text)) {
    const edits = find(text, isOpaque(key, text) ? 'opaque' : 'text', key)
    if (edits.length === 0 || (key !== AS_NAME && !isProtocolValue(key, text))) return edits
    return edits.filter(({ start, end, anywhere }) => anywhere || !PLAIN_WORD.test(text.slice(start, end)))
  }
  if (!text.includes('\\') && find(text, 'text', ANY_KEY).length === 0) return []
  const found: E[][] = []
  let lastKey = ''
  let at = 0
  for (const token = new JsonTokenizer(text); token.next(); ) {
    if (token.kind !== 'string') continue
    const { start, end } = token
    found.push(shifted(editsBetweenStrings(text.slice(at, start), find, lastKey), at))
    const raw = text.slice(start + 1, token.isOpenString ? end : end - 1)
    const value = decodeLiteral(raw)
    const isKey = /^\s*:/.test(text.slice(end, end + 8))
    found.push(shifted(intoLiteral(editsIn(value, find, isKey ? AS_NAME : lastKey), raw), start + 1))
    lastKey = isKey ? value : ''
    at = end
  }
  found.push(shifted(editsBetweenStrings(text.slice(at), find, lastKey), at))
  return [...found.flat(), ...find(text, 'json')]
}

function editsBetweenStrings<E extends Edit>(gap: string, find: Finder<E>, key: string): E[] {
  if (PUNCTUATION.test(gap)) return []
  const numbers = [...gap.matchAll(BARE_NUMBER)]
  const inNumbers = numbers
    .flatMap(({ 0: digits, index }) => shifted(find(digits, 'number', key), index))
    .filter(({ anywhere }) => anywhere || !COUNTER_KEY.test(key))
  // A placeholder in the middle of a number would leave the document unreadable. A log that only starts like JSON has text here.
  const isInNumber = ({ start, end }: Span) =>
    numbers.some(({ 0: digits, index }) => start >= index && end <= index + digits.length)
  return [...inNumbers, ...find(gap, 'text').filter((edit) => !isInNumber(edit))]
}

export function shifted<E extends Edit>(edits: E[], by: number): E[] {
  return edits.map((edit) => ({ ...edit, start: edit.start + by, end: edit.end + by }))
}

/** Edits of a decoded string, as edits of the literal `raw` that spells it. */
export function intoLiteral<E extends Edit>(edits: E[], raw: string): E[] {
  if (edits.length === 0) return edits
  const rawAt = rawOffsets(raw)
  return edits.map((edit) => ({ ...edit, start: rawAt(edit.start), end: rawAt(edit.end), depth: edit.depth + 1 }))
}

/** In order and without overlaps: the leftmost wins, then the longest, then the first listed. */
export function winners<E extends Edit>(edits: E[]): E[] {
  const kept: E[] = []
  let covered = 0
  for (const edit of edits.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (edit.start >= covered) kept.push(edit)
    else if (edit.secret && edit.end > covered) kept.push({ ...edit, start: covered })
    else continue
    covered = edit.end
  }
  return kept
}

export function applyEdits(text: string, edits: Edit[]): string {
  if (edits.length === 0) return text
  let result = ''
  let at = 0
  for (const edit of winners(edits)) {
    let replacement = edit.text()
    for (let level = 0; level < edit.depth; level++) replacement = JSON.stringify(replacement).slice(1, -1)
    result += text.slice(at, edit.start) + replacement
    at = edit.end
  }
  return result + text.slice(at)
}

export const overlap = (a: Span, b: Span): boolean => a.start < b.end && b.start < a.end

export function editAt(start: number, length: number, text: () => string): Edit {
  return { start, end: start + length, text, depth: 0 }
}

export function offsetsOf(needle: string, text: string): number[] {
  const offsets: number[] = []
  for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + 1)) offsets.push(at)
  return offsets
}

const ALPHANUMERIC = /[\p{L}\p{N}]/u
/** A colour code, a written-out `\n` or a `%20` ends in a letter or digit, yet what follows it starts a new token. */
const SEPARATOR_SEQUENCE = /(?:\x1b\[[\d;]*m|\\[nrt]|%[\dA-F]{2})$/

/** Whether the text before `at` ends in a character of `joining`, and so runs on into what follows. */
export function runsOn(text: string, at: number, joining = ALPHANUMERIC): boolean {
  return joining.test(text[at - 1] ?? '') && !SEPARATOR_SEQUENCE.test(text.slice(Math.max(0, at - 16), at))
}

/** A value this long is found even inside a longer word. A shorter one could be part of it by chance. */
export const DISTINCTIVE_LENGTH = 12

export function offsetsOfValue(value: string, text: string): number[] {
  return offsetsOf(value, text).filter((at) => standsAlone(text, at, at + value.length))
}

/** Whether a part of a text is a value of its own, and not a piece of a longer word. */
export function standsAlone(text: string, start: number, end: number): boolean {
  if (end - start >= DISTINCTIVE_LENGTH) return true
  const joinedBefore = ALPHANUMERIC.test(text[start] ?? '') && runsOn(text, start)
  return !joinedBefore && !(ALPHANUMERIC.test(text[end - 1] ?? '') && ALPHANUMERIC.test(text[end] ?? ''))
}
