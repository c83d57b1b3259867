// Mutations of the bytes that carry a reply's events, such as a chunk that ends between the two bytes of "é".
import { excerpt } from '../../../core/text/printable.ts'
import { searchableBody } from '../../../wire/framing/body-splitter.ts'
import { asBuffer, type FramingName } from '../../../wire/framing/framing.ts'
import { type CutAim, type Mutated, type Rechunking, type Span, within } from '../plan/variation.ts'
import { anyPlaceholdersIn } from './recorded-reply.ts'

export interface ChunkRules {
  framing: FramingName
  /** The most cuts to make in one reply. */
  mostCuts: number
  /** A chunk with a placeholder must stay as it is, as it could not be filled in otherwise. */
  pinsPlaceholders: boolean
}

const COMMENT = Buffer.from(': keep-alive\n\n')

/** `undefined` if the change does not apply to these chunks. */
export function rechunk(
  frames: Uint8Array[],
  change: Rechunking,
  rules: ChunkRules,
): Mutated<Uint8Array[]> | undefined {
  const chunks = frames.map(asBuffer)
  const isFree = (chunk: Buffer | undefined) =>
    !(rules.pinsPlaceholders && chunk && searchableBody({ headers: {}, frames: [chunk] }).includes('{{'))
  switch (change.kind) {
    case 'comments':
      return rules.framing === 'sse' ? withComments(chunks, change.span) : undefined
    case 'line-ends':
      return rules.framing === 'sse' || rules.framing === 'ndjson' ? withOtherLineEnds(chunks) : undefined
    case 'merge-chunks': {
      const joints = [...chunks.keys()].filter((at) => at > 0 && isFree(chunks[at]) && isFree(chunks[at - 1]))
      return merged(chunks, within(joints, change.span))
    }
    case 'split-bytes': {
      const cuts = chunks.flatMap((chunk, at) =>
        isFree(chunk) ? offsetsIn(chunk, change.aim, change.salt + at).map((offset): Cut => [at, offset]) : [],
      )
      return split(chunks, within(thinned(cuts, rules.mostCuts, change.salt), change.span))
    }
  }
}

function withComments(chunks: Buffer[], span: Span | undefined): Mutated<Buffer[]> {
  const chosen = new Set(within([...chunks.keys()], span))
  const [first = 0] = chosen
  const where = chosen.size === 1 ? `event ${first + 1}` : `each of ${chosen.size} events`
  return {
    to: chunks.flatMap((chunk, at) => (chosen.has(at) ? [COMMENT, chunk] : [chunk])),
    says: `the comment line ": keep-alive" comes before ${where}`,
    places: chosen.size,
  }
}

function withOtherLineEnds(chunks: Buffer[]): Mutated<Buffer[]> {
  const [name, end] = chunks.at(-1)?.includes('\r\n') ? ['LF', '\n'] : ['CRLF', '\r\n']
  const rewritten = (chunk: Buffer) => Buffer.from(chunk.toString('latin1').replace(/\r?\n/g, end), 'latin1')
  return { to: chunks.map(rewritten), says: `lines end in ${name}` }
}

/** `joints` are the chunks that join the one before them. */
function merged(chunks: Buffer[], joints: number[]): Mutated<Buffer[]> | undefined {
  const [first] = joints
  if (first === undefined) return undefined
  const joining = new Set(joints)
  const groups: Buffer[][] = []
  for (const [at, chunk] of chunks.entries()) {
    if (joining.has(at)) groups.at(-1)?.push(chunk)
    else groups.push([chunk])
  }
  return {
    to: groups.map((group) => Buffer.concat(group)),
    says: `events ${first} ${joints.length === 1 ? 'and' : 'to'} ${(joints.at(-1) ?? 0) + 1} arrive in one chunk`,
    places: joints.length,
  }
}

type Cut = [chunk: number, offset: number]

const continuesCharacter = (byte = 0) => byte >> 6 === 0b10

function offsetsIn(chunk: Buffer, aim: CutAim, salt: number): number[] {
  const { length } = chunk
  const offsets: number[] = []
  if (aim === 'separators') offsets.push(2, 5, length >> 1, length - 3, length - 2, length - 1)
  else if (aim === 'anywhere') offsets.push(...[1, 2, 3].map((n) => (Math.imul(salt + n, 0x9e3779b1) >>> 8) % length))
  else for (let at = 1; at < length; at++) if (continuesCharacter(chunk[at])) offsets.push(at)
  const placeholders = placeholderRanges(chunk)
  const isInside = (at: number) => placeholders.some(([start, end]) => at > start && at < end)
  return [...new Set(offsets)].filter((at) => at > 0 && at < length && !isInside(at)).sort((a, b) => a - b)
}

/** Where a chunk's placeholders are, in bytes. They are searched for again, as the chunk may not be valid UTF-8. */
function placeholderRanges(chunk: Buffer): [start: number, end: number][] {
  const text = chunk.toString()
  let end = 0
  return anyPlaceholdersIn(text).map((found) => {
    const bytes = Buffer.from(text.slice(found.start, found.end))
    end = chunk.indexOf(bytes, end) + bytes.length
    return [end - bytes.length, end]
  })
}

/** At most `most` items, spread evenly, and unevenly enough not to fall in step with a pattern among them. */
function thinned<T>(items: T[], most: number, salt: number): T[] {
  const step = Math.ceil(items.length / most)
  return items.filter((_, i) => i % step === (salt + Math.floor(i / step)) % step)
}

function split(chunks: Buffer[], cuts: Cut[]): Mutated<Buffer[]> | undefined {
  const [first] = cuts
  if (!first) return undefined
  const byChunk = Map.groupBy(cuts, ([at]) => at)
  const to = chunks.flatMap((chunk, at) => {
    const starts = [0, ...(byChunk.get(at) ?? []).map(([, offset]) => offset)]
    return starts.map((start, i) => chunk.subarray(start, starts[i + 1]))
  })
  const where = `event ${first[0] + 1}, ${placeIn(chunks[first[0]] as Buffer, first[1])}`
  const says = cuts.length === 1 ? `a chunk ends in ${where}` : `chunks end at ${cuts.length} places, first in ${where}`
  return { to, says, places: cuts.length }
}

function placeIn(chunk: Buffer, offset: number): string {
  let start = offset
  while (start > 0 && continuesCharacter(chunk[start])) start--
  const [character = '\ufffd'] = chunk.toString('utf8', start, start + 4)
  if (start < offset && character !== '\ufffd') return `inside the character "${excerpt(character)}"`
  if (/^[\r\n]+$/.test(chunk.toString('latin1', offset))) return 'inside its line ends'
  return `after byte ${offset} of ${chunk.length}`
}
