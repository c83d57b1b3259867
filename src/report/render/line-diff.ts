import { diffArrays } from 'diff/lib/diff/array.js'
import { align } from '../../core/align.ts'
import { linesOf, type Segment, WORDS } from '../../core/text/word-diff.ts'

/** A line on each side, or on one. Or a stretch of lines that both sides have. */
export type LinePair = { before: Segment[] | undefined; after: Segment[] | undefined } | { common: string[] }

/** Past this many edits two lines are unrelated. It bounds the search, which is quadratic in edits. */
const MOST_WORD_EDITS = 200

/** Two texts in full, line beside line, with the words that differ marked. */
export function lineDiff(before: string, after: string): LinePair[] {
  const pairs: LinePair[] = []
  let [removed, added]: [string[], string[]] = [[], []]
  const flush = () => {
    for (let i = 0; i < Math.max(removed.length, added.length); i++) pairs.push(changedLine(removed[i], added[i]))
    ;[removed, added] = [[], []]
  }
  for (const [a, b] of align(linesOf(before), linesOf(after), [(line) => line])) {
    if (a === undefined) added.push(b)
    else if (b === undefined) removed.push(a)
    else {
      flush()
      const last = pairs.at(-1)
      if (last && 'common' in last) last.common.push(a)
      else pairs.push({ common: [a] })
    }
  }
  flush()
  return pairs
}

function changedLine(before: string | undefined, after: string | undefined): LinePair {
  const [a, b] = [before, after].map((line) => line?.match(WORDS))
  const parts = a && b && diffArrays<string>(a, b, { maxEditLength: MOST_WORD_EDITS })
  // Marking every word of an unrelated line would say no more than the line's own colour does.
  if (!parts?.some((part) => !part.added && !part.removed && part.value.join('').trim())) {
    const plain = (text: string | undefined) => (text === undefined ? undefined : [{ text, changed: false }])
    return { before: plain(before), after: plain(after) }
  }
  const side = (without: 'added' | 'removed') =>
    joined(
      parts
        .filter((part) => !part[without])
        .map((part) => ({ text: part.value.join(''), changed: part.added || part.removed })),
    )
  return { before: side('added'), after: side('removed') }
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
