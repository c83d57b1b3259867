import * as fs from 'node:fs'
import { join, normalize, resolve } from 'node:path'
import { claimedFormat } from '../cassette/file.ts'
import { invalidFile, messageOf, type RespoolError } from '../core/errors.ts'
import { goldenPath } from '../report/golden.ts'

export const YAML_SUFFIX = /\.ya?ml$/i
export const GOLDEN_SUFFIX = /\.report\.json$/

export interface Candidate {
  path: string
  /** The user named this very file, so it must be a cassette. */
  named: boolean
  /** Why a folder could not be searched. */
  error?: RespoolError
  /** The path is that of a golden which no file beside it could be the cassette of. */
  isStrayGolden?: boolean
}

/** The files among `paths`, and the YAML files and stray goldens under the folders, once each. A named golden stands for its cassette. */
export function findCandidates(paths: string[]): Candidate[] {
  const visited = new Set<string>()
  const found = new Map<string, Candidate>()
  for (const path of paths.map(normalize)) {
    for (const candidate of isFolder(path) ? walk(path, visited) : [{ path: cassetteFor(path), named: true }]) {
      const key = resolve(candidate.path)
      if (candidate.named || !found.has(key)) found.set(key, candidate)
    }
  }
  return [...found.values()]
}

const isFolder = (path: string) => fs.existsSync(path) && fs.statSync(path).isDirectory()

function cassetteFor(path: string): string {
  if (!GOLDEN_SUFFIX.test(path)) return path
  const short = path.replace(GOLDEN_SUFFIX, '.yml')
  return fs.existsSync(short) ? short : path.replace(GOLDEN_SUFFIX, '.yaml')
}

function* walk(folder: string, visited: Set<string>): Generator<Candidate> {
  let entries: fs.Dirent[]
  try {
    // Links are followed, and may form a loop.
    const real = fs.realpathSync(folder)
    if (visited.has(real)) return
    visited.add(real)
    entries = fs.readdirSync(folder, { withFileTypes: true })
  } catch (error) {
    yield { path: folder, named: false, error: invalidFile(folder, messageOf(error)) }
    return
  }
  const owned = new Set(entries.flatMap((entry) => (entry.isDirectory() ? [] : goldenPath(entry.name))))
  for (const entry of entries) {
    if (entry.name === 'node_modules' || entry.name === '.git') continue
    const path = join(folder, entry.name)
    if (entry.isDirectory() || (entry.isSymbolicLink() && isFolder(path))) yield* walk(path, visited)
    else if (YAML_SUFFIX.test(entry.name)) yield { path, named: false }
    else if (GOLDEN_SUFFIX.test(entry.name) && !owned.has(entry.name)) yield { path, named: false, isStrayGolden: true }
  }
}

/** What is left to go by in a cassette whose version is damaged. */
const PARTS_OF_A_CASSETTE = /^(?:["']?respool["']?:|complete: true)/m
const ANY_YAML = /^(?:[\w"'$./][^\n:]*:(?:\s|$)|- |---|#)/m

/**
 * What a text is, by a glance at it. One with no structure at all is `unclear`: it may be a cassette that was emptied,
 * overwritten or never fetched from large-file storage.
 */
export function kindOfYaml(text: string): 'cassette' | 'other' | 'unclear' {
  if (claimedFormat(text) !== undefined || PARTS_OF_A_CASSETTE.test(text)) return 'cassette'
  return ANY_YAML.test(text) ? 'other' : 'unclear'
}
