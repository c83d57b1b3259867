// Where a test's cassette is. A runner's fixture and `respool prune` must agree on this.
import { hash } from 'node:crypto'
import { existsSync, statSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'

/** Where cassettes are, relative to a project's root. */
export const DEFAULT_DIR = 'cassettes'

/** A test file or a suite, with what it holds in `tasks`, or a test, which has none. */
export interface TestTree {
  name: string
  tasks?: TestTree[]
}

/** A test, by the titles of its suites and its own, with the file name of its cassette. */
export interface NamedTest {
  name: string
  titles: string[]
}

/** A test file that a runner has loaded, with all its tests, whether or not they run. It is JSON. */
export interface ListedFile {
  path: string
  /** The project's root, and its folder of cassettes. */
  root: string
  cassettes: string
  /** The folder of this file's cassettes, and the name of each test's in it. */
  folder: string
  tests: NamedTest[]
}

/** Every test under `parent`, skipped or not, in the order written, with its suites' titles and its own. */
function testsIn(parent: TestTree, above: string[] = []): { task: TestTree; titles: string[] }[] {
  return (parent.tasks ?? []).flatMap((task) => {
    const titles = [...above, task.name]
    return task.tasks ? testsIn(task, titles) : [{ task, titles }]
  })
}

/** Names the tests of one file, one by one. Only tests with the very same titles depend on their order. */
export function cassetteNamer(): (titles: string[]) => NamedTest {
  const counts = new Map<string, number>()
  return (titles) => {
    const slug = slugOf(titles)
    const count = (counts.get(slug) ?? 0) + 1
    counts.set(slug, count)
    return { name: `${slug}${count > 1 ? `.${count}` : ''}.yaml`, titles }
  }
}

export function cassetteNames(file: TestTree): Map<TestTree, NamedTest> {
  const named = cassetteNamer()
  return new Map(testsIn(file).map(({ task, titles }) => [task, named(titles)]))
}

/** Leaves room for a golden's suffix within 255 bytes, and for the folders within Windows' 260 characters. */
const LONGEST_BYTES = 90
const RESERVED_ON_WINDOWS = /^(?:con|prn|aux|nul|com\d|lpt\d)$/

/**
 * Plain lower-case words are spelled out. Any title that loses something on the way gets a hash as well,
 * so that no name depends on which other tests there are.
 */
function slugOf(titles: string[]): string {
  const words = titles.map((title) => folded(title).match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? [])
  const whole = words.flatMap((list) => list.join('-') || []).join('--')
  const { read } = new TextEncoder().encodeInto(whole, new Uint8Array(LONGEST_BYTES))
  const stem = whole.slice(0, read).replace(/-+$/, '') || 'test'
  const exact = stem === whole && titles.every((title, i) => title !== '' && title === words[i]?.join(' '))
  const safe = RESERVED_ON_WINDOWS.test(stem) ? `${stem}_` : stem
  return exact ? safe : `${safe}.${hash('sha256', JSON.stringify(titles)).slice(0, 6)}`
}

/** File systems may ignore case and normalise, so two names must still differ after both. */
const folded = (text: string) => text.normalize('NFKC').toUpperCase().toLowerCase().normalize('NFC')

const SUFFIXES = ['test', 'spec'].flatMap((kind) =>
  ['ts', 'tsx', 'mts', 'cts', 'js', 'jsx', 'mjs', 'cjs'].map((extension) => `.${kind}.${extension}`),
)

/** The folder for one test file's cassettes. Of `a.test.ts` and `a.spec.ts`, the second keeps its whole name. */
export function cassetteFolder(root: string, cassettes: string, testFile: string): string {
  const rank = SUFFIXES.findIndex((suffix) => testFile.endsWith(suffix))
  const stem = testFile.slice(0, testFile.length - (SUFFIXES[rank]?.length ?? 0))
  const taken = rank > 0 && SUFFIXES.slice(0, rank).some((suffix) => existsSync(stem + suffix))
  const path = relative(root, taken || join(stem) === join(dirname(testFile), sep) ? testFile : stem)
  return join(cassettes, ...path.split(sep).map((segment) => (segment === '..' ? '__' : segment)))
}

/** The files on disk whose cassettes would be in `folder`. */
export function testFilesFor(root: string, cassettes: string, folder: string): string[] {
  const segments = relative(cassettes, folder).split(sep)
  const stem = join(root, ...segments.map((segment) => (segment === '__' ? '..' : segment)))
  return ['', ...SUFFIXES]
    .map((suffix) => stem + suffix)
    .filter((file) => existsSync(file) && statSync(file).isFile() && cassetteFolder(root, cassettes, file) === folder)
}
