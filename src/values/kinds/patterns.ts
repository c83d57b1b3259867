// Values that a rule finds. The evidence is the user's word, or what `respool learn` saw differ between two runs.
//
//   cassette.variable('commit', /(?<=\[main )\w{7}/)     [main {{commit.1}}]
//   learnt, as an id                                     [main {{learnt.main.1}}]
//   learnt, as any value                                 took {{learnt.took}}
//
// An id maps one to one. Once a rule has found it, it is that id wherever it stands, as in `git show 8c3e868`, and so it
// follows the run into replies. Any other value only has to have the right form.
import { PrefixTree } from '../../core/text/prefix-tree.ts'
import { ANY_KEY, offsetsOf, offsetsOfValue, type Place } from '../edit/edits.ts'
import { NUMBER, type Placeholder } from '../placeholders.ts'
import { type LearntRule, PatternSet, partsOfLearnt, type Rules } from '../rules.ts'
import { checkVariableName } from './declared.ts'
import { type Facts, fingerprint, type Guess, type Kind, type Known, type Occurrence, occurrence } from './kind.ts'

const LEARNT = 'learnt.'

interface Pattern {
  /** The placeholder's name, or for an id the start of it. */
  name: string
  isId: boolean
  /** Finds the value in its surroundings. */
  regex: RegExp
  /** The member of a JSON object that it must be in. */
  key?: string | undefined
  /** The value alone. A recorded placeholder brings its surroundings with it. */
  token?: RegExp
}

/** A model may cut a long hash to this. */
const SHORT_HASH = 7
const LONG_HASH = /^[\da-f]{12,}$/

export class Patterns implements Kind {
  readonly declared: PatternSet
  readonly learnt: Record<string, LearntRule>
  /** Values that a rule finds and that are to stay as they are. */
  readonly exempt = new Set<string>()
  #all: Pattern[] = []
  /** The ids that have been found. */
  readonly #ids = new Map<string, Pattern>()
  /** The same by the least that a text must have of each, so that one pass tells which are worth looking for. */
  readonly #idsByStart = new Map<string, [string, Pattern][]>()
  readonly #starts = new PrefixTree<string>()

  constructor({ variables, learnt = {} }: Rules) {
    this.declared = new PatternSet(variables)
    this.learnt = learnt
    this.#compile()
  }

  declare(name: string, pattern: RegExp): void {
    checkVariableName(name)
    this.declared.add(name, pattern)
    this.#compile()
  }

  owns(name: string): boolean {
    return this.#patternOf(name) !== undefined
  }

  find(text: string, place: Place, key?: string): Occurrence[] {
    if (this.#all.length === 0 || place === 'opaque') return []
    const form = place === 'number' ? NUMBER : undefined
    const found = this.#all.flatMap((pattern) => {
      // A pattern may ask for a key, or for the start of a string, which a whole document does not show.
      if (key === ANY_KEY) return occurrence(0, text, this.#facts(pattern, text))
      if (pattern.key !== undefined && pattern.key !== key) return []
      // Only the user's own pattern may span the members of a document. A number has no surroundings but its key.
      if ((place === 'json' && pattern.token) || (form && pattern.token && pattern.key === undefined)) return []
      return [...text.matchAll(pattern.regex)].flatMap(({ 0: value, index }) => {
        if (value === '' || this.exempt.has(value) || (form && value !== text)) return []
        if (pattern.isId) this.#remember(value, pattern)
        const seen = occurrence(index, value, this.#facts(pattern, value, form))
        return place === 'json' ? [] : { ...seen, anywhere: pattern.key !== undefined }
      })
    })
    return place === 'json' ? found : found.concat(this.#knownIds(text, form))
  }

  *guesses({ name, form }: Placeholder, text: string, at: number, { marks }: Known): Iterable<Guess> {
    const pattern = this.#patternOf(name)
    if (!pattern?.token || (form !== undefined && form !== NUMBER)) return
    pattern.token.lastIndex = at
    const [value] = pattern.token.exec(text) ?? []
    // The recorded text itself is no evidence of this run's id: "2000 lines" stays when the process is no longer 2000.
    if (!value || marks.includes(fingerprint(value, form))) return
    const confirm = () => pattern.isId && this.#remember(value, pattern)
    yield { length: value.length, facts: this.#facts(pattern, value, form), confirm }
  }

  marksOf({ numbered, spelling, form }: Occurrence): string[] {
    return numbered ? [fingerprint(spelling, form)] : []
  }

  #compile(): void {
    const declared = [...this.declared.byName].flatMap(([name, regexes]) =>
      regexes.map((regex) => ({ name: `${name}.`, isId: true, regex })),
    )
    const learnt = Object.entries(this.learnt).map(([name, { pattern, key, id = false }]) => {
      const { before, token, after } = partsOfLearnt(pattern)
      const whole = `(?:${token})(?![A-Za-z0-9])`
      const regex = new RegExp(`(?<=${before})(?<![A-Za-z0-9](?<!\\x1b\\[[0-9;]*m))${whole}(?=${after})`, 'gm')
      return { name: LEARNT + name + (id ? '.' : ''), isId: id, regex, key, token: new RegExp(whole, 'y') }
    })
    this.#all = [...declared, ...learnt]
  }

  #patternOf(name: string): Pattern | undefined {
    const series = name.replace(/(?<=\.)\d+$/, '')
    return this.#all.find((it) => it.name === series && it.isId === (series !== name))
  }

  #remember(value: string, pattern: Pattern): void {
    if (this.#ids.has(value)) return
    this.#ids.set(value, pattern)
    const start = LONG_HASH.test(value) ? value.slice(0, SHORT_HASH) : value
    this.#idsByStart.set(start, [...(this.#idsByStart.get(start) ?? []), [value, pattern]])
    this.#starts.add(start, start)
  }

  #facts(pattern: Pattern, value: string, form?: string): Facts {
    // An id that two rules find belongs to the first.
    const { name, isId } = pattern.isId ? (this.#ids.get(value) ?? pattern) : pattern
    return { kind: this, name, numbered: isId, identity: value, value, form, reach: isId ? 'echoes' : 'requests' }
  }

  #knownIds(text: string, form: string | undefined): Occurrence[] {
    if (form) {
      const pattern = text.length >= 4 && this.#ids.get(text)
      return pattern ? [occurrence(0, text, this.#facts(pattern, text, form))] : []
    }
    const present = new Set(this.#starts.findIn(text).map(({ item }) => item))
    const ids = [...present].flatMap((start) => this.#idsByStart.get(start) ?? [])
    return ids.flatMap(([value, pattern]) => {
      const whole = offsetsOfValue(value, text).map((at) => occurrence(at, value, this.#facts(pattern, value)))
      if (!LONG_HASH.test(value)) return whole
      const starts = offsetsOf(value.slice(0, SHORT_HASH), text).flatMap((at) => {
        const [start = ''] = /^\w+/.exec(text.slice(at, at + value.length)) ?? []
        return start !== value && value.startsWith(start)
          ? occurrence(at, start, this.#facts(pattern, value, `first${start.length}`))
          : []
      })
      return whole.concat(starts)
    })
  }
}
