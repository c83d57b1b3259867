import type { Exchange, RecordedResponse } from '../../cassette/log.ts'
import { rewriteHead, rewriteResponse } from '../../cassette/rewrite.ts'
import type { Bindings } from '../../values/bindings.ts'
import { applyEdits } from '../../values/edit/edits.ts'
import { searchable } from '../../values/edit/rewrite.ts'
import { BINARY_FRAMINGS, framingOf, searchableBody } from '../../wire/framing/body-splitter.ts'
import { asBuffer } from '../../wire/framing/framing.ts'

/** A recorded response with this run's values in place of its placeholders. */
export function filledResponse(exchange: Exchange, bindings: Bindings): RecordedResponse {
  const { response } = exchange
  if (exchange.verbatim) return response
  if (!bindings.encoded.isEmpty) return rewriteResponse(exchange, bindings.fill)
  // A binary frame has checksums, so it cannot be edited in place.
  const isBinary = BINARY_FRAMINGS.includes(framingOf(response.headers['content-type'], response.frames, true))
  if (isBinary && searchableBody(response).includes('{{')) return rewriteResponse(exchange, bindings.fill)
  let frames = response.frames
  for (const i of framesWithBraces(response.frames)) {
    const { text, encoding } = searchable(frames[i] as Uint8Array)
    const edits = bindings.fill(text, 'text')
    if (edits.length === 0) continue
    // A value that JSON must escape, such as a Windows path, needs to know how deep in strings it stands.
    if (edits.some((edit) => /["\\\x00-\x1f]/.test(edit.text()))) return rewriteResponse(exchange, bindings.fill)
    if (frames === response.frames) frames = [...frames]
    frames[i] = Buffer.from(applyEdits(text, edits), encoding)
  }
  return { ...response, ...rewriteHead(response, bindings.fill), frames }
}

/** The indexes of the frames that may hold a placeholder. Neighbours in memory are searched in one go. */
function framesWithBraces(frames: Uint8Array[]): number[] {
  const found: number[] = []
  for (let first = 0, last = 0; first < frames.length; first = ++last) {
    const { buffer, byteOffset } = frames[first] as Uint8Array
    const endOf = (i: number) => (frames[i] as Uint8Array).byteOffset + (frames[i] as Uint8Array).length - byteOffset
    while (frames[last + 1]?.buffer === buffer && frames[last + 1]?.byteOffset === byteOffset + endOf(last)) last++
    const bytes = asBuffer(new Uint8Array(buffer, byteOffset, endOf(last)))
    let i = first
    for (let at = bytes.indexOf('{{'); at >= 0; at = bytes.indexOf('{{', endOf(i))) {
      while (endOf(i) <= at) i++
      found.push(i)
    }
  }
  return found
}
