// Rewrites a response body whose texts come in fragments. The fragments of each text are joined and searched as one.
// A replacement goes into the event where its value starts, and the rest is cut from the events that follow:
//
//   "See /tmp/a"  "pp-Xq3"  "Zr9/a.js"     becomes     "See {{tmp1}}"  ""  "/a.js"
//
// So the stream keeps its events and their timing, and a replay finds each placeholder whole.
import { pathKey, type Span, spansByPath } from '../../core/json/spans.ts'
import { isObject, type Json, type JsonPath, parseJson } from '../../core/json/values.ts'
import { LIMITS } from '../../core/limits.ts'
import type { Fragment, Wire } from '../../wire/contract.ts'
import type { Framing, RawEvent } from '../../wire/framing/framing.ts'
import { EventParser } from '../../wire/reply/event-parser.ts'
import { applyEdits, type Edit, editAt, editsIn, type Finder, intoLiteral, shifted, winners } from './edits.ts'
import { rewriteBytes } from './rewrite.ts'

/** A fragment with its text, and its share of the edits of the whole channel. */
interface Piece extends Fragment {
  value: string
  edits: Edit[]
}

interface ReadEvent extends RawEvent {
  pieces: Piece[]
}

/** Frames with no change are given back as they are. */
export function rewriteFrames(
  frames: Uint8Array[],
  framing: Framing,
  wire: Wire | undefined,
  find: Finder,
): Uint8Array[] {
  if (framing.name === 'whole' && !wire) return frames.map((frame) => rewriteBytes(frame, find))
  const parser = new EventParser()
  const repair = wire?.indexRepair?.()
  const channels = new Map<string, Piece[]>()
  const events = frames.map((frame) =>
    framing.read(frame).map(({ name, data }): ReadEvent => {
      const value = data.startsWith('{') ? parser.parse(data) : parseJson(data)
      const pieces = piecesOf(name, data, repair && isObject(value) ? repair(value) : value, wire)
      for (const piece of pieces) channels.get(piece.channel)?.push(piece) ?? channels.set(piece.channel, [piece])
      return { name, data, pieces }
    }),
  )
  for (const channel of channels.values()) shareEdits(channel, find)

  const texts = frames.map(framing.toText)
  const suspect = suspectsAmong(texts, find)
  return frames.map((frame, i) => {
    const [text, own] = [texts[i], events[i] as ReadEvent[]]
    if (text === undefined) return rewriteBytes(frame, find)
    if (!suspect[i] && !own.some(({ pieces }) => pieces.some(({ edits }) => edits.length > 0))) return frame
    const rewritten = rewriteFrame(text, own, find, wire !== undefined)
    return rewritten === text ? frame : framing.fromText(rewritten)
  })
}

/** Which frames need a close look. One search of the whole body clears most: all but those where an escape could hide a value. */
function suspectsAmong(texts: (string | undefined)[], find: Finder): boolean[] {
  const found = find(texts.join('\n'), 'text').map(({ start }) => start)
  const starts = found.sort((a, b) => b - a)
  let end = 0
  return texts.map((text = '') => {
    const count = starts.length
    end += text.length + 1
    while ((starts.at(-1) ?? end) < end) starts.pop()
    return starts.length < count || text.includes('\\')
  })
}

function piecesOf(name: string | null, text: string, data: Json | undefined, wire: Wire | undefined): Piece[] {
  // Data that is not JSON is taken for a piece of plain text.
  if (typeof data !== 'object' || data === null) return wire ? [] : [{ channel: '', path: [], value: text, edits: [] }]
  const pieces: Piece[] = []
  for (const { channel, path, echoes } of wire && isObject(data) ? wire.fragments(data, name) : everyString(data, [])) {
    let value: unknown = data
    for (const key of path) value = (value as Record<string, unknown> | undefined)?.[key]
    if (typeof value !== 'string' && typeof value !== 'number') continue
    pieces.push({ channel, path, echoes, value: String(value), edits: [] })
  }
  return pieces
}

/** In a format that no wire knows, any string may continue the one at the same place in the event before. */
function everyString(value: Json | undefined, path: JsonPath): Fragment[] {
  if (typeof value === 'string') return [{ channel: pathKey(path), path }]
  if (path.length > LIMITS.depth || !(Array.isArray(value) || isObject(value))) return []
  return Object.entries(value).flatMap(([key, member]) => everyString(member, [...path, key]))
}

function shareEdits(channel: Piece[], find: Finder): void {
  const joined = channel.map((piece) => piece.value).join('')
  const edits = winners(editsIn(joined, find, String(channel[0]?.path.at(-1))))
  let next = 0
  let start = 0
  for (const piece of channel) {
    const end = start + piece.value.length
    for (let edit = edits[next]; edit && edit.start < end && start < end; edit = edits[next]) {
      const text = edit.start >= start ? edit.text : () => ''
      piece.edits.push({
        ...edit,
        text,
        start: Math.max(edit.start, start) - start,
        end: Math.min(edit.end, end) - start,
      })
      if (edit.end > end) break
      next++
    }
    start = end
  }
}

/** In the framing around an event's data, a short value is one of the protocol's words: `data`, `event`, `message`. */
const isLong = ({ start, end }: Span) => end - start > 10

function rewriteFrame(text: string, events: ReadEvent[], find: Finder, piecesAreCertain: boolean): string {
  const edits: Edit[][] = []
  let at = 0
  for (const event of events) {
    const inData = editsInEvent(event, find, piecesAreCertain)
    // Data that was sent on several lines is found line by line.
    let lineStart = 0
    for (const line of text.includes(event.data, at) ? [event.data] : event.data.split('\n')) {
      const start = Math.max(at, text.indexOf(line, text.startsWith('data:', at) ? at + 5 : at))
      const onLine = inData.filter((edit) => edit.start >= lineStart && edit.start < lineStart + line.length)
      const clipped = onLine.map((edit) => ({ ...edit, end: Math.min(edit.end, lineStart + line.length) }))
      edits.push(shifted(find(text.slice(at, start), 'opaque').filter(isLong), at), shifted(clipped, start - lineStart))
      at = start + line.length
      lineStart += line.length + 1
    }
  }
  return applyEdits(text, [...edits.flat(), ...shifted(editsIn(text.slice(at), find), at)])
}

function editsInEvent({ data, pieces }: ReadEvent, find: Finder, piecesAreCertain: boolean): Edit[] {
  const own = editsIn(data, find)
  if (own.length === 0 && pieces.every((piece) => piece.edits.length === 0)) return own
  const spans = spansByPath(data)
  const joined: Edit[] = []
  const settled: Span[] = []
  for (const { path, value, edits, echoes = [] } of pieces) {
    const span = spans.get(pathKey(path))
    if (path.length === 0) joined.push(...edits)
    if (path.length === 0 || !span) continue
    // Seen alone, a fragment can look like a whole word that it is only the start of.
    if (piecesAreCertain || edits.length > 0) settled.push(span)
    if (edits.length === 0) continue
    if (data[span.end] === '"')
      joined.push(...shifted(intoLiteral(edits, data.slice(span.start, span.end)), span.start))
    // What is left of a piece that was sent as a number may be no number.
    else joined.push(editAt(span.start, span.end - span.start, () => JSON.stringify(applyEdits(value, edits))))
    for (const echo of echoes) {
      const array = spans.get(pathKey(echo))
      if (array) joined.push(editAt(array.start, array.end - array.start, () => ''))
    }
  }
  return [...joined, ...own.filter((edit) => !settled.some((span) => edit.start >= span.start && edit.end <= span.end))]
}
