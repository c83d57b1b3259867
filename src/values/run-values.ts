import { homedir, tmpdir } from 'node:os'
import { inspect, types } from 'node:util'
import { RespoolError } from '../core/errors.ts'
import type { Json } from '../core/json/values.ts'
import { type Edit, editAt, type Finder, offsetsOfValue, type Place } from './edit/edits.ts'
import { jsonRewriter } from './edit/rewrite.ts'
import { RunDates, todayName } from './kinds/dates.ts'
import { offsetsOfFolder, spellingsOf } from './kinds/folders.ts'
import { TemporaryFolders } from './kinds/temporary-folders.ts'
import { MASK, NAME, placeholder, SECRET } from './placeholders.ts'
import { decoded } from './secrets/credentials.ts'

/** A value of this run, seen in a text. */
export interface Occurrence extends Edit {
  /** The variable's name. A temporary folder has none of its own: it gets its number from the order of requests. */
  name: string | undefined
  /** What this is a spelling of: a temporary folder's one true path, a `Day`, or the name again. */
  identity: string
  /** The spelling, unescaped. */
  value: string
  /** A spelling that a reply cannot be given back in, such as percent-encoding. */
  encoded?: boolean
  /** For a date, the formats that spell it so. */
  formats?: string[]
  isNumber?: boolean
}

export interface Surroundings {
  root?: string
  home?: string
  tmp?: string
}

/** A number this short is more likely a count than the variable. */
const SHORTEST_NUMBER = 4

/** What differs from run to run: this machine's folders, today's date, and what the user declared. */
export class RunValues {
  readonly masks = new Map<string, RegExp>()
  readonly todays = new RunDates()
  readonly #declared = new Map<string, string[]>()
  readonly #surroundings: () => Surroundings
  /** The spellings of the root, the home and the place for temporary folders. */
  #folders: Map<string, string[]> | undefined
  #temporary: TemporaryFolders | undefined

  constructor(surroundings: () => Surroundings) {
    this.#surroundings = surroundings
  }

  static here(root: string): RunValues {
    return new RunValues(() => ({ root, home: homedir(), tmp: tmpdir() }))
  }

  declare(name: string, value: string): void {
    checkName('variable', name)
    if (value === '')
      throw new RespoolError('usage', `The variable "${name}" is empty, so it could not be found in a request.`)
    const spellings = /^(?:[A-Za-z]:)?[\\/].*[^\\/]$/.test(value) ? spellingsOf(value) : []
    this.#declared.set(name, [...new Set([value, ...spellings, ...(this.#declared.get(name) ?? [])])])
  }

  mask(name: string, pattern: RegExp | string): void {
    checkName('mask', name)
    if (typeof pattern !== 'string' && !types.isRegExp(pattern))
      throw new RespoolError('usage', `The mask "${name}" needs a pattern: a regular expression or a string.`)
    const regex = typeof pattern === 'string' ? new RegExp(pattern.replace(/[^\w\s]/g, '\\$&')) : pattern
    this.masks.set(name, new RegExp(regex.source, `${regex.flags.replace(/[gy]/g, '')}g`))
  }

