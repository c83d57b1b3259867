// Compares two texts: first line by line, and then word by word within each pair of changed lines.
//
//   before  "Be brief.\nNever delete files."      - [Never] delete files.
//   after   "Be brief.\nAlways delete files."     + [Always] delete files.
//
// `lineDiff` gives both texts in full, for a page. `wordDiff` gives a short excerpt in bounded time, for a terminal.
import { diffArrays } from 'diff/lib/diff/array.js'
import { alignedBlocks, type Block } from '../align.ts'
import { paint } from './paint.ts'
import { printable } from './printable.ts'
import { sharedEnds } from './shared-ends.ts'

/** A piece of one line. */
export interface Segment {
  text: string
  changed: boolean
}

const linesOf = (text: string) => (text === '' ? [] : text.split('\n'))

const WORDS = /[\p{L}\p{M}\p{N}_]+|\s+|./gsu

/** The segments of each line. With more than `maxEditLength` edits, both lines count as wholly changed. */
function diffWords(before: string, after: string, maxEditLength = Infinity): [Segment[], Segment[]] {
  const parts = diffArrays<string>(before.match(WORDS) ?? [], after.match(WORDS) ?? [], { maxEditLength })
  const side = (text: string, without: 'added' | 'removed') =>
    parts
      ?.filter((part) => !part[without])
      .map((part) => ({ text: part.value.join(''), changed: part.added || part.removed })) ?? [{ text, changed: true }]
  return [side(before, 'added'), side(after, 'removed')]
}

/** Neighbouring lines that differ. Each line is a list of segments, with `…` where a long one was trimmed. */
export interface Hunk {
  /** Where it starts in the text before, from 1. */
  line: number
  before: Segment[][]
  after: Segment[][]
}

export interface WordDiff {
  /** Empty when the texts are equal. */
  hunks: Hunk[]
  /** There are differences on lines that are not shown. */
  more: boolean
}

const HUNKS = 3
const LINES_PER_HUNK = 3
/** Characters shown of one line, and of the unchanged text on each side of a change in a longer one. */
const WIDTH = 140
const CONTEXT = 40
/** How far past the first difference the search goes, which bounds its time whatever the size of the texts. */
const SEARCH_LINES = 400
const SEARCH_CHARACTERS = 800

const ELLIPSIS: Segment = { text: '…', changed: false }

/** A short excerpt around the first differences between two texts. */
export function wordDiff(before: string, after: string): WordDiff {
  if (before === after) return { hunks: [], more: false }
  const [a, b] = [linesOf(before), linesOf(after)]
  const { head: start, tail: end } = sharedEnds(a, b)
  const [restA, restB] = [a.slice(start, a.length - end), b.slice(start, b.length - end)]
  const blocks = alignedBlocks(restA.slice(0, SEARCH_LINES), restB.slice(0, SEARCH_LINES)).filter(
    (block) => !block.same,
  )
  const cutShort = Math.max(restA.length, restB.length) > SEARCH_LINES
  // Where the search stopped, lines look changed only because their partners are out of its reach.
  if (cutShort && blocks.length > 1) blocks.pop()
  const shown = blocks.slice(0, HUNKS)
  const tooTall = shown.some((block) => Math.max(block.before.length, block.after.length) > LINES_PER_HUNK)
  return { hunks: shown.map((block) => hunkOf(block, start)), more: cutShort || tooTall || blocks.length > HUNKS }
}

function hunkOf({ offset, before, after }: Block, start: number): Hunk {
  const side = (lines: string[], others: string[], index: 0 | 1) =>
    lines.slice(0, LINES_PER_HUNK).map((line, i) => {
      if (others[i] === undefined) return clip([{ text: line, changed: true }])
      return excerptLine(before[i] as string, after[i] as string)[index]
    })
  return { line: start + offset + 1, before: side(before, after, 0), after: side(after, before, 1) }
}

function excerptLine(before: string, after: string): [Segment[], Segment[]] {
  const long = Math.max(before.length, after.length) > WIDTH
  const from = long ? contextStart(before, sharedEnds(before, after).head) : 0
  const [a, b] = diffWords(before.slice(from, from + SEARCH_CHARACTERS), after.slice(from, from + SEARCH_CHARACTERS))
  const trim = (segments: Segment[]) => {
    const shown = clip(long ? shortenContext(segments) : segments)
    return from > 0 ? [ELLIPSIS, ...shown] : shown
  }
  return [trim(a), trim(b)]
}

/** A little before the first difference, at the start of a word if there is one. */
function contextStart(line: string, difference: number): number {
  if (difference <= CONTEXT) return 0
  const from = difference - CONTEXT
  const space = line.slice(from, from + CONTEXT / 2).indexOf(' ')
  return space >= 0 ? from + space + 1 : from + Number(/[\udc00-\udfff]/.test(line.charAt(from)))
}

