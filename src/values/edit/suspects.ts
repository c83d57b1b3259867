// Which frames of a stream need a close look. Events mostly repeat the one before, so each is cut at its quotes, and a
// segment is searched only in the frame where it first stands:
//
//   data: {"id":"c1","text":"Hel"}      all of this is searched
//   data: {"id":"c1","text":"lo"}       only `lo` is, and a value in `c1` makes suspects of both frames
//
// A close look (edits.ts) searches the same segments, and then the whole document for what spans several of them.
import { decodeLiteral } from '../../core/json/spans.ts'
import { closingQuote } from '../../core/json/tokenizer.ts'
import type { Finder, Place } from './edits.ts'

/** A text that stands in the frames from `first` to `last`. */
interface Sample {
  text: string
  first: number
  last: number
}

/** Any other escape may hide more escapes, or the bytes of a file. */
const UNUSUAL_ESCAPE = /\\[^nrt"/]/

/** The indexes of the frames in which `find` may see something. */
export function suspectsAmong(frames: string[], find: Finder): Set<number> {
  const segments = segmentsOf(frames)
  const escaped = segments.filter(({ text }) => text.includes('\\'))
  const unusual = escaped.filter(({ text }) => UNUSUAL_ESCAPE.test(text))
  const decoded = escaped.map((segment) => ({ ...segment, text: decodeLiteral(segment.text) }))
  const documents = frames.map((text, i) => ({ text, first: i, last: i }))
  const suspects = new Set<number>()
  for (const { first, last } of [
    ...unusual,
    ...withFinds(segments, '"', find, 'text'),
    ...withFinds(decoded, '"', find, 'text'),
    ...withFinds(documents, '\n', find, 'json'),
  ]) {
    for (let i = first; i <= last; i++) suspects.add(i)
  }
  return suspects
}

const QUOTE = 0x22

/** A segment lasts until a frame has another in its place. */
function segmentsOf(frames: string[]): Sample[] {
  const segments: Sample[] = []
  /** Those of the frame before, by how many quotes come before them. */
  const latest: Sample[] = []
  for (const [i, frame] of frames.entries()) {
    let quotes = 0
    for (let at = 0; at <= frame.length; quotes++) {
      let segment = latest[quotes]
      if (segment && standsAt(frame, at, segment.text)) segment.last = i
      else {
        const quote = closingQuote(frame, at)
        segment = { text: frame.slice(at, quote < 0 ? undefined : quote), first: i, last: i }
        segments.push(segment)
        latest[quotes] = segment
      }
      at += segment.text.length + 1
    }
    if (latest.length > quotes) latest.length = quotes
  }
  return segments
}

function standsAt(frame: string, at: number, segment: string): boolean {
  const end = at + segment.length
  if (end !== frame.length && frame.charCodeAt(end) !== QUOTE) return false
  // A loop is quicker for a few characters, and comparing strings for more.
  if (segment.length > 12) return frame.slice(at, end) === segment
  for (let i = 0; i < segment.length; i++) if (frame.charCodeAt(at + i) !== segment.charCodeAt(i)) return false
  return true
}

/** The samples in which something is found, by one search of them all. */
function withFinds(samples: Sample[], separator: string, find: Finder, place: Place): Sample[] {
  if (samples.length === 0) return []
  const finds = find(samples.map(({ text }) => text).join(separator), place).toSorted((a, b) => a.start - b.start)
  if (finds.length === 0) return []
  let [end, next, reach] = [0, 0, -1]
  return samples.filter(({ text }) => {
    const start = end
    end += text.length + separator.length
    for (let it = finds[next]; it && it.start < end; it = finds[++next]) reach = Math.max(reach, it.start, it.end - 1)
    return reach >= start
  })
}
