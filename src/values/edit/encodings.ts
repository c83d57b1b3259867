// Base64 and gzip inside a text: where they are, what they hold, and how to spell other content in the same way.
// Bytes are searched as Latin-1 text, so a gzip file is found in a multipart body as base64 is in a prompt.
import { crc32, deflateRawSync } from 'node:zlib'
import type { InflationBudget } from '../../core/decompress.ts'
import type { Span } from '../../core/json/spans.ts'
import { runFinder } from '../../core/text/runs.ts'

/** A part of a text, and what it decodes to. */
export interface Decoded extends Span {
  content: Buffer
}

// Base64

/** How one writer spells base64. With its content, this gives back the very text. */
export interface Layout {
  plus: string
  slash: string
  pad: string
  /** The characters on the first line and on each later one. 0 where there are no line breaks. */
  first: number
  width: number
  lineBreak: string
  /** How many characters short of a whole group the text stops, where its last bits are not those of a finished byte. */
  cut: number
}

export const STANDARD: Layout = { plus: '+', slash: '/', pad: '=', first: 0, width: 0, lineBreak: '', cut: 0 }
export const URL_SAFE: Layout = { ...STANDARD, plus: '-', slash: '_', pad: '' }

const SHORTEST_RUN = 12

interface Alphabet {
  digits: RegExp
  /** What a URL or quoted JSON puts in place of some of them. */
  escapes?: RegExp
}

