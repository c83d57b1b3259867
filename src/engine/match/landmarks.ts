// Finds the likely recordings of a call that comes out of order, so that it need not be compared with all of them.
// Each recording is filed under its rarest word, its landmark, and a call is looked up by every word that it has:
//
//   recorded   Work in {{tmp1}}. Fix parser.ts     filed under "parser"
//              Work in {{tmp2}}. Fix lexer.ts      filed under "lexer"
//   live       Work in /tmp/a-k82LmQ. Fix lexer.ts     leads to the second
//
// This only suggests. A mask or an ignored path may hide a landmark, so the caller must still try the rest if none fits.
import type { RecordedRequest } from '../../cassette/log.ts'
import { isObject, type Json } from '../../core/json/values.ts'
import type { Bindings } from '../../values/bindings.ts'
import { editsIn } from '../../values/edit/edits.ts'
import { searchable } from '../../values/edit/rewrite.ts'
import { isTrait } from '../../values/kinds/temporary-folders.ts'

const WORD = /[\p{L}\p{N}]+/gu
/** With the letters around it, which would be one word with its value. */
const PLACEHOLDER = /(?<![\p{L}\p{N}])[\p{L}\p{N}]*(?:\{\{[^{}]*\}\}[\p{L}\p{N}]*)+/gu

const wordsIn = (text: string) => new Set(text.match(WORD))

/** Requests share their history by reference, so each of these is read only once. */
const partsOf = (value: Json) => (isObject(value) ? Object.values(value).flat() : [value].flat()) as Json[]

export class Landmarks {
  readonly #filed: Map<string | undefined, number[]>

  /** Each recording is given as the values that are compared of it. */
  constructor(recordings: Json[][]) {
    const parts = recordings.map((values) => values.flatMap(partsOf))
    const uses = new Map<Json, number>()
    for (const part of parts.flat()) uses.set(part, (uses.get(part) ?? 0) + 1)

    const counts = new Map<string | undefined, number>()
    const words = [...uses].map(([part, count]) => {
      const text = JSON.stringify(part) ?? ''
      const own = wordsIn(text.includes('{{') ? text.replace(PLACEHOLDER, ' ') : text)
      for (const word of own) counts.set(word, (counts.get(word) ?? 0) + count)
      return [part, own] as const
    })
    const rarer = (a: string | undefined, b: string | undefined) =>
      (counts.get(b) ?? Infinity) < (counts.get(a) ?? Infinity) ? b : a
    const rarest = new Map(words.map(([part, own]) => [part, own.values().reduce(rarer, undefined)]))
    this.#filed = Map.groupBy(parts.keys(), (i) =>
      (parts[i] as Json[]).map((part) => rarest.get(part)).reduce(rarer, undefined),
    )
  }

  /** The indexes of the recordings whose landmark is in a call, in order. */
  suggest(call: Json[]): number[] {
    const words = [undefined, ...wordsIn(JSON.stringify(call))]
    return words.flatMap((word) => this.#filed.get(word) ?? []).sort((a, b) => a - b)
  }
}

/** What `Landmarks` is given of a request. Its host is left out, since any loopback port matches. */
export class RequestContents {
  readonly #bindings: Bindings
  /** Some requests differ only by their folders. Each folder's traits then count as one more word. */
  readonly #hasTwins: boolean

  constructor(bindings: Bindings, variables: Record<string, string>) {
    this.#bindings = bindings
    this.#hasTwins = Object.values(variables).some((marks) => marks.split(' ').some(isTrait))
  }

  ofRecorded(request: RecordedRequest): Json[] {
    const bindings = this.#bindings
    return this.#of(request, (text) => bindings.placeholdersIn(text).map(({ name }) => bindings.marksOf(name)))
  }

  ofLive(request: RecordedRequest): Json[] {
    const { temporary } = this.#bindings.run
    const foldersIn = (text: string) => editsIn(text, (part, place) => temporary.find(part, place))
    return this.#of(request, (text) => foldersIn(text).map((seen) => temporary.traitsNow(seen)))
  }

  #of({ url, json, bytes }: RecordedRequest, marksIn: (text: string) => string[][]): Json[] {
    const content = [url.replace(/^\w+:\/\/[^/]*/, ''), json ?? (bytes ? searchable(bytes).text : null)]
    const marks = this.#hasTwins ? marksIn(JSON.stringify(content)) : []
    return [...content, ...new Set(marks.map((it) => it.filter(isTrait).join('').replaceAll(':', '')))]
  }
}
