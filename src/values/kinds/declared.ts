// Variables that the user declared. The evidence is their word: `cassette.variable('order', 'A-1001')` makes every
// `A-1001` an `{{order}}`. A name that is declared again with another value goes on as `{{order.2}}`.
import { checkValue, rule } from '../../core/validate.ts'
import { offsetsOfValue, type Place } from '../edit/edits.ts'
import { derivationOf } from '../forms.ts'
import { MASK, NAME, NUMBER, type Placeholder, SECRET } from '../placeholders.ts'
import { spellingsOfFolder } from './folders.ts'
import { type Binding, type Facts, type Kind, type Occurrence, occurrence, occurrencesOf } from './kind.ts'

/** A number this short is more likely a count than the variable. */
const SHORTEST_NUMBER = 4

const VARIABLE_NAME = rule(
  `made of letters, digits, "_", "." and "-", and neither "${SECRET}" nor "${MASK}"`,
  (name) => typeof name === 'string' && NAME.test(name) && ![SECRET, MASK].includes(name.replace(/\..*/, '')),
)

export const checkVariableName = (name: string): void =>
  checkValue('cassette.variable', 'the name', name, VARIABLE_NAME)

export class DeclaredValues implements Kind {
  /** For each name, its values in the order of their declaration, each in all its spellings. */
  readonly #values = new Map<string, string[][]>()

  declare(name: string, value: string): void {
    checkVariableName(name)
    const findable = rule('a value that is not empty, or it could not be found in a request', Boolean)
    checkValue('cassette.variable', `"${name}"`, value, findable)
    const earlier = this.#values.get(name) ?? []
    if (earlier.some(([first]) => first === value)) return
    const isPath = /^(?:[A-Za-z]:)?[\\/].*[^\\/]$/.test(value)
    this.#values.set(name, [...earlier, [...new Set([value, ...(isPath ? spellingsOfFolder(value) : [])])]])
  }

  get names(): string[] {
    return [...this.#values.keys()]
  }

  owns(name: string): boolean {
    return this.#values.has(name) || this.#values.has(name.replace(/\.\d+$/, ''))
  }

  find(text: string, place: Place): Occurrence[] {
    if (place === 'json' || place === 'opaque') return []
    const found: Occurrence[] = []
    for (const [base, values] of this.#values) {
      for (const [rank, spellings] of values.entries()) {
        const name = rank === 0 ? base : `${base}.${rank + 1}`
        for (const value of spellings) {
          const facts: Facts = { kind: this, name, identity: `${base} ${rank}`, value, rank, reach: 'results' }
          if (place !== 'number') found.push(...occurrencesOf(text, facts, offsetsOfValue))
          else if (value === text && text.length >= SHORTEST_NUMBER)
            found.push(occurrence(0, text, { ...facts, form: NUMBER }))
        }
      }
    }
    return found
  }

  /** Each declaration stands for its own placeholder only, so an agent that uses a stale id misses. */
  standsFor(seen: Occurrence, found: Placeholder, marks: readonly string[]): boolean {
    const { base, rank, values } = this.#resolve(found.name)
    if (!seen.identity.startsWith(`${base} `) || derivationOf(found.form) !== '') return false
    // Format 1 gave all the values of a name one placeholder, and so several fingerprints.
    return seen.rank === rank || (rank === 0 && values.length > 1 && marks.length > 1)
  }

  ownValue(name: string): Binding | undefined {
    const { base, rank, values } = this.#resolve(name)
    const value = values[rank]?.[0]
    return value === undefined ? undefined : { identity: `${base} ${rank}`, value, rank }
  }

  /** Which declaration a placeholder's name means: the last, if there have not been so many. */
  #resolve(name: string): { base: string; rank: number; values: string[][] } {
    const [, base = name, number = 1] = (this.#values.has(name) ? null : /^(.*)\.(\d+)$/.exec(name)) ?? []
    const values = this.#values.get(base) ?? []
    return { base, rank: Math.min(Number(number), values.length) - 1, values }
  }
}
