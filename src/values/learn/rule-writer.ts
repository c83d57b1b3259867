// Writes the rule for a place whose token differs between runs. The rule says what form the token has, going by all the
// values that were seen, and just enough of the text around it to find the like places and no others:
//
//   8c3e868, e2c4ee6, 901d639   in   "[main 8c3e868] Fix sum"     /main ([0-9a-f]{7})\]/   an id
//   2.7ms, 1.9ms, 12ms          in   "✔ adds (2.7ms)"             /\(([0-9]+…s)\)/         any value
import { escapeRegExp } from '../../core/text/escape-regexp.ts'
import type { LearntRule } from '../rules.ts'
import { DECIMAL, type Surroundings, TIME_UNIT, UUID } from './tokens.ts'

const whole = (source: string) => new RegExp(`^(?:${source})$`)
const escaped = (text: string) =>
  escapeRegExp(text).replaceAll('/', '\\/').replaceAll('\n', '\\n').replaceAll('\x1b', '\\x1b')

const WITH_UNIT = DECIMAL.source + TIME_UNIT.source
const UNIT_AFTER = /^ ?(?:[mµun]?s|secs?|(?:milli)?seconds?|minutes?|[KMG]i?B|bytes|%)(?![A-Za-z])/
const MEASURE_BEFORE = /(?:time|duration|elapsed|took|latency|seconds|_ms|Ms)\W*$/i

/** A measurement is never an id: two that were equal once need not be again, and no model acts on one. */
export function isMeasurement(token: string, { key, before, after }: Surroundings): boolean {
  if (whole(WITH_UNIT).test(token)) return true
  if (!whole(DECIMAL.source).test(token)) return false
  return token.includes('.') || UNIT_AFTER.test(after) || MEASURE_BEFORE.test(before.trim() || key)
}

/** Whether a token is long enough to be recognised wherever it stands. A process id may be very short. */
export function couldBeId(token: string, surroundings: Surroundings): boolean {
  if (isMeasurement(token, surroundings)) return false
  const isNamedId = /(?:pid|port|id)\W*$/i.test(surroundings.before.trim() || surroundings.key)
  return token.length >= (isNamedId ? 2 : /\d/.test(token) ? 3 : 4)
}

/** The narrowest form that all the values have, and that the next value is sure to have. */
function formOf(values: string[], surroundings: Surroundings): string {
  const all = (source: string) => values.every((value) => whole(source).test(value))
  const [first = ''] = values
  const length = values.every((value) => value.length === first.length) ? `{${first.length}}` : '+'
  if (all(UUID.source)) return UUID.source
  if (all(WITH_UNIT)) return WITH_UNIT
  if (all('[0-9]+') && !isMeasurement(first, surroundings)) return '[0-9]+'
  if (all(DECIMAL.source)) return DECIMAL.source
  if (all('[0-9a-f]+') && first.length >= 4) return `[0-9a-f]${length}`
  // A date, a time or a version: the same text around other numbers.
  const outline = (value: string) => escaped(value).replace(/\d+/g, '[0-9]+')
  if (values.every((value) => outline(value) === outline(first))) return outline(first)
  if (all('[0-9a-z]+')) return `[0-9a-z]${length}`
  const marks = new Set(values.join('').replace(/[A-Za-z\d-]/g, ''))
  // A few values of a base64 alphabet may happen to hold none of its marks.
  if (/[A-Z]/.test(values.join('')) && length !== '+') marks.add('_')
  const hasDash = marks.has('_') || values.some((value) => value.includes('-'))
  return `[0-9A-Za-z${[...marks].sort().join('')}${hasDash ? '-' : ''}]${length}`
}

/** Text next to a token counts as its surroundings only up to a placeholder, or a word with a digit, which may vary too. */
const STEADY_BEFORE = /(?:^|.*(?:\}\}|\d[A-Za-z]*))([^\d]*)$/s
const STEADY_AFTER = /^(?:(?!\{\{|[A-Za-z]*\d).)*/s

const WORD_BEFORE = /[A-Za-z_]*[^A-Za-z_]*$/
const THREE_WORDS_BEFORE = /(?:[A-Za-z_]+[^A-Za-z_]*){0,3}$|[^A-Za-z_]*$/
const WORD_AFTER = /^[^A-Za-z_\n]*[A-Za-z_]*/
const THREE_WORDS_AFTER = /^(?:[^A-Za-z_\n]*[A-Za-z_]+){0,3}/

/** The rules that could be written for a place, from the one that finds most like places to the one that finds fewest. */
export function rulesFor(values: string[], surroundings: Surroundings, id: boolean): LearntRule[] {
  const { key, isNumber } = surroundings
  const token = formOf(values, surroundings)
  const rule = (before: string, after: string, inKey = false): LearntRule => {
    const [lead, trail] = [escaped(before).replace(/^\\n/, '^'), escaped(after).replace(/\\n$/, '$')]
    return { pattern: `/${lead}(${token})${trail}/`, ...(inKey && { key }), ...(id && { id }) }
  }
  const before = STEADY_BEFORE.exec(surroundings.before)?.[1] ?? ''
  const after = STEADY_AFTER.exec(surroundings.after)?.[0] ?? ''
  const isWholeMember = isNumber || (/^\n\S*$/.test(surroundings.before) && /^\S*\n$/.test(surroundings.after))
  if (key && isWholeMember) return [rule(before, after, true)]

  const onLine = before.slice(Math.max(0, before.lastIndexOf('\n')))
  const word = WORD_BEFORE.exec(onLine)?.[0] ?? ''
  const next = UNIT_AFTER.exec(after)?.[0] ?? after.slice(0, 1)
  const oneAfter = WORD_AFTER.exec(after)?.[0] || next
  const threeAfter = THREE_WORDS_AFTER.exec(after)?.[0] || next
  // A test runner puts each test's time in brackets after its name, whatever that is.
  const isBracketed = token === WITH_UNIT && /[([]$/.test(before)
  // With no word to go by, only a token of a telling form can be told from other text.
  const isTold = /[A-Za-z]/.test(word + next) || token.includes('a-f')
  return [
    ...(isBracketed ? [rule(before.slice(-1), next)] : []),
    ...(isTold ? [rule(word, next)] : []),
    ...(isTold || /[A-Za-z]/.test(oneAfter) ? [rule(word, oneAfter)] : []),
    rule(THREE_WORDS_BEFORE.exec(before)?.[0] ?? '', threeAfter),
  ]
}

/** A name for a rule, from the words beside its token. */
export function nameFor({ key, before, after, isNumber }: Surroundings, token: string): string {
  if (whole(WITH_UNIT).test(token) && /[([]$/.test(before)) return 'duration'
  const line = (STEADY_BEFORE.exec(before)?.[1] ?? '').replace(/.*\n/s, '')
  const word = /([A-Za-z][A-Za-z_-]*[A-Za-z])[^A-Za-z]*$/.exec(line)?.[1]
  const isMember = isNumber || (before === '\n' && after === '\n')
  return (
    (word ?? (isMember ? key.replace(/[^A-Za-z_-]/g, '') : '')).toLowerCase() ||
    (/^[\d.]+$/.test(token) ? 'number' : 'id')
  )
}
