// Secrets as two-way variables. One is named after where it came from, as {{secret.DEPLOY_TOKEN}} is, or else numbered.
//
//   This run has that variable      Only its value matches, and a reply gets it back.
//   A request has shown the value   The same, from then on.
//   Neither                         Any one token matches, and a reply gets a stand-in of the same shape.
//
// A request cannot show the value of a secret that the recording had declared by then, unless this run can tell that it
// is a secret. A run that does not know to hide a value must not be handed it in replies.
//
// Nothing that could confirm a guess at a secret is stored, so there is no fingerprint. A bare {{secret}} has no name:
// it matches any one token, and is never filled. What counts as a secret is decided in ../secrets/.

import { testEnvironment } from '../../core/realm.ts'
import { DUMMY_KEY } from '../../wire/vendors.ts'
import type { Place } from '../edit/edits.ts'
import { derivationOf, inForm } from '../forms.ts'
import { NUMBER, type Placeholder, SECRET } from '../placeholders.ts'
import { isDummy } from '../secrets/evidence.ts'
import { DECLARED, type Secrets } from '../secrets/secrets.ts'
import { shapeOf, standInFor } from '../secrets/stand-ins.ts'
import { type Binding, type Guess, type Kind, type Known, type Occurrence, occurrence } from './kind.ts'

const PREFIX = `${SECRET}.`
const LONGEST_TOKEN = 8192
/** The mark of a secret that was sent before it was declared. */
const LATE = 'late'

export class SecretValues implements Kind {
  readonly #secrets: Secrets
  /** By name, the stand-ins that this run's replies have had. The app may send one back beside the value itself. */
  readonly #standIns = new Map<string, string>()

  constructor(secrets: Secrets) {
    this.#secrets = secrets
  }

  owns(name: string): boolean {
    return name === SECRET || name.startsWith(PREFIX)
  }

  find(text: string, place: Place): Occurrence[] {
    return this.#secrets.find(text, place).map(({ start, end, value, form }) => {
      const source = this.#secrets.sourceOf(value)
      const named = { name: PREFIX + (source ?? ''), numbered: source === undefined }
      const facts = { kind: this, ...named, identity: value, value, form, reach: 'everywhere' } as const
      return { ...occurrence(start, text.slice(start, end), facts), secret: true }
    })
  }

  standsFor(seen: Occurrence, { name, form }: Placeholder): boolean {
    if (name === SECRET) return true
    const own = this.#knownValue(name) ?? seen.value
    return own === seen.value && own !== this.#standIns.get(name) && derivationOf(seen.form) === derivationOf(form)
  }

  *guesses({ name, form }: Placeholder, text: string, at: number, known: Known): Iterable<Guess> {
    const only = (value: string | undefined, guess: Omit<Guess, 'length'>) => {
      const spelling = value === undefined ? undefined : inForm(value, form)
      return spelling !== undefined && text.startsWith(spelling, at) ? [{ ...guess, length: spelling.length }] : []
    }
    yield* only(this.#standIns.get(name), { isWithheld: true })
    const own = this.#knownValue(name)
    if (own !== undefined) {
      yield* only(own, { binding: { identity: own, value: own } })
      // A replay gives a child process the dummy in place of this key.
      return yield* only(DUMMY_KEY, { isWithheld: true })
    }

    const { bound, marks, withheld } = known
    const isWithheld = name.startsWith(PREFIX + DECLARED) && !marks.includes(LATE)
    if (withheld !== undefined && !isDummy(withheld)) return yield* only(withheld, { isWithheld })
    if (bound && !isDummy(bound.value) && !(isWithheld && bound.provisional)) return
    // It may be empty, as a key is in CI.
    const token = /^[^\s"]*/.exec(text.slice(at, at + LONGEST_TOKEN))?.[0] ?? ''
    const isValue = name !== SECRET && (form === undefined || form === NUMBER)
    for (let length = 0; length <= token.length; length++) {
      const value = token.slice(0, length)
      yield { length, isWithheld, ...(isValue && { binding: { identity: value, value, provisional: true } }) }
    }
  }

  ownValue(name: string, [shape]: readonly string[]): Binding | undefined {
    if (name === SECRET) return undefined
    const own = this.#knownValue(name)
    // A variable may be set to a dummy, which is still what the app expects to see.
    const value = own ?? (testEnvironment()[name.slice(PREFIX.length)] || this.#standInFor(name, shape))
    return { identity: value, value, provisional: own === undefined }
  }

  marksOf({ value }: Occurrence): string[] {
    const { sent } = this.#secrets
    return [shapeOf(value, (claim) => sent.hasClaim(claim)), ...(sent.wasDeclaredLate(value) ? [LATE] : [])]
  }

  #standInFor(name: string, shape: string | undefined): string {
    const standIn = this.#standIns.get(name) ?? standInFor(name, shape)
    this.#standIns.set(name, standIn)
    return standIn
  }

  #knownValue(name: string): string | undefined {
    if (name === SECRET || /^secret\.\d+$/.test(name)) return undefined
    this.#secrets.catchUp()
    return this.#secrets.valueFrom(name.slice(PREFIX.length))
  }
}
