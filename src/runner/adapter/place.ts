// Where a test's cassette is, and the commands that run that test again.
import { join, relative, resolve, sep } from 'node:path'
import type { Tally } from '../../api/tally.ts'
import { shellWord } from '../../core/text/printable.ts'
import { adviceFor } from '../../engine/explain/advice.ts'
import { stage, stagingJob } from '../../engine/stage.ts'
import { cassetteFolder, DEFAULT_DIR, type ListedFile, type NamedTest } from '../cassette-names.ts'
import type { RunnerOptions } from '../settings.ts'
import type { TestPlace } from '../test-cassette.ts'
import type { Runner } from './runner.ts'

export function listedFile(file: string, runner: Runner, options: RunnerOptions, tests: NamedTest[]): ListedFile {
  const [root, path] = [resolve(runner.root), resolve(file)]
  const cassettes = resolve(root, options.dir ?? DEFAULT_DIR)
  return { path, root, cassettes, folder: cassetteFolder(root, cassettes, path), tests }
}

/** Tells `respool relink` or `prune`, if one is running, which tests a file has. */
export function stageListing(file: ListedFile): void {
  if (stagingJob() === 'relink' || stagingJob() === 'list') stage(file)
}

const slashed = (path: string) => path.replaceAll(sep, '/')

/** A test's file, relative to the root, then the titles of its suites and its own. */
export const fullTitles = ({ root, path }: ListedFile, titles: string[]): string[] => [
  slashed(relative(root, path)),
  ...titles,
]

export function placeOf(runner: Runner, listed: ListedFile, { name, titles }: NamedTest, tally: Tally): TestPlace {
  const file = shellWord(slashed(relative('.', listed.path)).replace(/^-/, './-'))
  // Only a failure needs this, and working it out for every test would take quadratic time.
  const runTest = (updatesGoldens = false) => {
    const others = listed.tests.flatMap((other) => (other.name === name ? [] : [other.titles]))
    return runner.command({ file, test: { titles, others }, updatesGoldens })
  }
  return {
    path: join(listed.folder, name),
    file: listed,
    runAll: runner.runAll,
    titles: fullTitles(listed, titles),
    advice: {
      ...adviceFor(runner.command({ file })),
      get update() {
        return adviceFor(runTest()).update
      },
      get record() {
        return adviceFor(runTest()).record
      },
    },
    golden: {
      update: runner.goldens,
      updateCommand: () => runTest(true),
      recordCommand: () => adviceFor(runTest()).record,
    },
    tally,
  }
}
