import { createHash } from 'node:crypto'
import type { Edit, Finder, Place } from './edit/edits.ts'
import { type Day, ISO_DATE, spell, todayNumber } from './kinds/dates.ts'
import {
  BUILT_IN,
  MASK,
  NUMBER,
  type Placeholder,
  placeholder,
  placeholdersIn,
  replacing,
  SECRET,
  unescaped,
} from './placeholders.ts'
import type { Occurrence, RunValues } from './run-values.ts'
import type { Secrets } from './secrets/secrets.ts'

export interface Binding {
  identity: string
  value: string
  /** The request held a stand-in, such as the recorded text itself. This run's own value takes over if it turns up. */
  provisional?: boolean
}

/** Enough to recognise a recorded value when a later run sends the very same text, without storing it. */
export function fingerprint(value: string): string {
  return `${value.length}:${createHash('sha256').update(value).digest('hex').slice(0, 8)}`
}

/** Which of this run's values each placeholder of one cassette stands for. Requests bind them, and replies use them. */
export class Bindings {
  readonly run: RunValues
  readonly secrets: Secrets
  /** By variable: the fingerprints of the recorded spellings, or for the date the recorded days. */
  readonly #recorded: Map<string, Set<string>>
  /** By variable, and for dates by placeholder too. Replaced whole at each change, so that a trial can be undone. */
  #bound: ReadonlyMap<string, Binding> = new Map()

  constructor(run: RunValues, secrets: Secrets, recorded: Record<string, string> = {}) {
    this.run = run
    this.secrets = secrets
    this.#recorded = new Map(Object.entries(recorded).map(([name, marks]) => [name, new Set(marks.match(/\S+/g))]))
  }