  get declaredNames(): string[] {
    return [...this.#declared.keys()]
  }

  readonly isDeclared = (name: string): boolean => this.#declared.has(name)

  /** Called at each request, since the clock may have moved. */
  noteToday(): void {
    this.todays.note()
  }

  /** Registers the temporary folders that a value names, which may be gone by the time it is redacted. */
  note(value: Json): void {
    jsonRewriter(this.sightings)(value)
  }

  /** This run's value of a named variable, for a reply that needs it before any request has shown it. */
  valueOf(name: string): string | undefined {
    return this.#spellingsOf(name)?.[0]
  }

  /** The variables that have this value. */
  namesOf(value: string): string[] {
    const names = [...this.#declared.keys(), ...this.#namedFolders().keys()]
    return names.filter((name) => this.#spellingsOf(name)?.includes(value))
  }

  /** Whether a named folder is the top of the file system, which has no spelling to look for. */
  isTopFolder(name: string): boolean {
    return this.#spellingsOf(name)?.length === 0
  }

  /** Overlapping sightings are all given, in order of preference: the project may be a temporary folder under home. */
  readonly sightings: Finder<Occurrence> = (text, place) => {
    const found: Occurrence[] = []
    if (place === 'json' || place === 'opaque') return found
    for (const [name, values] of this.#declared) {
      for (const value of values) {
        if (place === 'text') found.push(...spelled(text, value, offsetsOfValue, { name, identity: name }))
        else if (value === text && text.length >= SHORTEST_NUMBER) {
          found.push(sighting(0, text, { name, identity: name, isNumber: true }))
        }
      }
    }
    if (place === 'number') return found
    return found.concat(/[\\/%]/.test(text) ? this.#folderSightings(text) : [], this.#dateSightings(text))
  }

  get temporary(): TemporaryFolders {
    this.#temporary ??= new TemporaryFolders(this.#namedFolders().get('tmp') ?? [])
    return this.#temporary
  }

  masked(text: string, place: Place): Edit[] {
    if (place === 'opaque' || place === 'number') return []
    return [...this.masks].flatMap(([name, pattern]) =>
      [...text.matchAll(pattern)]
        .filter((match) => match[0] !== '')
        .map((match) => editAt(match.index, match[0].length, () => placeholder(MASK, name))),
    )
  }

  #spellingsOf(name: string): string[] | undefined {
    return this.#declared.get(name) ?? this.#namedFolders().get(name)
  }

  #namedFolders(): Map<string, string[]> {
    this.#folders ??= new Map(Object.entries(this.#surroundings()).map(([name, path]) => [name, spellingsOf(path)]))
    return this.#folders
  }

  #folderSightings(text: string): Occurrence[] {
    const named = [...this.#namedFolders()].flatMap(([name, paths]) =>
      this.#declared.has(name)
        ? []
        : paths.flatMap((path) => spelled(text, path, offsetsOfFolder, { name, identity: name })),
    )
    const plain = this.temporary
      .in(text)
      .map(({ start, path, identity }) => sighting(start, path, { name: undefined, identity }))
    const inUrls = /%2F|%5C/.test(text) ? this.temporary.in(decoded(text)) : []
    const encoded = [...new Map(inUrls.map(({ path, identity }) => [path, identity]))].flatMap(([path, identity]) =>
      spelled(text, path, offsetsOfFolder, { name: undefined, identity }),
    )
    return named.concat(plain, encoded)
  }

  #dateSightings(text: string): Occurrence[] {
    if (this.#declared.has(todayName(0))) return []
    return this.todays
      .in(text)
      .map(({ start, text: value, day, formats }) =>
        sighting(start, value, { name: todayName(this.todays.numberOf(day)), identity: day, formats }),
      )
  }
}

type Facts = Omit<Occurrence, keyof Edit | 'value'>

function sighting(start: number, value: string, facts: Facts, length = value.length): Occurrence {
  return { ...editAt(start, length, () => value), value, ...facts }
}

/** Sightings of a value as it is, and as a URL or a quoted string in prose spells it. */
function spelled(text: string, value: string, offsets: typeof offsetsOfValue, facts: Facts): Occurrence[] {
  const spellings = new Set([value])
  if (text.includes('%')) spellings.add(encodeURIComponent(value.toWellFormed())).add(encodeURI(value.toWellFormed()))
  if (value.includes('\\')) spellings.add(value.replaceAll('\\', '\\\\'))
  return [...spellings].flatMap((spelling) =>
    offsets(spelling, text).map((at) =>
      sighting(at, value, { ...facts, encoded: spelling !== value }, spelling.length),
    ),
  )
}

function checkName(kind: string, name: string): void {
  if (typeof name === 'string' && NAME.test(name) && (kind === 'mask' || (name !== SECRET && name !== MASK))) return
  const rule = `use letters, digits, "_", "." and "-"${kind === 'mask' ? '' : `, and neither "${SECRET}" nor "${MASK}"`}`
  throw new RespoolError('usage', `${inspect(name)} cannot name a ${kind}: ${rule}.`)
}
