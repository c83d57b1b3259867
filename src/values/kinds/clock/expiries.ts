// When a token expires. A client that is handed last month's expiry asks for a new token again and again, so it moves
// with the clock: the cassette keeps how long after the start of the run it was, and a replay counts from its own start.
// The evidence is a member such as `expires_at`, in a document that holds a secret, with a time still to come.
import { PrefixTree } from '../../../core/text/prefix-tree.ts'
import { type Place, standsAlone } from '../../edit/edits.ts'
import { NUMBER } from '../../placeholders.ts'
import type { Secrets } from '../../secrets/secrets.ts'
import { type Binding, type Facts, fingerprint, type Kind, type Occurrence, occurrence } from '../kind.ts'
import type { RunSpan } from './run-span.ts'

const MEMBER = /[a-z_]*(?:expir(?:es|y|ation|e)_?(?:at|on|time|date|timestamp)?|not_?after|valid_?until)/.source
const TIME = /\d{10}(?:\d{3})?(?:\.\d+)?|\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:?\d\d)/.source
/** In JSON, XML or a form. */
const EXPIRY = new RegExp(`(?:"${MEMBER}"\\s*:\\s*("?)|<${MEMBER}>|[?&]${MEMBER}=)(${TIME})(?![\\w.])`, 'gi')

/** A token that lasts longer will outlive the cassette. */
const LONGEST_MS = 5 * 365 * 24 * 60 * 60_000

const STYLES = {
  s: (time: number) => String(Math.round(time / 1000)),
  ms: (time: number) => String(time),
  iso: (time: number) => new Date(time).toISOString().replace(/\.\d+/, ''),
}

function read(spelling: string): [style: keyof typeof STYLES, time: number] {
  if (spelling.includes('T')) return ['iso', Date.parse(spelling)]
  return /^\d{13}/.test(spelling) ? ['ms', Number(spelling)] : ['s', Number(spelling) * 1000]
}

export class Expiries implements Kind {
  readonly #span: RunSpan
  readonly #secrets: Secrets
  /** Those seen so far, which the app may send back. */
  readonly #known = new Set<string>()
  readonly #search = new PrefixTree<string>()

  constructor(span: RunSpan, secrets: Secrets) {
    this.#span = span
    this.#secrets = secrets
  }

  owns(name: string): boolean {
    return /^expiry\d+$/.test(name)
  }

  find(text: string, place: Place): Occurrence[] {
    if (place === 'opaque') return []
    if (place === 'number') return this.#known.has(text) ? [occurrence(0, text, this.#facts(text, NUMBER))] : []
    const found = /expir|not_?after|valid_?until/i.test(text) ? this.#members(text) : []
    if (place === 'json') return found
    const again = this.#search
      .findIn(text)
      .filter(({ start, length }) => standsAlone(text, start, start + length))
      .map(({ start, item }) => occurrence(start, item, this.#facts(item)))
    return found.concat(again)
  }

  marksOf({ value }: Occurrence): string[] {
    const [style, time] = read(value)
    return [`${style}+${Math.round((time - this.#span.start) / 1000)}`, fingerprint(value)]
  }

  ownValue(_name: string, marks: readonly string[]): Binding | undefined {
    const [, style, seconds] = marks.map((mark) => /^(s|ms|iso)\+(\d{1,10})$/.exec(mark)).find(Boolean) ?? []
    if (!style) return undefined
    const value = STYLES[style as keyof typeof STYLES](this.#span.start + Number(seconds) * 1000)
    this.#remember(value)
    return { identity: value, value }
  }

  #remember(value: string): void {
    this.#known.add(value)
    this.#search.add(value, value)
  }

  #facts(value: string, form?: string): Facts {
    return {
      kind: this,
      name: 'expiry',
      numbered: true,
      loose: true,
      identity: value,
      value,
      form,
      reach: 'everywhere',
    }
  }

  #members(text: string): Occurrence[] {
    const { start } = this.#span
    const members = [...text.matchAll(EXPIRY)].filter(({ 2: spelling = '' }) => {
      const [, time] = read(spelling)
      return time > start && time < start + LONGEST_MS
    })
    if (members.length === 0 || this.#secrets.find(text, 'text').length === 0) return []
    return members.map(({ 0: whole, 1: quote, 2: spelling = '', index }) => {
      this.#remember(spelling)
      return occurrence(
        index + whole.length - spelling.length,
        spelling,
        this.#facts(spelling, quote === '' ? NUMBER : undefined),
      )
    })
  }
}
