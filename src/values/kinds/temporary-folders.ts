// Temporary folders: {{tmp1}}, {{tmp2}} and so on. The evidence is on disk. A folder counts if it is there, under the
// system's place for them, and was made as a temporary one: private, as `mkdtemp` leaves it, or with a generated name.
// `/tmp/backup2023` is therefore ordinary text. A folder is remembered once seen, since it may be gone by the save.

import { hash } from 'node:crypto'
import { readdirSync, readFileSync, statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { countWhile } from '../../core/search.ts'
import { offsetsOf, type Place } from '../edit/edits.ts'
import { derivationOf } from '../forms.ts'
import type { Placeholder } from '../placeholders.ts'
import { decoded } from '../secrets/credentials.ts'
import type { RunSpan } from './clock/run-span.ts'
import {
  derivedOccurrences,
  endsSegment,
  followsDiffPrefix,
  marksOfFolder,
  type NamedFolders,
  offsetsOfFolder,
  standsForFolder,
} from './folders.ts'
import { type Facts, type Guess, type Kind, type Occurrence, occurrence, occurrencesOf } from './kind.ts'

interface Folder {
  /** The path under the first spelling of its base, with forward slashes. */
  identity: string
  /** What it held when it was first seen, as a short hash. */
  files: string
  born: string
}

/** One call may be tried against hundreds of recordings, and the disk is asked only once for it. */
interface Memo {
  stamp: string
  found: Map<string, Occurrence[]>
  traits: Map<string, string[]>
}

/** Whether a mark is one of those from `traitsAmong`. */
export const isTrait = (mark: string): boolean => /^(?:name|files|later):/.test(mark)

export class TemporaryFolders implements Kind {
  readonly standsFor = standsForFolder
  readonly marksOf = marksOfFolder
  readonly #named: NamedFolders
  readonly #known = new Map<string, Folder>()
  /** The known folders by the end of their names, which all their spellings have. */
  readonly #byEnding = new Map<string, Folder[]>()
  #cachedBases: Map<string, string> | undefined
  readonly #span: RunSpan
  #memo: Memo | undefined

  constructor(named: NamedFolders, span: RunSpan) {
    this.#named = named
    this.#span = span
  }

  owns(name: string): boolean {
    return /^tmp\d+$/.test(name)
  }

  find(text: string, place: Place): Occurrence[] {
    if (place !== 'text') return []
    if (text.length < LONGEST_PATH) return this.#search(text)
    const found = this.#currentMemo().found.get(text) ?? this.#search(text)
    this.#currentMemo().found.set(text, found)
    return found
  }

  #currentMemo(): Memo {
    const stamp = `${this.#span.version} ${this.#known.size}`
    if (!this.#memo) {
      // By the time that anything else has run, the disk may have changed.
      void Promise.resolve().then(() => {
        this.#memo = undefined
      })
    }
    if (this.#memo?.stamp !== stamp) this.#memo = { stamp, found: new Map(), traits: new Map() }
    return this.#memo
  }

  #search(text: string): Occurrence[] {
    const inUrls = /%2F|%5C|%20/.test(text) ? this.#paths(decoded(text)) : []
    const encoded = [...new Map(inUrls.map((seen) => [seen.value, seen])).values()].flatMap((seen) =>
      occurrencesOf(text, this.#facts(seen.identity, seen.value), offsetsOfFolder),
    )
    return [...this.#paths(text), ...encoded, ...this.#derived(text)]
  }

  /** Folders that are just being made, and those that the text names only in another spelling. */
  *guesses({ form }: Placeholder, text: string, at: number): Iterable<Guess> {
    const rest = text.slice(at, at + LONGEST_PATH)
    for (const [base, first] of this.#bases) {
      const segment = rest.startsWith(base) ? nextSegment(base, pathAt(rest, base.length)) : undefined
      if (segment && isNew(base + segment)) yield this.#guess(identityOf(first, segment), base + segment)
      for (const part of segment ? aboutToBeMade(base, pathAt(rest, base.length)) : []) {
        yield this.#guess(identityOf(first, part), base + part)
      }
    }
    if (derivationOf(form) === '') return
    for (const parent of new Set([...this.#bases.values(), ...this.#known.keys()])) {
      for (const name of namesIn(parent)) {
        const path = `${parent}/${name}`
        const seen = rest.toLowerCase().includes(endingOf(name)) && derivedOccurrences(rest, this.#facts(path, path))
        const here = seen ? seen.filter(({ start }) => start === 0) : []
        if (here.length > 0 && wasMadeAsTemporary(path, !this.#known.has(parent))) {
          for (const it of here) yield { ...this.#guess(path, path), length: it.end, facts: it }
        }
      }
    }
  }

  /** Takes the folder that a path under a base starts with for a temporary one, though it may be gone. */
  assumeIn(text: string): void {
    for (const [base, first] of this.#bases) {
      for (const at of offsetsOfFolder(base, text)) {
        const [segment] = /^[\\/][\w.-]*[A-Za-z\d]{6}(?![\w-]|\.\w)/.exec(pathAt(text, at + base.length)) ?? []
        if (segment) this.#remember(identityOf(first, segment))
      }
    }
  }

  /**
   * What tells a folder from others whose requests are the same, as those of two sub-agents can be: the start of its name,
   * the files in it, and how many of the others were made after it.
   */
  traitsAmong(folders: readonly string[]): (identity: string) => string[] {
    const byStem = Map.groupBy(folders, stemOf)
    const births = new Map<string, string[]>()
    const birthOf = (path: string) => this.#known.get(path)?.born ?? bornOf(path)
    return (identity) => {
      const { files, born } = this.#known.get(identity) as Folder
      const stem = stemOf(identity)
      const sorted = births.get(stem) ?? (byStem.get(stem) ?? []).map(birthOf).sort()
      births.set(stem, sorted)
      return [`name:${shortHash(stem)}`, `files:${files}`, `later:${countAfter(born, sorted)}`]
    }
  }

  /** The traits of a folder of this run, among those that are beside it now. */
  traitsNow({ identity }: Occurrence): string[] {
    const { traits } = this.#currentMemo()
    const siblings = () => namesIn(dirname(identity)).map((name) => `${dirname(identity)}/${name}`)
    const own = traits.get(identity) ?? this.traitsAmong(siblings())(identity)
    traits.set(identity, own)
    return own
  }

  doubt(seen: Occurrence, marks: readonly string[]): number {
    if (!marks.some(isTrait) || !this.#known.has(seen.identity)) return 0
    // A name outweighs the files, and the files outweigh the order.
    return this.traitsNow(seen).reduce((sum, trait) => 2 * sum + Number(!marks.includes(trait)), 0)
  }

  /** Each spelling of a place for temporary folders, with that place's first spelling. Programs use /tmp whatever the system's is. */
  get #bases(): Map<string, string> {
    if (this.#cachedBases) return this.#cachedBases
    const system = this.#named.spellings.get('tmp') ?? []
    const [first] = system
    const all = first === undefined ? [] : [...new Set([...system, '/tmp'])]
    this.#cachedBases = new Map(all.map((base) => [base, (system.includes(base) && first) || base]))
    return this.#cachedBases
  }

  #facts(identity: string, value: string): Facts {
    return { kind: this, name: 'tmp', numbered: true, identity, value, reach: 'echoes' }
  }

  #guess(identity: string, path: string): Guess {
    return { length: path.length, facts: this.#facts(identity, path), confirm: () => this.#remember(identity) }
  }

  #remember(identity: string): void {
    if (this.#known.has(identity)) return
    const folder = { identity, files: filesIn(identity), born: bornOf(identity) }
    this.#known.set(identity, folder)
    const ending = endingOf(identity)
    this.#byEnding.set(ending, [...(this.#byEnding.get(ending) ?? []), folder])
  }

  /** The temporary folders that the text names by their whole paths. One may lie inside another. */
  #paths(text: string): Occurrence[] {
    return [...this.#bases].flatMap(([base, first]) => {
      const inDiff = offsetsOf(base, text).filter((at) => followsDiffPrefix(text, at))
      return [...new Set([...offsetsOfFolder(base, text), ...inDiff])].flatMap((start) => {
        const rest = pathAt(text, start + base.length)
        const part = temporaryPart(base, rest)
        if (part) this.#remember(identityOf(first, part))
        return [...rest.matchAll(END_OF_NAME)]
          .filter(({ index }) => index > 0 && endsSegment(rest, index))
          .map(({ index }) => rest.slice(0, index))
          .filter((it) => this.#known.has(identityOf(first, it)))
          .map((it) => occurrence(start, base + it, this.#facts(identityOf(first, it), base + it)))
      })
    })
  }

  /** One pass over the text's words, however many folders are known. */
  #derived(text: string): Occurrence[] {
    if (this.#known.size === 0) return []
    const named = new Set<Folder>()
    for (const word of text.match(WORD_ENDINGS) ?? []) {
      for (const folder of this.#byEnding.get(word.toLowerCase()) ?? []) named.add(folder)
    }
    return [...named].flatMap(({ identity }) => derivedOccurrences(text, this.#facts(identity, identity)))
  }
}

const identityOf = (base: string, part: string) => base + part.replaceAll('\\', '/')

const LONGEST_PATH = 240
const END_OF_NAME = /[^\p{L}\p{N}_-]|$/gu
const WORD_ENDINGS = /[A-Za-z\d]{1,6}(?![A-Za-z\d])/g

const endingOf = (path: string) => (path.match(WORD_ENDINGS)?.at(-1) ?? path).toLowerCase()

/** As much of the text from `at` as could be a path. Where it really ends is not known yet. */
const pathAt = (text: string, at: number) => /^[^\n"'`]*/.exec(text.slice(at, at + LONGEST_PATH))?.[0] ?? ''

const DEEPEST = 4

/**
 * The longest start of `rest` that names a temporary folder under `base`, or `''`. That is the first segment,
 * or a deeper one that was itself made as a temporary folder, as pytest's `pytest-of-me/pytest-7/test_a0` is.
 */
function temporaryPart(base: string, rest: string): string {
  let found = ''
  let walked = ''
  for (let depth = 0; depth < DEEPEST; depth++) {
    const next = nextSegment(base + walked, rest.slice(walked.length))
    if (!next || !statsOf(base + walked + next)) break
    walked += next
    if (wasMadeAsTemporary(base + walked, depth === 0)) found = walked
  }
  return found
}

/** An agent may name a folder a moment before it makes it. That counts inside a temporary folder, with a generated name. */
function* aboutToBeMade(base: string, rest: string): Generator<string> {
  let walked = temporaryPart(base, rest)
  // It may have appeared since the text was searched.
  if (walked) yield walked
  for (let depth = 0; walked && depth < DEEPEST; depth++) {
    const next = nextSegment(base + walked, rest.slice(walked.length))
    if (!next) return
    walked += next
    if (GENERATED.test(next.slice(1))) yield walked
  }
}

/** The next separator and name. Only the disk can tell a space inside a name from the space after it. */
function nextSegment(parent: string, rest: string): string | undefined {
  const words = /^[\\/][\p{L}\p{N}_.+@ -]+/u.exec(rest)?.[0].split(' ', 4) ?? []
  const candidates = words
    .map((_, i) => words.slice(0, i + 1).join(' '))
    .map((name) => name.replace(/[. ]+$/, ''))
    .filter((name) => name.length > 1)
  return candidates.findLast((name, i) => i === 0 || statsOf(parent + name)?.isDirectory())
}

/** Nobody chose this name: it holds a UUID, a time or a hash, or is what `tempfile` and `mktemp` make. */
const GENERATED = /[\da-f]{8}-[\da-f]{4}-|\d{9}|(?=[a-f]*\d)[\da-f]{12}|^\.?tmp\.?(?=\w*[\d_A-Z])\w{6,10}(?:\.\w+)?$/i
/** Letters and digits by turns, as `Math.random().toString(36)` gives them. */
const JUMBLED = /(?=[a-z\d]{6})(?:[a-z]+\d+[a-z]+\d|\d+[a-z]+\d+[a-z])/i
/** `mkdtemp` or a counter may have made this name. */
const PERHAPS_GENERATED = /\d|[-_.][A-Za-z]{6}$|[a-z][A-Z]|[A-Z]{2}|^\.?tmp.{6}/

/** Inside another folder a name must say more, since the app makes folders of its own there. */
function wasMadeAsTemporary(path: string, isAtTop: boolean): boolean {
  const [stats, name] = [statsOf(path), basename(path)]
  if (!stats?.isDirectory()) return stats !== undefined && isAtTop && GENERATED.test(name)
  // Windows has no such mode, and there `mkdtemp` leaves only its six characters.
  const isPrivate = process.platform === 'win32' || (stats.mode & 0o777n) === 0o700n
  if (GENERATED.test(name) || (isPrivate && PERHAPS_GENERATED.test(name))) return true
  return isAtTop && (JUMBLED.test(name) || (isPrivate && name.length >= 6))
}

/** Set-up may have made a folder shortly before the process began. */
const SHORTLY_BEFORE_MS = 60_000

function isNew(path: string): boolean {
  const stats = statsOf(path)
  return stats?.isDirectory() === true && Number(stats.birthtimeMs) > performance.timeOrigin - SHORTLY_BEFORE_MS
}

/** The path comes from text, so it may be anything. */
function statsOf(path: string) {
  return attempt(() => statSync(path, { bigint: true, throwIfNoEntry: false }))
}

const namesIn = (folder: string) => attempt(() => readdirSync(folder)) ?? []

function attempt<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch {
    return undefined
  }
}

const shortHash = (text: string) => hash('sha256', text).slice(0, 4)
const stemOf = (path: string) => basename(path).replace(/[A-Za-z\d]{6}$|[\da-f-]{9,}$/, '')

/** Sorts as text. Folders that were made within one tick of the disk's clock go by their inodes. */
function bornOf(path: string): string {
  const stats = statsOf(path)
  return [stats?.birthtimeNs, stats?.ino].map((part = 0n) => String(part).padStart(24, '0')).join()
}

const countAfter = (text: string, sorted: string[]) =>
  sorted.length - countWhile(sorted.length, (i) => (sorted[i] as string) <= text)

const MOST_FILES = 20
const SMALL_FILE_BYTES = 4096n

function filesIn(folder: string): string {
  const files = namesIn(folder)
    .slice(0, MOST_FILES)
    .map((name) => {
      const stats = statsOf(join(folder, name))
      const isSmall = stats?.isFile() && stats.size <= SMALL_FILE_BYTES
      return name + (isSmall ? attempt(() => readFileSync(join(folder, name), 'latin1')) : '')
    })
  return shortHash(files.join('\0'))
}