const ALPHABETS = [
  { digits: /[A-Za-z\d+/]*/y, escapes: /%2[BF]|\\{1,4}\//iy, nextRun: runFinder(/[A-Za-z\d+/]/, SHORTEST_RUN) },
  { digits: /[\w-]*/y, nextRun: runFinder(/[\w-]/, SHORTEST_RUN) },
]
const nextInAnyAlphabet = runFinder(/[\w+/-]/, SHORTEST_RUN)

const PADDING = /(?:=|%3D){1,2}/iy
const LINE_BREAK = /\r?\n[ \t]{0,40}|(?:\\{1,4}r)?\\{1,4}n/y
const LINE_BREAKS = new RegExp(LINE_BREAK.source, 'g')
/** The line lengths of Ruby, PEM, and MIME with `base64` itself. */
const USUAL_WIDTHS = [60, 64, 72, 76]

function endOf(pattern: RegExp | undefined, text: string, at: number): number {
  if (pattern) pattern.lastIndex = at
  return pattern?.test(text) ? pattern.lastIndex : at
}

function endOfLine(text: string, at: number, { digits, escapes }: Alphabet): number {
  for (let end = endOf(digits, text, at); ; ) {
    const next = endOf(escapes, text, end)
    if (next === end) return end
    end = endOf(digits, text, next)
  }
}

/** Whether a line of this length goes on in the next. `before` is the length of the line above, if it is no first line. */
type Wrapping = (length: number, next: number, before: number | undefined) => boolean

/** Only where the lines are as an encoder leaves them, since a token is often followed by a line of words. */
const evenLines: Wrapping = (length, next, before) => {
  if (before !== undefined) return next <= length && (length === before || USUAL_WIDTHS.includes(length))
  return USUAL_WIDTHS.includes(next) || (USUAL_WIDTHS.includes(length) ? next <= length : length === next)
}
export const anyLines: Wrapping = (length) => length >= SHORTEST_RUN

function endOfRun(text: string, at: number, alphabet: Alphabet, wraps: Wrapping): number {
  let [start, end] = [at, endOfLine(text, at, alphabet)]
  for (let before: number | undefined; ; ) {
    const nextStart = endOf(LINE_BREAK, text, end)
    const nextEnd = nextStart > end ? endOfLine(text, nextStart, alphabet) : nextStart
    const next = endOf(PADDING, text, nextEnd) - nextStart
    if (nextEnd === nextStart || !wraps(end - start, next, before)) return endOf(PADDING, text, end)
    ;[before, start, end] = [end - start, nextStart, nextEnd]
  }
}

/** The stretches of a text that could be base64, in order. None lies inside another. */
export function base64Runs(text: string, wraps = evenLines): Span[] {
  const runs: Span[] = []
  const first = nextInAnyAlphabet(text)
  if (first < 0) return runs
  for (const alphabet of ALPHABETS) {
    let covered = 0
    for (let at = alphabet.nextRun(text, first); at >= 0; at = alphabet.nextRun(text, covered)) {
      const start = alphabet.escapes ? startBeforeEscapes(text, at, covered) : at
      covered = endOfRun(text, start, alphabet, wraps)
      runs.push({ start, end: covered })
    }
  }
  let covered = 0
  return runs
    .sort((a, b) => a.start - b.start || b.end - a.end)
    .filter(({ start, end }) => {
      const isNew = end > covered
      covered = Math.max(covered, end)
      // Words and paths in lower case are most of what else has this alphabet.
      return isNew && /[A-Z]/.test(text.slice(start, end))
    })
}

/** A run may begin with a few characters and an escape, as `H4sI%2B…` does. */
function startBeforeEscapes(text: string, at: number, earliest: number): number {
  const before = text.slice(Math.max(earliest, at - 64), at)
  const joined = /[%\\]/.test(before) ? /(?:[A-Za-z\d+/]|%2[BF]|\\{1,4}\/)*$/i.exec(before) : undefined
  return at - (joined?.[0].length ?? 0)
}

/** Where base64 that starts at `at` may end: it may be followed by a line of words, or by more of a path or a name. */
export function base64Ends(text: string, at: number): number[] {
  const ends = [...ALPHABETS, { digits: /[A-Za-z\d]*/y }].flatMap((alphabet) => {
    const end = endOfRun(text, at, alphabet, evenLines)
    const lastBreak = [...text.slice(at, end).matchAll(LINE_BREAKS)].at(-1)
    return lastBreak ? [end, at + lastBreak.index] : end
  })
  return [...new Set(ends)]
}

/** A run without its line breaks, escapes and padding. */
export function digitsOf(run: string): string {
  const plain = /[%\\\n]/.test(run) ? decodeURIComponent(run.replace(LINE_BREAKS, '').replaceAll('\\', '')) : run
  return plain.slice(0, plain.length - (/=*$/.exec(plain.slice(-2))?.[0].length ?? 0))
}

/** The content of a run and how it is spelled, or `undefined` if no layout gives back the very same text. */
export function readBase64(run: string): { content: Buffer; layout: Layout } | undefined {
  if (/%(?!2[BF]|3D)/i.test(run)) return undefined
  const digits = digitsOf(run)
  const lines = run.split(LINE_BREAKS, 3)
  const [first, second] = lines.map((line) => line.length) as [number, number?]
  const isUrlSafe = /[-_]/.test(digits)
  const isEscaped = run.includes('%')
  const padding = /(?:=|%3D)$/i.exec(run.slice(-3))?.[0]
  const layout: Layout = {
    plus: isUrlSafe ? '-' : (/\+|%2B/i.exec(run)?.[0] ?? (isEscaped ? '%2B' : '+')),
    slash: isUrlSafe ? '_' : (/\\*\/|%2F/i.exec(run)?.[0] ?? (isEscaped ? '%2F' : '/')),
    pad: padding ?? (isUrlSafe || digits.length % 4 > 0 ? '' : isEscaped ? '%3D' : '='),
    first: second === undefined ? 0 : first,
    width: second === undefined ? 0 : lines.length > 2 ? second : Math.max(first, second),
    lineBreak: run.slice(first, endOf(LINE_BREAK, run, first)),
    cut: 0,
  }
  // Where other characters follow the base64, zeros fill the last group so that no bit is lost.
  return [0, -digits.length & 3]
    .values()
    .map((cut) => ({ content: Buffer.from(digits + 'A'.repeat(cut), 'base64'), layout: { ...layout, cut } }))
    .find((it) => toBase64(it.content, it.layout) === run)
}

export function toBase64(content: Uint8Array, { plus, slash, pad, first, width, lineBreak, cut }: Layout): string {
  const spelled: Record<string, string> = { '+': plus, '/': slash, '=': pad }
  const whole = Buffer.from(content)
    .toString('base64')
    .replace(/[+/=]/g, (character) => spelled[character] as string)
  const text = whole.slice(0, whole.length - cut)
  if (width <= 0) return text
  const lines = [text.slice(0, first)]
  for (let at = first; at < text.length; at += width) lines.push(text.slice(at, at + width))
  return lines.join(lineBreak)
}

// Gzip, as RFC 1952 lays it out: a header, raw deflate, and the content's CRC and length.

const GZIP_MAGIC = '\x1f\x8b\x08'
const FLAGS = { headerCrc: 2, extra: 4, name: 8, comment: 16 }
const TRAILER_BYTES = 8

function headerLength(bytes: Buffer): number {
  const flags = bytes[3] ?? 0
  let at = 10
  if (flags & FLAGS.extra) at += 2 + (bytes[at] ?? 0) + 256 * (bytes[at + 1] ?? 0)
  for (const text of [FLAGS.name, FLAGS.comment]) if (flags & text) at = bytes.indexOf(0, at) + 1 || bytes.length
  return at + (flags & FLAGS.headerCrc ? 2 : 0)
}

/** The whole, undamaged gzip files in a text. */
export function* gzipsIn(text: string, budget: InflationBudget): Generator<Decoded> {
  let bytes: Buffer | undefined
  for (let start = text.indexOf(GZIP_MAGIC); start >= 0; ) {
    bytes ??= Buffer.from(text, 'latin1')
    const data = start + headerLength(bytes.subarray(start))
    const { content, read = 0 } = budget.inflate(bytes.subarray(data), 'raw') ?? {}
    const end = data + read + TRAILER_BYTES
    const isWhole = content && end <= bytes.length && bytes.readUInt32LE(end - TRAILER_BYTES) === crc32(content)
    if (isWhole) yield { start, end, content }
    start = text.indexOf(GZIP_MAGIC, isWhole ? end : start + 1)
  }
}

/** By the header's note of how hard the writer tried. */
const LEVELS: Record<number, number> = { 2: 9, 4: 1 }

/** Compresses `content` under the header of the gzip file `like`. */
export function toGzip(content: Uint8Array, like: string): string {
  const bytes = Buffer.from(like, 'latin1')
  const trailer = Buffer.alloc(TRAILER_BYTES)
  trailer.writeUInt32LE(crc32(content))
  trailer.writeUInt32LE(content.length, 4)
  const data = deflateRawSync(content, { level: LEVELS[bytes[8] ?? 0] })
  return Buffer.concat([bytes.subarray(0, headerLength(bytes)), data, trailer]).toString('latin1')
}

// Files that no edit leaves whole

const SEALED = [
  { name: 'a zip file', opening: 'PK\x03\x04', closing: 'PK\x05\x06' },
  { name: 'a PNG image', opening: '\x89PNG\r\n\x1a\n', closing: 'IEND\xaeB`\x82' },
  // It may hold a secret's characters as they are. It has no closing bytes, and ends with the body or the part of a form.
  { name: 'zstd', opening: '\x28\xb5\x2f\xfd', closing: '\r\n--', mayEndText: true },
]

/** The files in a text that keep the lengths and checksums of their parts. */
export function sealedFilesIn(text: string): (Span & { name: string })[] {
  const files: (Span & { name: string })[] = []
  for (const { name, opening, closing, mayEndText } of SEALED) {
    for (let start = text.indexOf(opening); start >= 0; ) {
      const closedAt = text.indexOf(closing, start)
      if (closedAt < 0 && !mayEndText) break
      const end = closedAt < 0 ? text.length : closedAt
      files.push({ name, start, end })
      start = text.indexOf(opening, end)
    }
  }
  return files
}
