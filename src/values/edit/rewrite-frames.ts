// Rewrites a response body whose texts come in fragments. The fragments of each text are joined and searched as one.
// A replacement goes into the event where its value starts, and the rest is cut from the events that follow:
//
//   "See /tmp/a"  "pp-Xq3"  "Zr9/a.js"     becomes     "See {{tmp1}}"  ""  "/a.js"
//
// So the stream keeps its events and their timing, and a replay finds each placeholder whole.
import { isUtf8 } from 'node:buffer'
import { pathKey, type Span, spansByPath } from '../../core/json/spans.ts'
import { isObject, type Json, parseJson } from '../../core/json/values.ts'
import type { Fragment, Wire } from '../../wire/contract.ts'
import { batchesOf, type Framing, type RawEvent } from '../../wire/framing/framing.ts'
import { whole } from '../../wire/framing/text-framings.ts'
import { EventParser } from '../../wire/reply/event-parser.ts'
import { StreamStrings } from './channels.ts'
import { applyEdits, type Edit, editAt, editsIn, type Finder, intoLiteral, shifted, winners } from './edits.ts'
import { findingEncoded, type HidingFinder } from './encoded-parts.ts'
import { type Layout, readBase64 } from './encodings.ts'
import { rewriteBytes, searchable } from './rewrite.ts'
import { suspectsAmong } from './suspects.ts'

/** A fragment with its text, and its share of the edits of the whole channel. */
interface Piece extends Omit<Fragment, 'channel'> {
  value: string
  /** The indexes of its frame in the body, and of its event in that frame. */
  frame: number
  event: number
  edits?: Edit[]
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
  const channels = wire ? channelsOnWire(frames, framing, wire) : channelsOnNoWire(frames, framing)
  for (const channel of channels) {
    if (wire || !('parts' in find) || !editPayloads(channel, find as HidingFinder)) shareEdits(channel, find)
  }
  const edited = new Set(channels.flatMap((channel) => channel.filter(({ edits }) => edits).map(({ frame }) => frame)))
  let pieces: Map<number, Piece[]> | undefined

  const lookClosely = (text: string, index: number) => {
    const frame = frames[index] as Uint8Array
    pieces ??= Map.groupBy(channels.flat(), (piece) => piece.frame)
    const own = Map.groupBy(pieces.get(index) ?? [], (piece) => piece.event)
    const events = framing.read(frame).map((event, i) => ({ ...event, pieces: own.get(i) ?? [] }))
    const rewritten = rewriteFrame(text, events, find, wire !== undefined)
    return rewritten === text ? frame : framing.fromText(rewritten)
  }

  const result: Uint8Array[] = []
  for (const batch of batchesOf(frames)) {
    const texts = batch.map(framing.toText)
    const suspects = suspectsAmong(
      texts.map((text) => text ?? ''),
      find,
    )
    for (const [i, text] of texts.entries()) {
      const [index, frame] = [result.length, frames[result.length] as Uint8Array]
      if (text === undefined) result.push(rewriteBytes(frame, find))
      else result.push(suspects.has(i) || edited.has(index) ? lookClosely(text, index) : frame)
    }
  }
  return result
}

/** Shows each event to `visit`, with its data parsed and the indexes that a piece has. */
function forEachEvent(
  frames: Uint8Array[],
  framing: Framing,
  visit: (raw: RawEvent, data: Json | undefined, frame: number, event: number) => void,
): void {
  const parser = new EventParser()
  // Failing to parse is slow, and most streams end with `[DONE]`.
  const parse = (data: string) =>
    data[0] === '{' ? parser.parse(data) : data === '[DONE]' ? undefined : parseJson(data)
  frames.forEach((bytes, frame) => {
    framing.read(bytes).forEach((raw, event) => {
      visit(raw, parse(raw.data), frame, event)
    })
  })
}

function channelsOnWire(frames: Uint8Array[], framing: Framing, wire: Wire): Piece[][] {
  const channels = new Map<string, Piece[]>()
  const repair = wire.indexRepair?.()
  forEachEvent(frames, framing, ({ name }, sent, frame, event) => {
    if (!isObject(sent)) return
    const data = repair ? repair(sent) : sent
    for (const { channel, path, echoes } of wire.fragments(data, name)) {
      let value: unknown = data
      for (const key of path) value = (value as Record<string, unknown> | undefined)?.[key]
      if (typeof value !== 'string' && typeof value !== 'number') continue
      const piece = { path, echoes, value: String(value), frame, event }
      if (!channels.get(channel)?.push(piece)) channels.set(channel, [piece])
    }
  })
  return [...channels.values()]
}

function channelsOnNoWire(frames: Uint8Array[], framing: Framing): Piece[][] {
  const strings = new StreamStrings()
  forEachEvent(frames, framing, (...event) => strings.add(...event))
  return strings.channels()
}

/** Payloads as a stream of their own, with one event in each. */
const PAYLOADS: Framing = { ...whole, name: 'ndjson', read: (frame) => [{ name: null, data: searchable(frame).text }] }

/**
 * Where each piece is base64 of its own, as in the answer of a Bedrock agent, the fragments are inside the payloads.
 * Says whether that is so, and they hold a secret.
 */
function editPayloads(channel: Piece[], find: HidingFinder): boolean {
  const payloads: { piece: Piece; content: Buffer; layout: Layout }[] = []
  for (const piece of channel) {
    const read = readBase64(piece.value)
    if (!read || read.layout.cut > 0 || !isUtf8(read.content)) return false
    payloads.push({ piece, ...read })
  }
  const contents = payloads.map(({ content }) => content)
  // Pieces of one long base64 text have no padding between them, and are no documents.
  const arePadded = contents.slice(0, -1).some(({ length }) => length % 3 > 0)
  if (!arePadded && !contents.every((content) => isObject(parseJson(content.toString())))) return false
  const rewritten = (finder: Finder) => rewriteFrames(contents, PAYLOADS, undefined, finder)
  if (rewritten(findingEncoded(find.parts.secrets)).every((content, i) => content === contents[i])) return false
  const redacted = rewritten(find)
  for (const [i, { piece, content, layout }] of payloads.entries()) {
    const fresh = redacted[i] as Uint8Array
    const stored = () => (fresh.length === 0 ? '' : find.parts.store(fresh, layout, piece.value))
    if (fresh !== content) piece.edits = [{ ...editAt(0, piece.value.length, stored), secret: true }]
  }
  return true
}

function shareEdits(channel: Piece[], find: Finder): void {
  const joined = channel.map((piece) => piece.value).join('')
  const edits = winners(editsIn(joined, find, String(channel[0]?.path.at(-1))))
  if (edits.length === 0) return
  let next = 0
  let start = 0
  for (const piece of channel) {
    const end = start + piece.value.length
    for (let edit = edits[next]; edit && edit.start < end && start < end; edit = edits[next]) {
      const text = edit.start >= start ? edit.text : () => ''
      piece.edits ??= []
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
  if (own.length === 0 && !pieces.some(({ edits }) => edits)) return own
  const spans = spansByPath(data)
  const joined: Edit[] = []
  const settled: Span[] = []
  for (const { path, value, edits = [], echoes = [] } of pieces) {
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
