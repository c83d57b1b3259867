import { isObject, type Json, type JsonPath, parseJson } from '../core/json.ts'
import { LIMITS } from '../core/limits.ts'
import type { Fragment, Wire } from '../wire/contract.ts'
import type { Framing, RawEvent } from '../wire/framing/framing.ts'
import { applyEdits, type Edit, editAt, editsIn, type Finder, intoLiteral, shifted, winners } from './edits.ts'
import { pathKey, type Span, spansByPath } from './json-text.ts'
import { rewriteBytes } from './rewrite.ts'

/** A fragment with its text, and its share of the edits of the whole channel. */
interface Piece extends Fragment {
  value: string
  edits: Edit[]
}

interface ReadEvent extends RawEvent {
  pieces: Piece[]
}

/**
 * Rewrites a response body. A value that is split across events is found in the joined text; its replacement goes
 * into the event where it starts, and the rest is cut from the events that follow. Frames with no change are reused.
 */
export function rewriteFrames(
  frames: Uint8Array[],
  framing: Framing,
  wire: Wire | undefined,
  find: Finder,
): Uint8Array[] {
  if (framing.name === 'whole' && !wire) return frames.map((frame) => rewriteBytes(frame, find))
  const events = frames.map((frame) =>
    framing.read(frame).map((event) => ({ ...event, pieces: piecesOf(event, wire) })),
  )
  const pieces = events.flat().flatMap((event) => event.pieces)
  for (const channel of Map.groupBy(pieces, (piece) => piece.channel).values()) shareEdits(channel, find)

  return frames.map((frame, i) => {
    const text = framing.toText(frame)
    if (text === undefined) return rewriteBytes(frame, find)
    const rewritten = rewriteFrame(text, events[i] as ReadEvent[], find, wire !== undefined)
    return rewritten === text ? frame : framing.fromText(rewritten)
  })
}

function piecesOf(event: RawEvent, wire: Wire | undefined): Piece[] {
  const data = parseJson(event.data)
  // Data that is not JSON is taken for a piece of plain text.
  if (typeof data !== 'object' || data === null) {
    return wire ? [] : [{ channel: '', path: [], value: event.data, edits: [] }]
  }
  const fragments = wire && isObject(data) ? wire.fragments(data, event.name) : everyString(data, [])
  return fragments.flatMap((fragment) => {
    const value = fragment.path.reduce<unknown>((parent, key) => (parent as Record<string, unknown>)?.[key], data)
    return typeof value === 'string' ? [{ ...fragment, value, edits: [] }] : []
  })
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
      edits.push(shifted(find(text.slice(at, start), 'opaque'), at), shifted(clipped, start - lineStart))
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
  for (const { path, edits, echoes = [] } of pieces) {
    const span = spans.get(pathKey(path))
    if (path.length === 0) joined.push(...edits)
    if (path.length === 0 || !span) continue
    // Seen alone, a fragment can look like a whole word that it is only the start of.
    if (piecesAreCertain || edits.length > 0) settled.push(span)
    if (edits.length === 0) continue
    joined.push(...shifted(intoLiteral(edits, data.slice(span.start, span.end)), span.start))
    for (const echo of echoes) {
      const array = spans.get(pathKey(echo))
      if (array) joined.push(editAt(array.start, array.end - array.start, () => ''))
    }
  }
  return [...joined, ...own.filter((edit) => !settled.some((span) => edit.start >= span.start && edit.end <= span.end))]
}
