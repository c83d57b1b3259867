// Secrets inside base64 and gzip. A part that holds one is decoded, redacted like any text, and encoded again:
//
//   sent     Basic YXBpOnNrLVpxOHg…              which is   api:sk-Zq8x…
//   stored   Basic YXBpOnt7c2VjcmV0Lk9QRU5…      which is   api:{{secret.OPENAI_API_KEY}}
//
// Each stored part gets a mark under `variables`, which tells it from all other text and says how it was laid out.
// A replay opens only the parts that have a mark: it compares their content, and fills and encodes them for a reply.
// Parts that hold no secret are never touched.
import { isUtf8 } from 'node:buffer'
import { hash } from 'node:crypto'
import { InflationBudget } from '../../core/decompress.ts'
import type { Span } from '../../core/json/spans.ts'
import { type Edit, editAt, editsIn, type Finder, offsetsOf, winners } from './edits.ts'
import {
  base64Ends,
  base64Runs,
  type Decoded,
  digitsOf,
  gzipsIn,
  type Layout,
  readBase64,
  STANDARD,
  sealedFilesIn,
  toBase64,
  toGzip,
  URL_SAFE,
} from './encodings.ts'
import { rewriteBytes, searchable } from './rewrite.ts'

/** The name that the marks are kept under. No variable can have it. */
export const ENCODED = '(encoded)'

/** How many encodings may enclose each other. */
export const MOST_LAYERS = 8

/** The secrets of a run. `count` grows when it learns one. */
export interface KnownSecrets {
  find: Finder
  count: number
}

/** Whose secrets are hidden, and who keeps the marks. */
interface Owner {
  secrets: KnownSecrets
  marksOf(name: string): string[]
  addMarks(name: string, marks: string[]): void
}

/** An encoded part of a text. Without a layout it is gzip. */
export interface Part extends Decoded {
  layout?: Layout | undefined
}

/** A part that holds secrets, with how many characters of secret there are. */
interface SecretPart extends Part {
  weight: number
}

/** A finder that looks into encodings. A stream needs its `parts` to join the fragments inside base64 payloads. */
export type HidingFinder = Finder & { parts: EncodedParts }

export class EncodedParts {
  readonly #owner: Owner
  /** What each run of base64 was found to hold, while so many secrets were known. A text is searched several times. */
  #seen = { count: 0, runs: new Map<string, SecretPart | undefined>() }
  #marks: Mark[] = []

  constructor(owner: Owner) {
    this.#owner = owner
  }

  /** Whether the cassette has no stored part. */
  get isEmpty(): boolean {
    return this.#readMarks().length === 0
  }

  get secrets(): KnownSecrets {
    return this.#owner.secrets
  }

  // Recording

