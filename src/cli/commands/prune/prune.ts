// Finds the cassettes that no listed test names, and then looks for any reason to keep each one.
import { existsSync, globSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve, sep } from 'node:path'
import { readCassette } from '../../../cassette/file.ts'
import { messageOf, RespoolError } from '../../../core/errors.ts'
import { oncePerObject } from '../../../core/remember.ts'
import { shownPath } from '../../../core/text/printable.ts'
import { goldenPath, isGolden } from '../../../report/golden.ts'
import { cassetteFolder, cassetteNames } from '../../../runner/cassette-names.ts'
import { collectTests } from './collect-tests.ts'
import type { Project, TestFile } from './collected.ts'
import { titleCheckFor } from './titles.ts'

export interface Orphans {
  /** Cassettes and goldens whose test is certainly gone. */
  gone: string[]
  /** Those that no listed test names, but that may be in use. */
  kept: { path: string; reason: string }[]
  /** The projects' folders of cassettes. */
  folders: string[]
}

/** Changes nothing. The parameters are those of `collectTests`. */
export async function findOrphans(config: string | undefined, command: string[]): Promise<Orphans> {
  const { projects, files } = await collectTests(config, command)
  const folders = [...new Set(projects.map(({ cassettes }) => cassettes))]
  const named = new Set(
    files.flatMap(({ folder, tree }) =>
      tree ? [...cassetteNames(tree).values()].map(({ name }) => join(folder, name)) : [],
    ),
  )
  const owners = Map.groupBy(files, ({ folder }) => folder)
  const verdicts = [...new Set(folders.flatMap(cassettesUnder))]
    .filter((path) => !named.has(path))
    .sort()
    .map((path) => ({ path, reason: whyKept(path, owners.get(dirname(path)) ?? [], projects) }))

  const mentions = mentionsOf(
    verdicts.flatMap(({ path, reason }) => (reason ? [] : basename(path))),
    projects,
  )
  const orphans: Orphans = { gone: [], kept: [], folders }
  for (const { path, reason = mentions.get(basename(path)) } of verdicts) {
    const present = [...[path].filter(existsSync), ...[goldenPath(path)].filter(isGolden)]
    if (!reason) orphans.gone.push(...present)
    else if (present[0]) orphans.kept.push({ path: present[0], reason })
  }
  return orphans
}

/** A golden stands for its cassette, whether or not that is there. */
function cassettesUnder(folder: string): string[] {
  if (!existsSync(folder)) return []
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && /\.(?:yaml|report\.json)$/.test(entry.name))
    .map((entry) => join(entry.parentPath, entry.name.replace(/\.report\.json$/, '.yaml')))
}

/** `owners` are the test files whose cassettes belong in the same folder. */
function whyKept(path: string, owners: TestFile[], projects: Project[]): string | undefined {
  const broken = owners.find(({ tree }) => !tree)
  if (broken) return `${shownPath(broken.path)} could not be loaded`
  if (!existsSync(path)) {
    const isPaired = existsSync(path.replace(/yaml$/, 'yml'))
    return owners.length > 0 && !isPaired ? undefined : 'no test is known to have written it'
  }

  let recordedBy: string[] | undefined
  try {
    recordedBy = readCassette(path).test
  } catch (error) {
    if (!(error instanceof RespoolError)) throw error
    return 'it cannot be read as a cassette'
  }
  const [testFile, ...titles] = recordedBy ?? []
  if (testFile === undefined) return 'no test runner recorded it'

  // The cassette names the test file that recorded it. Any project whose folder holds the cassette may have that file.
  const origins = projects
    .filter(({ cassettes }) => path.startsWith(cassettes + sep))
    .map(({ root, cassettes }) => {
      const file = resolve(root, testFile)
      return { file, usesThisFolder: cassetteFolder(root, cassettes, file) === dirname(path) }
    })
  const other = origins.find(({ file }) => existsSync(file) && !owners.some((owner) => owner.path === file))
  if (other?.usesThisFolder) return `${shownPath(other.file)} exists, though the runner did not list it`
  if (other || (owners.length === 0 && !origins.some(({ usesThisFolder }) => usesThisFolder))) {
    return `it was recorded by ${testFile}, which would not put it in this folder`
  }
  return owners.map((owner) => titleCheckOf(owner)(titles)).find(Boolean)
}

/** A file's source is only analysed once it has a cassette that no listed test names. */
const titleCheckOf = oncePerObject((file: TestFile) =>
  titleCheckFor(file.modules, file.tree ?? { name: file.path }, file.mayNest),
)

const SOURCES = [
  '**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,py,go,rb,rs,sh,toml,yml}',
  '**/{package.json,Makefile}',
  '.github/**/*.{yml,yaml}',
]

/** A cassette that outlived its test may have been put to use by `withCassette` or a script. */
export function mentionsOf(names: string[], projects: Project[]): Map<string, string> {
  const found = new Map<string, string>()
  if (names.length === 0) return found
  const wanted = new Set(names)
  for (const cwd of new Set([resolve('.'), ...projects.map(({ root }) => root)])) {
    for (const file of globSync(SOURCES, { cwd, exclude: (path) => basename(path) === 'node_modules' })) {
      const path = join(cwd, file)
      if (!statSync(path, { throwIfNoEntry: false })?.isFile()) continue
      const text = readFileSync(path, 'utf8')
      for (const { index } of text.matchAll(/\.yaml\b/g)) {
        const name = `${/[\p{L}\p{M}\p{N}_.-]*$/u.exec(text.slice(Math.max(0, index - 120), index))?.[0]}.yaml`
        if (wanted.has(name)) found.set(name, `${shownPath(path)} mentions it`)
      }
    }
  }
  return found
}

/** Also removes the folders that this leaves empty, short of the projects' own. */
export function deleteOrphans({ gone, folders }: Orphans): void {
  for (const path of gone) {
    try {
      rmSync(path)
      removeEmptyFolders(path, folders)
    } catch (cause) {
      throw new RespoolError('write-failed', `${shownPath(path)}: could not be deleted: ${messageOf(cause)}`, { cause })
    }
  }
}

/** Those above a file that is gone, short of the `kept` ones. */
export function removeEmptyFolders(file: string, kept: string[]): void {
  const isEmpty = (folder: string) => existsSync(folder) && readdirSync(folder).length === 0
  for (let folder = dirname(file); !kept.includes(folder) && isEmpty(folder); folder = dirname(folder))
    rmdirSync(folder)
}
