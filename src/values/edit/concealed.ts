// Looks for a secret in everything that a text can be decoded to, including what cannot be edited and put back.
// It says what the secret is inside, from the outside in: ['base64', 'a zip file'].
//
// Each decoding is tried only where its first bytes or its alphabet stand, and noise holds no secret, so an image or
// a signature costs a few passes and is never taken for one.
import { isUtf8 } from 'node:buffer'
import { type Compression, InflationBudget } from '../../core/decompress.ts'
import { runFinder } from '../../core/text/runs.ts'
import type { RawEvent } from '../../wire/framing/framing.ts'
import { EventParser } from '../../wire/reply/event-parser.ts'
import { StreamStrings } from './channels.ts'
import { editAt, editsIn, type Finder } from './edits.ts'
import { beyondChance, MOST_LAYERS, mayHoldSecret } from './encoded-parts.ts'
import { anyLines, base64Runs, digitsOf, sealedFilesIn } from './encodings.ts'
import { searchable } from './rewrite.ts'

export type Trail = string[]

export const TOO_BIG = 'compressed data that is too big to search'
const SPLIT = 'the fragments of several events'

const ZIP_HEADER_BYTES = 30
const MAGIC = /\x1f\x8b\x08|\x28\xb5\x2f\xfd|\x78[\x01\x5e\x9c\xda]|PK\x03\x04|(?<=\r\n\r\n)/g
const BY_FIRST_BYTE: Record<string, [string, Compression]> = {
  '\x1f': ['gzip', 'gzip'],
  '\x28': ['zstd', 'zstd'],
  '\x78': ['deflate', 'zlib'],
  P: ['a zip file', 'raw'],
}
/** These announce nothing, so they are tried where a body or a part of one begins. */
const UNANNOUNCED: [string, Compression][] = [
  ['brotli', 'br'],
  ['deflate', 'raw'],
]
const SHORTEST_COMPRESSED = 16

export class ConcealedSearch {
  readonly #find: Finder
  readonly #runs = new Map<string, Trail | undefined>()

  constructor(find: Finder) {
    this.#find = find
  }

  /** Only what is encoded counts here, and not a secret that stands in `text` as it is. */
  inText(text: string): Trail | undefined {
    const budget = new InflationBudget()
    return this.#inEncodings(text, 0, budget) ?? (budget.isExceeded ? [TOO_BIG] : undefined)
  }

  /** A secret that is cut across the events of a stream, however they may be meant to be joined. */
  inEvents(events: Iterable<RawEvent>, layer = 0): Trail | undefined {
    const [strings, parser] = [new StreamStrings(), new EventParser()]
    for (const event of events) strings.add(event, parser.parse(event.data), 0, 0)
    const searched = new Set<string>()
    for (const channel of strings.possibleChannels()) {
      const values = channel.map(({ value }) => value)
      const joined = values.join('')
      // A member that is the same in every event, such as the model's name, is no text in pieces.
      if (searched.has(joined) || values.every((value) => value === values[0])) continue
      searched.add(joined)
      if (this.#inContent(Buffer.from(joined), layer, new InflationBudget())) return [SPLIT]
      if (layer >= MOST_LAYERS || !/^[\w+/=-]+$/.test(joined)) continue
      const payloads = values.map((value) => Buffer.from(value, 'base64'))
      const inner = payloads.every(isUtf8) ? payloads.map((it) => ({ name: null, data: it.toString() })) : []
      const found =
        this.#inContent(Buffer.concat(payloads), layer, new InflationBudget()) ?? this.inEvents(inner, layer + 1)
      if (found) return ['base64', SPLIT]
    }
    return undefined
  }

  #inContent(content: Buffer, layer: number, budget: InflationBudget): Trail | undefined {
    const { text, encoding } = searchable(content)
    let trail: Trail | undefined
    const found = editsIn(text, (inner, place) => {
      if (place === 'text' || place === 'opaque') trail ??= this.#inEncodings(inner, layer + 1, budget)
      return trail ? [editAt(0, 0, () => '')] : this.#find(inner, place).filter(beyondChance(encoding))
    })
    return trail ?? (found.length > 0 ? [] : undefined)
  }

  #inEncodings(text: string, layer: number, budget: InflationBudget): Trail | undefined {
    // Two more than an edit goes through, so that what is too deep for that is still seen.
    if (layer >= MOST_LAYERS + 2) return undefined
    const within = (name: string, content: Buffer) => {
      const trail = this.#inContent(content, layer, budget)
      return trail && [name, ...trail]
    }
    for (const { name, start, end } of sealedFilesIn(text)) {
      if (this.#find(text.slice(start, end), 'text').some(beyondChance('latin1'))) return [name]
    }
    for (const [name, content] of otherDecodings(text, budget)) {
      const trail = within(name, content)
      if (trail) return trail
    }
    for (const { start, end } of base64Runs(text, anyLines)) {
      const run = text.slice(start, end)
      if (!this.#runs.has(run)) {
        const digits = digitsOf(run)
        const contents = [0, 1, 2, 3].values().map((skip) => Buffer.from(digits.slice(skip), 'base64'))
        const likely = contents.filter(
          (it, skip) => mayHoldSecret(it) || it.length >= (skip ? 64 : SHORTEST_COMPRESSED),
        )
        this.#runs.set(run, likely.map((content) => within('base64', content)).find(Boolean))
      }
      const trail = this.#runs.get(run)
      if (trail) return trail
    }
    return undefined
  }
}

const nextHex = runFinder(/[\da-f]/i, 16)

function* otherDecodings(text: string, budget: InflationBudget): Generator<[string, Buffer]> {
  for (let at = nextHex(text); at >= 0; at = nextHex(text, at)) {
    const [digits = ''] = /^[\da-f]*/i.exec(text.slice(at)) ?? []
    at += digits.length
    for (const skip of [0, 1]) yield ['hex', Buffer.from(digits.slice(skip), 'hex')]
  }
  if (!/[\0-\x08\x0e-\x1a\x80-\x9f]/.test(text)) return
  if (/(?:[ -~]\0){6}/.test(text)) yield ['UTF-16', Buffer.from(text.replaceAll('\0', ''), 'latin1')]
  const bytes = Buffer.from(text, 'latin1')
  let covered = 0
  for (const { 0: magic, index } of [{ 0: '', index: 0 }, ...text.matchAll(MAGIC)]) {
    const announced = BY_FIRST_BYTE[magic[0] ?? '']
    const start = magic[0] === 'P' ? startOfZipData(bytes, index) : index
    if (index < covered || bytes.length - start < SHORTEST_COMPRESSED) continue
    for (const [name, compression] of announced ? [announced] : UNANNOUNCED) {
      const inflated = budget.inflate(bytes.subarray(start), compression)
      if (!inflated?.content.length) continue
      if (announced) covered = start + inflated.read
      yield [name, inflated.content]
    }
  }
}

/** An entry's header ends with the lengths of the name and the extra field that follow it. */
function startOfZipData(bytes: Buffer, at: number): number {
  const end = at + ZIP_HEADER_BYTES
  return end > bytes.length ? end : end + bytes.readUInt16LE(end - 4) + bytes.readUInt16LE(end - 2)
}
