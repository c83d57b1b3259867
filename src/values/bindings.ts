// Which of this run's values each placeholder of one cassette stands for. One mechanism serves every kind of value,
// in both directions:
//
//   recording   "Open /tmp/app-Xq3Zr9"  is hidden as  "Open {{tmp1}}", and the reply that quotes the folder likewise
//   replay      "Open /tmp/app-k82LmQ"  matches that and binds tmp1, so the reply is filled with /tmp/app-k82LmQ
//
// Matching tries many readings, so every change can be undone.

import { ANY_KEY, type Edit, type Finder, overlap, type Place } from './edit/edits.ts'
import { EncodedParts } from './edit/encoded-parts.ts'
import { derivationOf, inForm } from './forms.ts'
import { WAS_TOP } from './kinds/folders.ts'
import { type Binding, type Facts, fingerprint, type Kind, type Occurrence } from './kinds/kind.ts'
import {
  forReaders,
  MASK,
  NUMBER,
  type Placeholder,
  placeholder,
  placeholdersIn,
  replacing,
  SECRET,
  unescaped,
} from './placeholders.ts'
import type { RunValues } from './run-values.ts'
import type { Secrets } from './secrets/secrets.ts'

export class Bindings {
  readonly run: RunValues
  readonly secrets: Secrets
  readonly encoded: EncodedParts = new EncodedParts(this)
  /** Changes whenever a binding is undone or replaced, after which what matched before may not. */
  epoch = 0
  /** By variable, what the cassette keeps about its recorded value. Only these names are placeholders in the cassette. */
  readonly #marks = new Map<string, Set<string>>()
  /** By name, the value. By placeholder, braces and all, the very text that a request had there. */
  readonly #bound = new Map<string, Binding>()
  /** The name that each numbered value has, by its series and identity. */
  readonly #names = new Map<string, string>()
  /** The same names for each series, in order. */
  readonly #series = new Map<string, string[]>()
  readonly #undo: (() => void)[] = []
  /** The names that a reply was served with as they are, for want of a value. */
  readonly #unfilled = new Set<string>()
  /** The identities of the values that a reply had first. */
  readonly #fromServer = new Set<string>()
  /** Names that no new value may get. */
  readonly #reserved = new Set<string>()
  /** For each series, a number below which all are taken. */
  readonly #firstFree = new Map<string, number>()
  #doubt = 0

  constructor(run: RunValues, variables: Record<string, string> = {}) {
    this.run = run
    this.secrets = run.secrets
    this.list(variables)
  }

  /** Takes in the `variables` of a cassette. */
  list(variables: Record<string, string>): void {
    for (const [name, marks] of Object.entries(variables)) this.addMarks(name, marks.match(/\S+/g) ?? [])
  }

