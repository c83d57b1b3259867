// Masks: text that a pattern of the user's matches is stored as {{mask:name}}, and any text that the pattern matches
// will do in its place. Nothing is bound, and replies are left alone.

import { types } from 'node:util'
import { escapeRegExp } from '../../core/text/escape-regexp.ts'
import { checkValue, rule } from '../../core/validate.ts'
import type { Place } from '../edit/edits.ts'
import { MASK, NAME, type Placeholder } from '../placeholders.ts'
import { PatternSet, type StoredPatterns, spellsItsText } from '../rules.ts'
import { fingerprint, type Kind, type Occurrence, occurrence } from './kind.ts'

const MASK_NAME = rule('made of letters, digits, "_", "." and "-"', (it) => typeof it === 'string' && NAME.test(it))
const PATTERN = rule('a regular expression or a string', (it) => typeof it === 'string' || types.isRegExp(it))

export class Masks implements Kind {
  readonly patterns: PatternSet

  constructor(stored?: StoredPatterns) {
    this.patterns = new PatternSet(stored)
  }

  declare(name: string, pattern: RegExp | string): void {
    checkValue('cassette.mask', 'the name', name, MASK_NAME)
    checkValue('cassette.mask', 'the pattern', pattern, PATTERN)
    this.patterns.add(name, typeof pattern === 'string' ? new RegExp(escapeRegExp(pattern)) : pattern)
  }

  get isEmpty(): boolean {
    return this.patterns.byName.size === 0
  }

  has(name: string): boolean {
    return this.patterns.byName.has(name)
  }

  owns(name: string): boolean {
    return name === MASK
  }

  find(text: string, place: Place): Occurrence[] {
    if (this.isEmpty || place === 'opaque' || place === 'number') return []
    return [...this.patterns.byName].flatMap(([form, patterns]) =>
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
    return this.patterns.byName.get(form)?.some(spellsItsText) ? [fingerprint(spelling, form)] : []
  }
}
