import { existsSync, statSync } from 'node:fs'
import { endsSegment, offsetsOfFolder } from './folders.ts'

export interface FolderSighting {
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

  /** Takes the name at the start of `text` for a temporary folder if `mkdtemp` could have made it, since a recording has one there. */
  expectAt(text: string): void {
    for (const [base, place] of this.#bases) {
      const name = text.startsWith(base)
        ? /^[\\/][\w.-]*[A-Za-z\d]{6}(?![\w-]|\.\w)/.exec(text.slice(base.length))?.[0]
        : undefined
      if (name) this.#known.add(`${place}/${name.slice(1)}`)
    }
  }

  in(text: string): FolderSighting[] {
    return [...this.#bases].flatMap(([base, place]) =>
      offsetsOfFolder(base, text).flatMap((start) => {
        const from = start + base.length
        const rest = /^[^\n"'`]*/.exec(text.slice(from, from + LONGEST_PATH))?.[0] ?? ''
        const identityAt = (length: number) => place + rest.slice(0, length).replaceAll('\\', '/')
        if (!this.#inspected.has(base + rest)) {
          this.#inspected.add(base + rest)
          this.#known.add(identityAt(temporaryPart(base, rest).length))
        }
        const ends = [...rest.matchAll(/[^\p{L}\p{N}_-]|$/gu)].map(({ index }) => index)
        return ends
          .filter((end) => end > 0 && endsSegment(rest, end) && this.#known.has(identityAt(end)))
          .map((end) => ({ start, path: base + rest.slice(0, end), identity: identityAt(end) }))
      }),
    )
  }
}

const LONGEST_PATH = 240

/** Nobody chose this name: it holds a UUID, a long number or hash, or is what `tempfile` and `mktemp` make. */
const GENERATED = /[\da-f]{8}-[\da-f]{4}-|\d{9}|(?=[a-f]*\d)[\da-f]{12}|^\.?tmp\.?(?=\w*[\d_A-Z])\w{6,10}(?:\.\w+)?$/i
/** `mkdtemp` or a counter may have made this name. */
const PERHAPS_GENERATED = /\d|[-_.][A-Za-z]{6}$|[a-z][A-Z]|[A-Z]{2}|^\.?tmp.{6}/
/** For a folder that is not on disk, yet or any more, the name is all there is to go by. */
const RANDOM_ENDING = /^.{3,}(?=[A-Za-z\d]{6}$).*[A-Z\d]/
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
    if (!next) break
    walked += next
    const name = next.slice(1)
    const mode = folderMode(base + walked)
    const isFile = mode === undefined && /\.[a-z]\w{0,4}$/.test(name)
    const temporary =
      depth === 0
        ? mode !== undefined || GENERATED.test(name) || (!isFile && RANDOM_ENDING.test(name))
        : !isFile && (GENERATED.test(name) || (mode === 0o700 && PERHAPS_GENERATED.test(name)))
    if (temporary) found = walked
  }
  return found
}

/** The next separator and name. Only the disk can tell a space inside a name from the space after it. */
function nextSegment(parent: string, rest: string): string | undefined {
  const words = /^[\\/][\p{L}\p{N}_.+@ -]+/u.exec(rest)?.[0].split(' ', 4) ?? []
  const candidates = words
    .map((_, i) =>
      words
        .slice(0, i + 1)
        .join(' ')
        .replace(/[. ]+$/, ''),
    )
    .filter((name) => name.length > 1)
  return candidates.findLast((name, i) => i === 0 || folderMode(parent + name) !== undefined)
}

function folderMode(path: string): number | undefined {
  const stats = existsSync(path) ? statSync(path, { throwIfNoEntry: false }) : undefined
  return stats?.isDirectory() ? stats.mode & 0o777 : undefined
}
