// A value may differ between runs only on evidence. Each kind of value says here what its evidence is.
// The rest of the work is the same for all kinds: see bindings.ts and match-text.ts.
import { hash } from 'node:crypto'
import { type Edit, editAt, type Place } from '../edit/edits.ts'
import { derivationOf, spellingsIn } from '../forms.ts'
import type { Placeholder } from '../placeholders.ts'

export interface Kind {
  /** Whether the placeholders with this name are of this kind. */
  owns(name: string): boolean
  /** The values of this run in a text, overlaps included. This is the evidence, when recording and on replay alike. */
  find(text: string, place: Place, key?: string): Occurrence[]
  /** Whether an occurrence may be read for a placeholder. By default their names and forms must agree. */
  standsFor?(seen: Occurrence, found: Placeholder, marks: readonly string[]): boolean
  /** Other ways to read the live text at a placeholder, for when no occurrence fits. */
  guesses?(found: Placeholder, text: string, at: number, known: Known): Iterable<Guess>
  /** The value for a reply that needs it before any request has shown it. */
  ownValue?(name: string, marks: readonly string[]): Binding | undefined
  /** What the cassette keeps about a recorded value. By default that is a fingerprint. */
  marksOf?(seen: Occurrence): string[]
  /** For a kind whose forms are not those of forms.ts. */
  spell?(value: string, form: string | undefined): string
  /** Text that a placeholder could have been, for a mask that is declared after the recording was made. */
  sample?(found: Placeholder): string | undefined
  /** How unlike the recorded value an occurrence is, from 0. It decides between recordings that all match. */
  doubt?(seen: Occurrence, marks: readonly string[]): number
}

/** What a placeholder stands for in this run. */
export interface Binding {
  /** The same for every spelling of one value. */
  identity: string
  value: string
  /** There was no evidence for it, as when the request held the very text that was recorded. One with evidence replaces it. */
  provisional?: boolean
  /** A later day, or a later declaration, replaces an earlier one. */
  rank?: number
}

/**
 * Where a value becomes a placeholder. Each includes those before it.
 * - `nowhere`: it only matches a placeholder that another machine left.
 * - `requests`: in requests.
 * - `quotes`: in a reply too, if a request has had the value in the same form.
 * - `echoes`: in a reply too, if a request has had the value in any form.
 * - `results`: in any result of a wrapped tool, since that does not run on replay.
 * - `everywhere`: the value must not reach the file.
 */
export type Reach = 'nowhere' | 'requests' | 'quotes' | 'echoes' | 'results' | 'everywhere'

/** What a kind knows about a value that it has found. */
export interface Facts extends Binding {
  kind: Kind
  /** The placeholder's name. */
  name: string
  /** `name` is only its start. Values get their numbers in the order in which they appear, and map one to one. */
  numbered?: boolean
  /** Numbered, but not one to one: two values that were equal in one run may differ in the next. */
  loose?: boolean
  /** If a reply had it before any request did, it is the server's and stays as it is. */
  sentFirst?: boolean
  form?: string | undefined
  reach: Reach
}

/** A value of this run, seen in a text. */
export interface Occurrence extends Edit, Facts {
  /** As it stands there, without the escapes of the JSON around it. */
  spelling: string
}

/** What is known of a placeholder when it is matched. */
export interface Known {
  marks: readonly string[]
  bound: Binding | undefined
  /** The value that has matched before, if it is kept from replies. */
  withheld: string | undefined
}

/** So many characters of the live text may be read for a placeholder. */
export interface Guess {
  length: number
  /** What that binds. With `facts`, the guess counts as an occurrence, which `confirm` makes lasting. */
  binding?: Binding
  facts?: Facts
  confirm?(): void
  /** No reply is to be filled with the text. Its `binding` is only kept aside. */
  isWithheld?: boolean
}

export function occurrence(start: number, spelling: string, facts: Facts): Occurrence {
  return { ...editAt(start, spelling.length, () => spelling), spelling, ...facts }
}

const IN_URLS = ['url', 'uri', 'plus']

/** The occurrences of `facts.value` as it is, and as a URL or a quoted string in prose spells it. */
export function occurrencesOf(
  text: string,
  facts: Facts,
  offsetsOf: (spelling: string, text: string) => number[],
): Occurrence[] {
  const forms = [...(/[%+]/.test(text) ? IN_URLS : []), ...(facts.value.includes('\\') ? ['escaped'] : [])]
  return [...spellingsIn(facts.value, forms)].flatMap(([spelling, form]) =>
    offsetsOf(spelling, text).map((at) => occurrence(at, spelling, { ...facts, form })),
  )
}

/** Enough to recognise a recorded text when a later run sends the very same, without storing it: `14:7728017a`. */
export function fingerprint(text: string, form?: string): string {
  return `${text.length}:${hash('sha256', derivationOf(form) + text).slice(0, 8)}`
}

export const isFingerprint = (mark: string): boolean => /^\d+:[\da-f]{8}$/.test(mark)

/** The default of `Kind.standsFor`. */
export function agrees(seen: Facts, found: Placeholder): boolean {
  const isNamed = seen.numbered ? found.name.replace(/\d+$/, '') === seen.name : found.name === seen.name
  return isNamed && derivationOf(seen.form) === derivationOf(found.form)
}