/** Cuts the middle out of long unchanged stretches, to make room for the next change. */
function shortenContext(segments: Segment[]): Segment[] {
  return segments.map((segment, i) => {
    if (i === 0 || segment.changed || segment.text.length <= CONTEXT * 1.5) return segment
    const tail = i === segments.length - 1 ? '' : segment.text.slice(-CONTEXT / 2)
    return { text: `${segment.text.slice(0, CONTEXT)}…${tail}`.toWellFormed(), changed: false }
  })
}

function clip(segments: Segment[]): Segment[] {
  const kept: Segment[] = []
  let room = WIDTH
  for (const { text, changed } of segments) {
    if (text.length > room) return [...kept, { text: text.slice(0, room).toWellFormed(), changed }, ELLIPSIS]
    kept.push({ text, changed })
    room -= text.length
  }
  return kept
}

/** `  - old` and `  + new` lines that are safe for a terminal, with no final newline. Empty for equal texts. */
export function formatWordDiff(before: string, after: string, { colour = false }: { colour?: boolean } = {}): string {
  const { hunks, more } = wordDiff(before, after)
  const blocks = hunks.map((hunk) => {
    const plain = (lines: Segment[][]) => lines.flatMap((line) => line.map((segment) => segment.text)).join('')
    const lookAlike = plain(hunk.before).normalize() === plain(hunk.after).normalize()
    const format = (sign: string, hue: 'red' | 'green') => (line: Segment[]) => {
      const words = line.map((segment, i) =>
        paint(colour, segment.changed ? [hue, 'inverse'] : [hue], visible(segment, i === line.length - 1, lookAlike)),
      )
      return `  ${paint(colour, [hue], sign)} ${line.some((segment) => segment.text) ? words.join('') : '(empty line)'}`
    }
    return [...hunk.before.map(format('-', 'red')), ...hunk.after.map(format('+', 'green'))].join('\n')
  })
  return blocks.join('\n    …\n') + (more ? `\n    ${paint(colour, ['dim'], '… and more differences')}` : '')
}

/** A line on each side, or on one. Or a stretch of lines that both sides have. */
export type LinePair = { before: Segment[] | undefined; after: Segment[] | undefined } | { common: string[] }

/** Past this many edits two lines are unrelated. It bounds the search, which is quadratic in edits. */
const MOST_WORD_EDITS = 200

/** Two texts in full, line beside line, with the words that differ marked. */
export function lineDiff(before: string, after: string): LinePair[] {
  return alignedBlocks(linesOf(before), linesOf(after)).flatMap((block) => {
    if (block.same) return { common: block.before }
    const length = Math.max(block.before.length, block.after.length)
    return Array.from({ length }, (_, i) => changedLine(block.before[i], block.after[i]))
  })
}

function changedLine(before: string | undefined, after: string | undefined): LinePair {
  const [a, b] = diffWords(before ?? '', after ?? '', MOST_WORD_EDITS)
  if (a.some(({ text, changed }) => !changed && text.trim())) return { before: joined(a), after: joined(b) }
  // The lines share no word. Marking every word would say no more than the line's own colour does.
  const plain = (text: string | undefined) => (text === undefined ? undefined : [{ text, changed: false }])
  return { before: plain(before), after: plain(after) }
}

/** Changed words with only a space between them read better as one phrase. */
function joined(segments: Segment[]): Segment[] {
  const kept: Segment[] = []
  for (const [i, { text, changed }] of segments.entries()) {
    const last = kept.at(-1)
    const marked = changed || (text === ' ' && last?.changed === true && segments[i + 1]?.changed === true)
    if (last?.changed === marked) last.text += text
    else kept.push({ text, changed: marked })
  }
  return kept
}

const MARKS: Record<string, string> = { ' ': '·', '\t': '→', '\r': '␍' }
const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\p{Cf}]|[^\S ]/gu

const escapeInvisible = (char: string) => MARKS[char] ?? `\\u{${char.codePointAt(0)?.toString(16)}}`

/**
 * A segment as text that is safe for a terminal. In a changed one, blanks and zero-width characters are made visible.
 * With `lookAlike`, so is all that is not ASCII, which tells `é` from an `e` with a combining accent.
 */
export function visible(segment: Segment, endsLine: boolean, lookAlike: boolean): string {
  if (!segment.changed) return printable(segment.text.replace(/\r$/, ''))
  const blanks = segment.text.trim() === '' ? / /g : endsLine ? / (?= *$)/g : undefined
  const marked = segment.text.replace(lookAlike ? /[^ -~]/gu : INVISIBLE, escapeInvisible)
  return printable(blanks ? marked.replace(blanks, escapeInvisible) : marked)
}
