// Masks: text that a pattern of the user's matches is stored as {{mask:name}}, and any text that the pattern matches
// will do in its place. Nothing is bound, and replies are left alone.
import { types } from 'node:util'
import { checkValue, rule } from '../../core/validate.ts'
import type { Place } from '../edit/edits.ts'
import { MASK, NAME, type Placeholder } from '../placeholders.ts'
import { parsePattern, type StoredPatterns } from '../rules.ts'
import { fingerprint, type Kind, type Occurrence, occurrence } from './kind.ts'

const MASK_NAME = rule('made of letters, digits, "_", "." and "-"', (it) => typeof it === 'string' && NAME.test(it))
const PATTERN = rule('a regular expression or a string', (it) => typeof it === 'string' || types.isRegExp(it))

/** A pattern with no class or repetition, such as `/ada@example\.com/`, spells out the text that it hides. */
const spellsItsText = ({ source }: RegExp) => !/[[*+?{.]|\\[dwsp]/i.test(source.replace(/\\[^\w]|\(\?[:<=!]+/g, ''))

export class Masks implements Kind {
  readonly #stored: Map<string, RegExp[]>
  readonly #declared = new Map<string, RegExp[]>()

  constructor(stored: StoredPatterns = {}) {
    this.#stored = new Map(Object.entries(stored).map(([name, patterns]) => [name, patterns.map(parsePattern)]))
  }

  /** The patterns that this run declares under a name all apply. They replace those that the cassette has under it. */
  declare(name: string, pattern: RegExp | string): void {
    checkValue('cassette.mask', 'the name', name, MASK_NAME)
    checkValue('cassette.mask', 'the pattern', pattern, PATTERN)
    const { source, flags } = typeof pattern === 'string' ? new RegExp(pattern.replace(/[^\w\s]/g, '\\$&')) : pattern
    const regex = new RegExp(source, `${flags.replace(/[gy]/g, '')}g`)
    const earlier = (this.#declared.get(name) ?? []).filter((it) => String(it) !== String(regex))
    this.#stored.delete(name)
    this.#declared.set(name, [...earlier, regex])
  }

  get isEmpty(): boolean {
    return this.#stored.size + this.#declared.size === 0
  }

  has(name: string): boolean {
    return this.#stored.has(name) || this.#declared.has(name)
  }

  /** What the cassette keeps. A pattern that would give away a secret, or the text that it hides, is left out. */
  toStore(holdsSecret: (text: string) => boolean): StoredPatterns {
    const all = [...this.#stored, ...this.#declared].map(([name, patterns]) => {
      const safe = patterns.filter((it) => !spellsItsText(it) && !holdsSecret(it.source.replace(/\\(?=\W)/g, '')))
      return [name, safe.map(({ source, flags }) => `/${source}/${flags.replace('g', '')}`)] as const
    })
    return Object.fromEntries(all.filter(([, patterns]) => patterns.length > 0))
  }

  owns(name: string): boolean {
    return name === MASK
  }

  find(text: string, place: Place): Occurrence[] {
    if (this.isEmpty || place === 'opaque' || place === 'number') return []
    return [...this.#stored, ...this.#declared].flatMap(([form, patterns]) =>
      patterns
        .flatMap((pattern) => [...text.matchAll(pattern)])
        .filter(([value]) => value !== '')
        .map(({ 0: value, index }) => ({
          ...occurrence(index, value, { kind: this, name: MASK, form, identity: value, value, reach: 'requests' }),
          anywhere: true,
        })),
    )
  }

  standsFor(seen: Occurrence, found: Placeholder): boolean {
    return seen.form === found.form
  }

  /** Where the pattern cannot be stored, a fingerprint lets a command still recognise the text. */
  marksOf({ spelling, form = '' }: Occurrence): string[] {
    return this.#declared.get(form)?.some(spellsItsText) ? [fingerprint(spelling, form)] : []
  }
}