  /** `find`, which also goes into the parts that hold a secret. It leaves a secret whose removal would damage a file. */
  hiding(find: Finder): HidingFinder {
    const hide: Finder = (text, place, key) => {
      const plain = find(text, place, key)
      if (place === 'json' || place === 'number') return plain
      const edits = this.#secretParts(text, 0, new InflationBudget()).map((part) => {
        const stored = () => this.store(rewriteBytes(part.content, hide), part.layout, sourceOf(part, text))
        return { ...editAt(part.start, part.end - part.start, stored), secret: true, anywhere: true }
      })
      return [...outsideSealedFiles(plain, text), ...edits]
    }
    return Object.assign(hide, { parts: this })
  }

  /** The text to store for the redacted `content` of a part that was `source`. */
  store(content: Uint8Array, layout: Layout | undefined, source: string): string {
    if (!layout) return this.#marked(toGzip(content, source), undefined)
    // One line with no escapes is the same text in a URL and at any depth of JSON.
    const isStandard = layout.plus === '+' && layout.pad === '='
    return this.#marked(toBase64(content, isStandard ? STANDARD : URL_SAFE), layout)
  }

  #marked(stored: string, layout: Layout | undefined): string {
    const mark = markOf(stored, layout)
    const identity = mark.split(';', 4).join(';')
    const marks = this.#owner.marksOf(ENCODED)
    // The same content in another layout must be another text, and decoders skip padding.
    const isTaken = !marks.includes(mark) && marks.some((other) => other.startsWith(identity))
    if (isTaken) return this.#marked(`${stored}=`, layout)
    this.#owner.addMarks(ENCODED, [mark])
    return stored
  }

  #secretParts(text: string, layer: number, budget: InflationBudget): SecretPart[] {
    if (layer >= MOST_LAYERS) return []
    const weigh = (content: Buffer) => this.#weigh(content, layer + 1, budget)
    const parts: SecretPart[] = []
    for (const part of gzipsIn(text, budget)) parts.push({ ...part, weight: weigh(part.content) })
    const { count } = this.secrets
    if (this.#seen.count !== count) this.#seen = { count, runs: new Map() }
    const { runs } = this.#seen
    for (const { start, end } of base64Runs(text)) {
      const run = text.slice(start, end)
      if (!runs.has(run)) runs.set(run, secretPartOfRun(run, weigh))
      const part = runs.get(run)
      if (part) parts.push({ ...part, start: start + part.start, end: start + part.end })
    }
    return parts.filter(({ weight }) => weight > 0)
  }

  #weigh(content: Buffer, layer: number, budget: InflationBudget): number {
    if (!mayHoldSecret(content)) return 0
    const { text, encoding } = searchable(content)
    const found = editsIn(text, (inner, place): (Edit & { weight: number })[] => {
      const plain = outsideSealedFiles(this.secrets.find(inner, place), inner).filter(beyondChance(encoding))
      const parts = place === 'json' || place === 'number' ? [] : this.#secretParts(inner, layer, budget)
      return [
        ...plain.map((edit) => ({ ...edit, weight: edit.end - edit.start })),
        ...parts.map(({ start, end, weight }) => ({ ...editAt(start, end - start, () => ''), weight })),
      ]
    })
    return winners(found).reduce((sum, { weight }) => sum + weight, 0)
  }

  // Replay

  /** `fill`, which also goes into the stored parts. */
  filling(fill: Finder): Finder {
    const filling: Finder = (text, place) => {
      const plain = fill(text, place)
      if (this.isEmpty || place === 'json' || place === 'number') return plain
      const edits = this.storedIn(text).map((part) => {
        const filled = () => {
          const content = rewriteBytes(part.content, filling)
          return part.layout ? toBase64(content, part.layout) : toGzip(content, sourceOf(part, text))
        }
        return { ...editAt(part.start, part.end - part.start, filled), anywhere: true }
      })
      return [...edits, ...plain]
    }
    return filling
  }

  /** The stored parts in a recorded text, in order. */
  storedIn(text: string): Part[] {
    if (this.isEmpty) return []
    const parts = this.#readMarks().flatMap(({ head, tail, length, digest, layout }) =>
      offsetsOf(head, text).flatMap((start) => {
        const end = start + length
        if (!text.endsWith(tail, end) || digestOf(text.slice(start, end)) !== digest) return []
        const stored = text.slice(start, end)
        const content = layout ? Buffer.from(stored, 'base64') : gzipAt(stored, 0)[0]?.content
        return content ? { ...editAt(start, length, () => stored), content, layout } : []
      }),
    )
    return winners(parts)
  }

  #readMarks(): Mark[] {
    const marks = this.#owner.marksOf(ENCODED)
    if (marks.length !== this.#marks.length) this.#marks = marks.map(readMark)
    return this.#marks
  }
}

/** For messages: finds the secrets in a text and in its encoded parts, whatever that does to a file, and keeps no marks. */
export function findingEncoded(secrets: KnownSecrets): HidingFinder {
  const parts = new EncodedParts({ secrets, marksOf: () => [], addMarks: () => {} })
  const inParts = parts.hiding(secrets.find)
  const find: Finder = (text, place) => [...inParts(text, place), ...secrets.find(text, place)]
  return Object.assign(find, { parts })
}

/** The ways to read a live text at `at` in the encoding of a stored part. */
export function livePartsAt(text: string, at: number, stored: Part): Decoded[] {
  if (!stored.layout) return gzipAt(text, at)
  return base64Ends(text, at).flatMap((end) => {
    const read = readBase64(text.slice(at, end))
    return read ? { start: at, end, content: read.content } : []
  })
}