  /** A copy, whose later bindings are its own. */
  fork(): Bindings {
    const copy = new Bindings(this.run)
    for (const [name, marks] of this.#marks) copy.#marks.set(name, new Set(marks))
    for (const [key, binding] of this.#bound) copy.#bound.set(key, binding)
    for (const [key, name] of this.#names) copy.#names.set(key, name)
    for (const [series, names] of this.#series) copy.#series.set(series, [...names])
    for (const name of this.#unfilled) copy.#unfilled.add(name)
    for (const identity of this.#fromServer) copy.#fromServer.add(identity)
    return copy
  }

  /** What the cassette keeps about each variable. */
  get variables(): Record<string, string> {
    const declared = this.run.declared.names.map((name) => [name, ''])
    return Object.fromEntries([...declared, ...[...this.#marks].map(([name, marks]) => [name, [...marks].join(' ')])])
  }

  marksOf(name: string): string[] {
    return [...(this.#marks.get(name) ?? [])]
  }

  addMarks(name: string, marks: string[]): void {
    const known = this.#marks.get(name) ?? new Set()
    for (const mark of marks) known.add(mark)
    this.#marks.set(name, known)
  }

  /** Forgets the listed variables but these, whose names no new value may get. */
  keepOnly(names: string[]): void {
    for (const name of names) this.#reserved.add(name)
    for (const name of this.#marks.keys()) if (!this.#reserved.has(name)) this.#marks.delete(name)
  }

  /** Notes the folders that are `/` in this run, which leave no other trace in its traffic. */
  markTopFolders(): void {
    for (const name of this.run.folders.atTop) this.addMarks(name, [WAS_TOP])
  }

  placeholdersIn(text: string): Placeholder[] {
    return placeholdersIn(text, (name) => this.#marks.has(name))
  }

  /** Whether a placeholder is of a variable or a mask that the recording had, and this run has not declared. */
  awaitsDeclaration({ name, form = '', escaped }: Placeholder): boolean {
    return !escaped && (name === MASK ? !this.run.masks.has(form) : !this.run.kindOf(name))
  }

  boundTo(name: string): Binding | undefined {
    return this.#bound.get(name)
  }

  /** The names that the values of a series have been given, in order. */
  numbered(series: string): readonly string[] {
    return this.#series.get(series) ?? []
  }

  /** Whether the app was given this placeholder itself, and so may send it back. */
  wasServedUnfilled({ name }: Placeholder): boolean {
    return this.#unfilled.has(name)
  }

  // Trying things out

  /** A point to which `undoTo` can go back. */
  get point(): number {
    return this.#undo.length
  }

  undoTo(point: number): void {
    if (this.#undo.length > point) this.epoch++
    while (this.#undo.length > point) this.#undo.pop()?.()
  }

  /** Runs `attempt`, and keeps what it bound only if it succeeds. */
  trial(attempt: () => boolean): boolean {
    const { point } = this
    const succeeded = attempt()
    if (!succeeded) this.undoTo(point)
    return succeeded
  }

  /** Runs `look`, and undoes what it bound. */
  tentatively<T>(look: () => T): T {
    const { point } = this
    const result = look()
    this.undoTo(point)
    return result
  }

  /** Grows when a placeholder is bound to a value that is unlike the recorded one. */
  get doubt(): number {
    return this.#doubt
  }

  // Binding

  /** Whether a value may stand for a placeholder's name: numbered values map one to one, and a secret has one value. */
  mayBind({ name }: Placeholder, seen: Facts): boolean {
    if (name === SECRET || seen.loose || !(seen.numbered || name.startsWith(`${SECRET}.`))) return true
    const own = this.#bound.get(name)
    if (own && !own.provisional) return own.identity === seen.identity
    return !seen.numbered || (this.#names.get(seriesKey(seen)) ?? name) === name
  }

  bindOccurrence(found: Pick<Placeholder, 'name' | 'source' | 'form'>, seen: Occurrence): void {
    const { name } = found
    if (name === MASK || name === SECRET) return
    if (seen.numbered && !this.#names.has(seriesKey(seen))) {
      this.#set(this.#names, seriesKey(seen), name)
      const series = this.#series.get(seen.name) ?? []
      this.#series.set(seen.name, series)
      series.push(name)
      const doubt = seen.kind.doubt?.(seen, this.marksOf(name)) ?? 0
      this.#doubt += doubt
      this.#undo.push(() => {
        this.#doubt -= doubt
        series.pop()
      })
    }
    // Text in another encoding than the placeholder's would be wrong for a reply.
    const isSameForm = seen.kind.spell !== undefined || seen.form === found.form || derivationOf(found.form) !== ''
    this.bind(found, seen, isSameForm ? seen.spelling : undefined)
  }

  /** Binds the name to a value, and the placeholder to the `text` that stood for it. Either may be unknown. */
  bind({ name, source }: Pick<Placeholder, 'name' | 'source'>, binding: Binding | undefined, text?: string): void {
    if (name === MASK || name === SECRET) return
    const { identity = `text ${text}`, value, provisional = binding === undefined, rank } = binding ?? {}
    if (value !== undefined) this.#offer(name, { identity, value, provisional, rank })
    if (text !== undefined) this.#offer(source, { identity, value: text, provisional, rank })
  }

  /** Notes the value that a request had for a name, which replies are not to get. */
  withhold(name: string, binding: Binding): void {
    this.#offer(`withheld ${name}`, binding)
  }

  withheldFrom(name: string): string | undefined {
    return this.#bound.get(`withheld ${name}`)?.value
  }

  /** The first value stays, unless it was provisional or the new one is a later one. */
  #offer(key: string, binding: Binding): void {
    const old = this.#bound.get(key)
    const replaces = old && !binding.provisional && (old.provisional || (binding.rank ?? 0) > (old.rank ?? 0))
    if (replaces) this.epoch++
    if (!old || replaces) this.#set(this.#bound, key, binding)
  }

  #set<V>(map: Map<string, V>, key: string, value: V): void {
    const old = map.get(key)
    map.set(key, value)
    this.#undo.push(() => {
      if (old === undefined) map.delete(key)
      else map.set(key, old)
      this.#firstFree.clear()
    })
  }

  // From values to placeholders

  /** Finds what a request must not be stored with. The variables that it hides count as having appeared. */
  readonly hideInRequest: Finder = this.encoded.hiding((...where) =>
    this.#hide(where, (seen) => this.#isHiddenInRequest(seen)),
  )

  readonly hideInReply: Finder = this.encoded.hiding((...where) =>
    this.#hide(where, (seen) => this.#isHiddenInReply(seen)),
  )

  readonly hideInResult: Finder = this.encoded.hiding((...where) =>
    this.#hide(where, (seen) => seen.reach === 'results' || this.#isHiddenInReply(seen)),
  )

  /** The same for one more kind, in texts that have their other placeholders already. */
  retrofitters(kind: Kind): Record<'request' | 'reply' | 'result', Finder> {
    for (const name of this.#marks.keys()) this.#reserved.add(name)
    const finder =
      (isHidden: (seen: Occurrence) => boolean): Finder =>
      (text, place, key) => {
        const kept = key === ANY_KEY ? [] : this.placeholdersIn(text)
        const values = kind
          .find(text, place, key)
          .filter((seen) => isHidden(seen) && !kept.some((it) => overlap(it, seen)))
        return values.map((seen) => ({ ...seen, text: () => this.#appear(seen) }))
      }
    const reply = finder((seen) => this.#isHiddenInReply(seen))
    return { request: finder(() => true), reply, result: reply }
  }

  #isHiddenInRequest({ reach, sentFirst, identity }: Occurrence): boolean {
    return reach !== 'nowhere' && !(sentFirst && this.#fromServer.has(identity))
  }

  #isHiddenInReply(seen: Occurrence): boolean {
    const { reach } = seen
    if (reach === 'everywhere' || reach === 'requests' || reach === 'nowhere') return reach === 'everywhere'
    const name = seen.numbered ? this.#names.get(seriesKey(seen)) : seen.name
    if (name === undefined && seen.sentFirst) this.#fromServer.add(seen.identity)
    // Of two todays, the local and the UTC one, a reply can be given back only the one that was sent.
    const key = name !== undefined && reach === 'quotes' ? placeholder(name, seen.form) : name
    return key !== undefined && this.#bound.get(key)?.identity === seen.identity
  }

  #hide([text, place, key]: Parameters<Finder>, isHidden: (seen: Occurrence) => boolean): Edit[] {
    const values = this.run.find(text, place, key).filter(isHidden)
    const edits: Edit[] = values.map((seen) => ({ ...seen, text: () => this.#appear(seen) }))
    if (place === 'json') return edits
    // Text that only looks like a placeholder gets an escape, which a reader undoes only for the names that are listed.
    const lookalikes = placeholdersIn(text, (name) => this.#marks.has(name) || this.run.kindOf(name) !== undefined)
    for (const found of lookalikes) {
      const escaped = () => {
        if (this.placeholdersIn(found.source).length === 0) this.addMarks(found.name, [])
        return found.source.replace('{{', '{{!')
      }
      const quote = (found.end - found.start - found.source.length) / 2
      edits.push({ start: found.start + quote, end: found.end - quote, depth: 0, text: escaped })
    }
    return edits
  }

  #appear(seen: Occurrence): string {
    const name = seen.numbered ? (this.#names.get(seriesKey(seen)) ?? this.#freeName(seen.name)) : seen.name
    const source = placeholder(name, seen.form)
    this.bindOccurrence({ name, source, form: seen.form }, seen)
    const marks = seen.kind.marksOf?.(seen) ?? [fingerprint(seen.spelling, seen.form)]
    // Two variables with one value, as the root and the home may have, get the same fingerprint.
    const equal = seen.secret || seen.numbered ? [] : this.run.namesOf(seen.value)
    for (const it of [name, ...equal]) if (marks.length > 0 || name !== MASK) this.addMarks(it, marks)
    return source
  }

  #freeName(series: string): string {
    let number = this.#firstFree.get(series) ?? 1
    const isTaken = (name: string) => this.#bound.has(name) || this.#reserved.has(name) || this.run.declared.owns(name)
    while (isTaken(series + number)) number++
    this.#firstFree.set(series, number)
    return series + number
  }

  /** Turns what has been hidden into what people and Reports see. */
  readonly forReaders: Finder = forReaders((name) => this.#marks.has(name))

  // From placeholders to values

  /** Finds the placeholders that this run has a value for. */
  readonly fill: Finder = this.encoded.filling((text, place) =>
    this.#filling(text, place, (found) => this.#textForReply(found)),
  )

  /** Like `fill`, but only with what a request has bound. */
  readonly fillBound: Finder = this.encoded.filling((text, place) =>
    this.#filling(text, place, (found) => this.boundText(found)),
  )

  /** The text for a placeholder, if a request has bound it. */
  boundText(found: Placeholder): string | undefined {
    const { name, form, source } = found
    if (found.escaped) return unescaped(found)
    const [bound, sent] = [this.#bound.get(name), this.#bound.get(source)]
    const kind = this.run.kindOf(name)
    // A fixture may have held the recorded last segment, or the recorded URL, whatever the folder is now.
    const isFixture = sent?.provisional && form !== undefined && form !== NUMBER && !kind?.spell
    if (sent && (!bound || isFixture || sent.identity === bound.identity)) return sent.value
    return bound && (kind?.spell ?? inForm)(bound.value, form)
  }

  #textForReply(found: Placeholder): string | undefined {
    const { name } = found
    const value =
      found.escaped || this.#bound.has(name) ? undefined : this.run.kindOf(name)?.ownValue?.(name, this.marksOf(name))
    // From here on the app knows the value, as if a request had shown it.
    if (value) this.bind(found, value)
    const text = this.boundText(found)
    if (text === undefined) this.#unfilled.add(name)
    return text
  }

  #filling(text: string, place: Place, textFor: (found: Placeholder) => string | undefined): Edit[] {
    return this.placeholdersIn(text).flatMap((found) => {
      const quoted = found.end - found.start > found.source.length
      // A number's placeholder is replaced with its quotes, and all others inside their strings.
      const isHere = quoted || (place !== 'json' && (found.form !== NUMBER || found.escaped))
      const value = isHere ? textFor(found) : undefined
      if (value === undefined) return []
      return replacing(
        found,
        quoted && !/^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?$/.test(value) ? JSON.stringify(value) : value,
      )
    })
  }
}

const seriesKey = ({ name, identity }: Pick<Facts, 'name' | 'identity'>) => `${name}\0${identity}`
