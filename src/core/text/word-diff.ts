import { diffArrays } from 'diff/lib/diff/array.js'
import { align, type Pair } from '../align.ts'
import { paint } from './paint.ts'
import { sharedEnds } from './shared-ends.ts'
import { visible } from './visible.ts'

export interface Segment {
  text: string
  changed: boolean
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

export const WORDS = /[\p{L}\p{M}\p{N}_]+|\s+|./gsu
const ELLIPSIS: Segment = { text: '…', changed: false }

/** A short excerpt around the first differences between two texts. */
export function wordDiff(before: string, after: string): WordDiff {
  if (before === after) return { hunks: [], more: false }
  const [a, b] = [linesOf(before), linesOf(after)]
  const { head: start, tail: end } = sharedEnds(a, b)
  const [restA, restB] = [a.slice(start, a.length - end), b.slice(start, b.length - end)]
  const blocks = changedBlocks(align(restA.slice(0, SEARCH_LINES), restB.slice(0, SEARCH_LINES), [(line) => line]))
  const cutShort = Math.max(restA.length, restB.length) > SEARCH_LINES
  // Where the search stopped, lines look changed only because their partners are out of its reach.
  if (cutShort && blocks.length > 1) blocks.pop()
  const shown = blocks.slice(0, HUNKS)
  const tooTall = shown.some((block) => Math.max(block.before.length, block.after.length) > LINES_PER_HUNK)
  return { hunks: shown.map((block) => hunkOf(block, start)), more: cutShort || tooTall || blocks.length > HUNKS }
}

export const linesOf = (text: string) => (text === '' ? [] : text.split('\n'))

interface Block {
  offset: number
  before: string[]
  after: string[]
}

function changedBlocks(pairs: Pair<string>[]): Block[] {
  const blocks: Block[] = []
  let block: Block | undefined
  let offset = 0
  for (const [before, after] of pairs) {
    if (before === after) block = undefined
    else {
      if (!block) {
        block = { offset, before: [], after: [] }
        blocks.push(block)
      }
      if (before !== undefined) block.before.push(before)
      if (after !== undefined) block.after.push(after)
    }
    if (before !== undefined) offset++
  }
  return blocks
}

function hunkOf({ offset, before, after }: Block, start: number): Hunk {
  const side = (lines: string[], others: string[], index: 0 | 1) =>
    lines.slice(0, LINES_PER_HUNK).map((line, i) => {
      if (others[i] === undefined) return clip([{ text: line, changed: true }])
      return diffLine(before[i] as string, after[i] as string)[index]
    })
  return { line: start + offset + 1, before: side(before, after, 0), after: side(after, before, 1) }
}

function diffLine(before: string, after: string): [Segment[], Segment[]] {
  const long = Math.max(before.length, after.length) > WIDTH
  const from = long ? contextStart(before, sharedEnds(before, after).head) : 0
  const words = (line: string) => line.slice(from, from + SEARCH_CHARACTERS).match(WORDS) ?? []
  const parts = diffArrays(words(before), words(after))
  const side = (without: 'added' | 'removed') => {
    const segments = parts
      .filter((part) => !part[without])
      .map((part) => ({ text: part.value.join(''), changed: part.added || part.removed }))
    const shown = clip(long ? shortenContext(segments) : segments)
    return from > 0 ? [ELLIPSIS, ...shown] : shown
  }
  return [side('added'), side('removed')]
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
