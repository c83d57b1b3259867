// Vitest as the shared code sees it: its commands, and the tests of a file.
import type { RunnerTestFile } from 'vitest'
import { shellWord } from '../../core/text/printable.ts'
import { listedFile, stageListing } from '../../runner/adapter/place.ts'
import { type Runner, titlePattern } from '../../runner/adapter/runner.ts'
import { cassetteNames, type ListedFile } from '../../runner/cassette-names.ts'
import type { RunnerOptions } from '../../runner/settings.ts'
import { workerConfig } from '../../transport/private-api/vitest.ts'

export function vitestRunner(runAll: string): Runner {
  const { root, snapshotOptions } = workerConfig()
  return {
    root,
    goldens: snapshotOptions.updateSnapshot,
    runAll,
    command: ({ file, test, updatesGoldens }) =>
      `${runAll} ${file}${test ? ` -t ${shellWord(patternFor(test.titles, test.others))}` : ''}${updatesGoldens ? ' -u' : ''}`,
    howToTake: `Import test from 'respool/vitest' and take the fixture: test('…', async ({ cassette }) => …).
A hook or another fixture that calls a model must take it too.`,
    outsideTests: 'Module scope, beforeAll and afterAll',
  }
}

/** The `-t` pattern for one test. It must select no other, since a recording pays for each test that runs. */
function patternFor(titles: string[], others: string[][]): string {
  const title = titles.at(-1) ?? ''
  // The command line would read these as a flag or a number.
  const isMisread = title.startsWith('-') || !Number.isNaN(Number(title))
  const isUnique = !others.some((other) => other.join(' > ').includes(title))
  // Vitest 5 joins titles with " > ", and 4.1 with a space.
  return isUnique && !isMisread ? titlePattern(title) : `^${titles.map(titlePattern).join('[ >]+')}$`
}

interface Listing {
  listed: ListedFile
  /** The same tests, by their tasks. */
  names: ReturnType<typeof cassetteNames>
}

const listings = new WeakMap<RunnerTestFile, Listing>()

/** A file's tests with the names of their cassettes. It is worked out once, and then staged if `respool relink` is running. */
export function listing(file: RunnerTestFile, runner: Runner, options: RunnerOptions): Listing {
  const known = listings.get(file)
  if (known) return known
  const names = cassetteNames(file)
  const listed = listedFile(file.filepath, runner, options, [...names.values()])
  listings.set(file, { listed, names })
  stageListing(listed)
  return { listed, names }
}