function gzipAt(text: string, at: number): Decoded[] {
  const [first] = gzipsIn(text.slice(at), new InflationBudget())
  return first?.start === 0 ? [{ ...first, start: at, end: at + first.end }] : []
}

const sourceOf = ({ start, end }: Span, text: string) => text.slice(start, end)

/** The base64 in a run may start at any of its characters, which gives four ways to group them. */
function secretPartOfRun(run: string, weigh: (content: Buffer) => number): SecretPart | undefined {
  const partAt = (start: number, end: number) => {
    const read = readBase64(run.slice(start, end))
    return read && { ...read, start, end, weight: weigh(read.content) }
  }
  const digits = digitsOf(run)
  const skip = [0, 1, 2, 3].find((count) => weigh(Buffer.from(digits.slice(count), 'base64')) > 0)
  const whole = skip === undefined ? undefined : partAt(skip, run.length)
  if (!whole || (skip === 0 && whole.layout.cut === 0 && isUtf8(whole.content))) return whole
  // A path or a name around the base64 is best left out, so that it stays as it is beside a key of another length.
  const starts = [0, ...[...run.slice(0, LONGEST_PREFIX).matchAll(/[/_-]/g)].map(({ index }) => index + 1)]
  const narrower = starts.values().flatMap((start) => base64Ends(run, start).map((end) => partAt(start, end)))
  return narrower.find((part) => part?.weight === whole.weight && !part.layout.cut && isUtf8(part.content)) ?? whole
}

const LONGEST_PREFIX = 100

/** Most runs are ids and long words, which decode to a few bytes of noise. */
export function mayHoldSecret(content: Buffer): boolean {
  return isUtf8(content) || /[ -~]{6}|\x1f\x8b\x08/.test(content.toString('latin1'))
}

/** Enough noise spells any short value. */
export const beyondChance =
  (encoding: BufferEncoding) =>
  ({ start, end }: Span): boolean =>
    end - start >= (encoding === 'utf8' ? 4 : 6)

/** The edits that damage no file. */
export function outsideSealedFiles(edits: Edit[], text: string): Edit[] {
  const files = edits.some(({ secret }) => secret) ? sealedFilesIn(text) : []
  return edits.filter((edit) => !edit.secret || !files.some(({ start, end }) => edit.start >= start && edit.end <= end))
}

// A mark is `head;tail;length;digest`, and for base64 what its layout has that the standard one has not:
//
//   YXBpOnt7;X0tFWX19;44;7728017a;pad=&plus=-&slash=_

interface Mark {
  head: string
  tail: string
  length: number
  digest: string
  layout: Layout | undefined
}

const ENDS_LENGTH = 8
const digestOf = (stored: string) => hash('sha256', stored).slice(0, 8)

function markOf(stored: string, layout: Layout | undefined): string {
  const ends = [stored.slice(0, ENDS_LENGTH), stored.slice(-ENDS_LENGTH)].map(encodeURIComponent)
  const unusual = Object.entries(layout ?? {}).filter(([key, value]) => STANDARD[key as keyof Layout] !== value)
  const encoding = layout ? new URLSearchParams(unusual).toString() || 'base64' : 'gzip'
  return [...ends, stored.length, digestOf(stored), encoding].join(';')
}

/** A mark that was damaged by hand fits no text. */
function readMark(mark: string): Mark {
  const [head, tail, length, digest = '', encoding] = mark.split(';')
  const ends = new URLSearchParams(`head=${head}&tail=${tail}`)
  const unusual = [...new URLSearchParams(encoding)].map(([key, value]) => [
    key,
    typeof STANDARD[key as keyof Layout] === 'number' ? Math.max(0, Number.parseInt(value, 10) || 0) : value,
  ])
  const layout = encoding === 'gzip' ? undefined : { ...STANDARD, ...Object.fromEntries(unusual) }
  return { head: ends.get('head') || '\0', tail: ends.get('tail') ?? '', length: Number(length), digest, layout }
}
