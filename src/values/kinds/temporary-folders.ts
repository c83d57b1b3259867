import { existsSync, statSync } from 'node:fs'
import { endsSegment, offsetsOfFolder } from './folders.ts'

export interface FolderOccurrence {
  start: number
  path: string
  /** The same for every spelling of one folder. */
  identity: string
}

/** Finds temporary folders in texts, and remembers them: a folder may be gone by the time its recording is saved. */
export class TemporaryFolders {
  /** Each spelling of a place for temporary folders, with that place's first spelling. */
  readonly #bases: Map<string, string>
  readonly #known = new Set<string>()
  readonly #inspected = new Set<string>()

  /** `system` holds the spellings of the system's own place for them. Programs write to /tmp whatever that is. */
  constructor(system: string[]) {
    const [first] = system
    this.#bases = new Map(
      first === undefined
        ? []
        : [...system.map((base) => [base, first] as const), ['/tmp', system.includes('/tmp') ? first : '/tmp']],
    )
  }

  /** What could be a temporary folder at the start of `text`, given that a recording has one there. */
  candidatesAt(text: string): FolderOccurrence[] {
    return [...this.#bases].flatMap(([base, place]) => {
      const rest = text.startsWith(base) ? pathAt(text, base.length) : ''
      const parts = [MKDTEMP_NAME.exec(rest)?.[0] ?? '', temporaryPart(base, rest, true)]
      return parts.filter(Boolean).map((part) => ({ start: 0, path: base + part, identity: identityOf(place, part) }))
    })
  }

  /** Takes a candidate for a temporary folder from now on. */
  confirm(identity: string): void {
    this.#known.add(identity)
  }

  in(text: string): FolderOccurrence[] {
    return [...this.#bases].flatMap(([base, place]) =>
      offsetsOfFolder(base, text).flatMap((start) =>
        this.#knownStarts(base, place, pathAt(text, start + base.length)).map((part) => ({
          start,
          path: base + part,
          identity: identityOf(place, part),
        })),
      ),
    )
  }

  /** The starts of the path `rest` that name a temporary folder. The disk is asked about each path once. */
  #knownStarts(base: string, place: string, rest: string): string[] {
    if (!this.#inspected.has(base + rest)) {
      this.#inspected.add(base + rest)
      this.#known.add(identityOf(place, temporaryPart(base, rest, false)))
    }
    return [...rest.matchAll(END_OF_NAME)]
      .filter(({ index }) => index > 0 && endsSegment(rest, index))
      .map(({ index }) => rest.slice(0, index))
      .filter((part) => this.#known.has(identityOf(place, part)))
  }
}

const identityOf = (place: string, part: string) => place + part.replaceAll('\\', '/')

const LONGEST_PATH = 240
const END_OF_NAME = /[^\p{L}\p{N}_-]|$/gu

/** As much of the text from `at` as could be a path. Where it really ends is not known yet. */
const pathAt = (text: string, at: number) => /^[^\n"'`]*/.exec(text.slice(at, at + LONGEST_PATH))?.[0] ?? ''

/** Nobody chose this name: it holds a UUID, or is what `tempfile` and `mktemp` make. */
const RANDOM = /[\da-f]{8}-[\da-f]{4}-|^\.?tmp\.?(?=\w*[\d_A-Z])\w{6,10}(?:\.\w+)?$/i
/** A time or a hash. In the app's own folder that may as well be an order's number, or a file's digest. */
const STAMPED = /\d{9}|(?=[a-f]*\d)[\da-f]{12}/i
/** `mkdtemp` or a counter may have made this name. */
const PERHAPS_GENERATED = /\d|[-_.][A-Za-z]{6}$|[a-z][A-Z]|[A-Z]{2}|^\.?tmp.{6}/
/** `mkdtemp` ends a name in six random characters, and most often some are capitals or digits. */
const RANDOM_ENDING = /^.{3,}(?=[A-Za-z\d]{6}$).*[A-Z\d]/
const MKDTEMP_NAME = /^[\\/][\w.-]*[A-Za-z\d]{6}(?![\w-]|\.\w)/
const FILE_NAME = /\.[a-z]\w{0,4}$/
/** The mode that `mkdtemp` gives a folder. */
const PRIVATE = 0o700
const DEEPEST = 4

/**
 * The longest start of `rest` that names a temporary folder under `base`, or `''`. That is the first segment,
 * or a deeper one that was itself made as a temporary folder, as pytest's `pytest-of-me/pytest-7/test_a0` is.
 */
function temporaryPart(base: string, rest: string, isExpected: boolean): string {
  let found = ''
  let walked = ''
  for (let depth = 0; depth < DEEPEST; depth++) {
    const next = nextSegment(base + walked, rest.slice(walked.length))
    if (!next) break
    walked += next
    const [name, mode] = [next.slice(1), folderMode(base + walked)]
    if (depth === 0 ? isTemporaryAtTop(name, mode) : isTemporaryBelow(name, mode, isExpected || found === ''))
      found = walked
  }
  return found
}

/** `mode` is `undefined` for a folder that is not on disk, yet or any more. Then the name is all there is to go by. */
function isTemporaryAtTop(name: string, mode: number | undefined): boolean {
  if (mode !== undefined || RANDOM.test(name) || STAMPED.test(name)) return true
  return RANDOM_ENDING.test(name) && !FILE_NAME.test(name)
}

function isTemporaryBelow(name: string, mode: number | undefined, nameIsEnough: boolean): boolean {
  if (mode === undefined) return !FILE_NAME.test(name) && (RANDOM.test(name) || (nameIsEnough && STAMPED.test(name)))
  return RANDOM.test(name) || STAMPED.test(name) || (mode === PRIVATE && PERHAPS_GENERATED.test(name))
}

/** The next separator and name. Only the disk can tell a space inside a name from the space after it. */
function nextSegment(parent: string, rest: string): string | undefined {
  const words = /^[\\/][\p{L}\p{N}_.+@ -]+/u.exec(rest)?.[0].split(' ', 4) ?? []
  const candidates = words
    .map((_, i) => words.slice(0, i + 1).join(' '))
    .map((name) => name.replace(/[. ]+$/, ''))
    .filter((name) => name.length > 1)
  return candidates.findLast((name, i) => i === 0 || folderMode(parent + name) !== undefined)
}

function folderMode(path: string): number | undefined {
  const stats = existsSync(path) ? statSync(path, { throwIfNoEntry: false }) : undefined
  return stats?.isDirectory() ? stats.mode & 0o777 : undefined
}
