// Which cassettes have lost their test. A run lists the tests of only the files that it loads, so a cassette counts as
// an orphan when its test file is gone, or was loaded and no longer has the test. In any doubt it does not.

import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { readCassetteIfSound } from '../../cassette/file.ts'
import { escapeRegExp } from '../../core/text/escape-regexp.ts'
import { shownPath } from '../../core/text/printable.ts'
import { cassetteFolder, type ListedFile, testFilesFor } from '../cassette-names.ts'

/** A cassette that a test runner recorded, and that no listed test names. */
export interface Unnamed {
  path: string
  /** Why its test may still exist. `undefined` for an orphan. */
  doubt: string | undefined
}

type Project = Pick<ListedFile, 'root' | 'cassettes'>

/** Those in the projects that `files` belong to. */
export function unnamedCassettes(files: ListedFile[]): Unnamed[] {
  const projects = new Map(files.map((file) => [`${file.root}\0${file.cassettes}`, file]))
  const found = [...projects.values()].flatMap((project) => [...unnamedIn(project, files)])
  // Projects may share a folder, and then one's doubt holds for all.
  return [...Map.groupBy(found, ({ path }) => path).values()].map(
    (verdicts) => verdicts.find(({ doubt }) => doubt) ?? (verdicts[0] as Unnamed),
  )
}

function* unnamedIn(project: Project, files: ListedFile[]): Generator<Unnamed> {
  const listed = Map.groupBy(files, ({ folder }) => folder)
  for (const [folder, paths] of Map.groupBy(cassettesUnder(project.cassettes), dirname)) {
    const owners = listed.get(folder) ?? []
    const named = new Set(owners.flatMap(({ tests }) => tests.map(({ name }) => name)))
    const unrun = testFilesFor(project.root, project.cassettes, folder).find(
      (file) => !owners.some(({ path }) => path === file),
    )
    for (const path of paths.filter((it) => !named.has(basename(it)))) {
      const verdict = unrun
        ? { path, doubt: `${shownPath(unrun)} exists, and ran no test` }
        : judged(path, owners, project)
      if (verdict) yield verdict
    }
  }
}

function cassettesUnder(folder: string): string[] {
  return (existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [])
    .filter((entry) => entry.isFile() && entry.name.endsWith('.yaml'))
    .map((entry) => join(entry.parentPath, entry.name))
    .sort()
}

/** `undefined` for a file that no test of this project put where it is. */
function judged(path: string, owners: ListedFile[], { root, cassettes }: Project): Unnamed | undefined {
  // A folder of `withCassette` files can be large, and a glance is quicker than parsing them.
  if (!/(?:^|[{,]) *["']?test["']? *:/m.test(readFileSync(path, 'utf8').replace('\uFEFF', ''))) return undefined
  const [file, ...titles] = readCassetteIfSound(path)?.test ?? []
  if (file === undefined) return undefined
  if (owners.length === 0 && cassetteFolder(root, cassettes, resolve(root, file)) !== dirname(path)) return undefined
  const holder = owners.find((owner) => declaresUnlisted(owner, titles))
  return {
    path,
    doubt: holder && `${shownPath(holder.path)} still declares "${titles.at(-1)}", perhaps under a condition`,
  }
}

/** A call that stands as a statement, up to the quote that opens its first argument: `if (full) test.slow('`. */
const DECLARATION = String.raw`(?:^|[;{})]|&&|\belse|//)\s*[\w$][\w$.]*(?:\([^()]*\))?\(\s*`

function declarations(source: string, title: string): number {
  const escaped = escapeRegExp(title).replace(/['"`]/g, '\\\\?$&')
  return source.match(new RegExp(`${DECLARATION}(['"\`])${escaped}\\1`, 'gm'))?.length ?? 0
}

/** Whether the source has this test's title more often than the runner listed a test or suite with it, and its suites' titles too. */
function declaresUnlisted({ path, tests }: ListedFile, titles: string[]): boolean {
  const source = readFileSync(path, 'utf8')
  const title = titles.at(-1) ?? ''
  const suites = tests.flatMap((test) =>
    test.titles.slice(0, -1).flatMap((it, i) => (it === title ? test.titles.slice(0, i).join('\0') : [])),
  )
  const listed = tests.filter((test) => test.titles.at(-1) === title).length + new Set(suites).size
  return declarations(source, title) > listed && titles.every((it) => declarations(source, it) > 0)
}

/** Whether `respool relink` may find a cassette for a test of `file`, as far as that file's worker can tell. */
export function mayHaveOrphan(file: ListedFile, name: string): boolean {
  // Another file is not listed here, but a cassette of the same name there suggests that the test has moved.
  const title = file.tests.find((test) => test.name === name)?.titles.at(-1) ?? ''
  const hasLeft = (path: string) =>
    basename(path) === name &&
    testFilesFor(file.root, file.cassettes, dirname(path)).every((it) => !readFileSync(it, 'utf8').includes(title))
  return unnamedIn(file, [file]).some(({ path, doubt }) => !doubt || hasLeft(path))
}