  /** A copy, whose later bindings are its own. */
  fork(): Bindings {
    const copy = new Bindings(this.run, this.secrets)
    for (const [name, marks] of this.#recorded) copy.#recorded.set(name, new Set(marks))
    copy.#bound = this.#bound
    return copy
  }

  /** A new object whenever a binding has changed. */
  get state(): object {
    return this.#bound
  }

  get variables(): Record<string, string> {
    const declared = this.run.declaredNames.map((name) => [name, ''])
    return Object.fromEntries([
      ...declared,
      ...[...this.#recorded].map(([name, marks]) => [name, [...marks].join(' ')]),
    ])
  }

  recordedMarks(name: string): string[] {
    return [...(this.#recorded.get(name) ?? [])]
  }

  placeholdersIn(text: string): Placeholder[] {
    return placeholdersIn(text, (name) => this.#recorded.has(name) || this.run.isDeclared(name))
  }

  /** Whether a placeholder is of a variable or a mask that the recording had, and this run has not declared. */
  awaitsDeclaration({ name, form = '', escaped }: Placeholder): boolean {
    if (escaped) return false
    return name === MASK ? !this.run.masks.has(form) : !BUILT_IN.test(name) && !this.run.isDeclared(name)
  }

  isDate(name: string): boolean {
    return todayNumber(name) !== undefined && !this.run.isDeclared(name)
  }

  isFolder(name: string): boolean {
    return /^tmp\d+$/.test(name) && !this.run.isDeclared(name)
  }

  /** Runs `attempt`, and keeps what it bound only if it succeeds. */
  trial(attempt: () => boolean): boolean {
    const before = this.#bound
    const succeeded = attempt()
    if (!succeeded) this.#bound = before
    return succeeded
  }

  /** Runs `look`, and undoes what it bound. */
  tentatively<T>(look: () => T): T {
    const before = this.#bound
    const result = look()
    this.#bound = before
    return result
  }

  /** Whether `name` may stand for a temporary folder: the mapping is one-to-one. */
  mayBeFolder(name: string, identity: string): boolean {
    const own = this.#bound.get(name)
    return own && !own.provisional ? own.identity === identity : this.#nameOfFolder(identity) === undefined
  }

  bind({ name, source }: Pick<Placeholder, 'name' | 'source'>, binding: Binding): void {
    for (const key of this.isDate(name) ? [name, source] : [name]) {
      const old = this.#bound.get(key)
      if (!old || this.#takesOver(name, old, binding)) this.#bound = new Map(this.#bound).set(key, binding)
    }
  }

  /** The first value that is found stays, unless it was a stand-in, midnight has passed, or the variable was declared anew. */
  #takesOver(name: string, old: Binding, { value, identity, provisional }: Binding): boolean {
    const { todays } = this.run
    if (old.provisional && !provisional) return true
    if (this.isDate(name)) return !provisional && todays.numberOf(identity) > todays.numberOf(old.identity)
    return value !== old.value && this.run.isDeclared(name) && value === this.run.valueOf(name)
  }

  /** Finds what a request must not be stored with. Variables that it hides count as having appeared. */
  readonly hideInRequest: Finder = (text, place) => [
    ...this.#hideAlways(text, place),
    ...this.run.masked(text, place),
    ...this.run
      .sightings(text, place)
      .filter(isParticular)
      .map((seen) => ({ ...seen, text: () => this.#appear(seen) })),
  ]

  /** In a reply, a variable is hidden only once it has appeared in a request. */
  readonly hideInReply: Finder = (text, place) =>
    this.#hideAlways(text, place).concat(
      this.run.sightings(text, place).flatMap((seen) => {
        const name = seen.name ?? this.#nameOfFolder(seen.identity)
        const appeared = name !== undefined && this.#bound.has(name) && !seen.encoded
        // Of two todays, the local and the UTC one, a reply can be given back only the one that was sent.
        if (!appeared || (this.isDate(name) && this.#bound.get(name)?.identity !== seen.identity)) return []
        return [{ ...seen, text: () => placeholderFor(name, seen) }]
      }),
    )

  /** A wrapped tool does not run on replay, so its result must follow this machine's folders even before a request. */
  readonly hideInResult: Finder = (text, place) =>
    this.hideInReply(text, place).concat(
      this.run.sightings(text, place).flatMap(({ name, ...seen }) => {
        const known = name !== undefined && name !== 'tmp' && !this.isDate(name) && !seen.encoded
        return known ? [{ ...seen, text: () => placeholderFor(name, seen) }] : []
      }),
    )

  /** Finds the placeholders that this run has a value for. Secrets stay hidden. */
  readonly fill: Finder = (text, place) => this.#filling(this.placeholdersIn(text), place)

  /** Like `fill`, but only with values that a request has bound. */
  readonly fillBound: Finder = (text, place) => {
    const bound = this.placeholdersIn(text).filter(({ name, escaped }) => escaped || this.#bound.has(name))
    return this.#filling(bound, place)
  }

  #filling(placeholders: Placeholder[], place: Place): Edit[] {
    return placeholders.flatMap((found) => {
      const value = this.valueFor(found)
      const quoted = found.end - found.start > found.source.length
      // A number's placeholder is replaced with its quotes, and all others inside their strings.
      const here = quoted || (place !== 'json' && (found.form !== NUMBER || found.escaped))
      return here && value !== undefined ? [replacing(found, value)] : []
    })
  }

  valueFor(found: Placeholder): string | undefined {
    const { name, form, source } = found
    if (found.escaped) return unescaped(found)
    if (name === SECRET || name === MASK) return undefined
    if (!this.isDate(name)) return this.#bound.get(name)?.value ?? this.run.valueOf(name)
    const day: Day | undefined = this.#bound.get(name)?.identity ?? this.run.todays.day(todayNumber(name) ?? 0)
    const sent = this.#bound.get(source)
    return sent && sent.identity === day ? sent.value : day && spell(day, form ?? ISO_DATE)
  }

  #hideAlways(text: string, place: Place): Edit[] {
    // A secret's placeholder matches itself and is never filled, so it needs no escape.
    const lookalikes = place === 'json' ? [] : this.placeholdersIn(text).filter(({ name }) => name !== SECRET)
    const escapes = lookalikes.map((found) => replacing(found, found.source.replace('{{', '{{!')))
    return this.secrets.find(text, place).concat(escapes)
  }

  #appear(seen: Occurrence): string {
    const name = seen.name ?? this.#nameOfFolder(seen.identity) ?? this.#freeFolderName()
    const source = placeholderFor(name, seen)
    this.bind({ name, source }, seen)
    const mark = this.isDate(name) ? seen.identity : fingerprint(seen.value)
    for (const equal of [name, ...this.run.namesOf(seen.value)]) {
      this.#recorded.set(equal, (this.#recorded.get(equal) ?? new Set()).add(mark))
    }
    return source
  }

  #nameOfFolder(identity: string): string | undefined {
    for (const [name, binding] of this.#bound) if (binding.identity === identity) return name
    return undefined
  }

  #freeFolderName(): string {
    let number = 1
    while (this.#bound.has(`tmp${number}`) || this.run.isDeclared(`tmp${number}`)) number++
    return `tmp${number}`
  }
}

/** `/tmp` itself is on every POSIX machine, so it is more likely meant literally than as this one's choice. */
const isParticular = ({ value, name }: Occurrence) => value !== '/tmp' || name !== 'tmp'

function placeholderFor(name: string, { formats, isNumber }: Pick<Occurrence, 'formats' | 'isNumber'>): string {
  const format = formats?.[0] === ISO_DATE ? undefined : formats?.[0]
  return placeholder(name, isNumber ? NUMBER : format)
}
