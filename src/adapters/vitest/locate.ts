// Where a Vitest test's cassette is, and the commands that run that test again.
import { join, relative, resolve, sep } from 'node:path'
import type { RunnerTestCase } from 'vitest'
import { shellWord, unicodeEscape } from '../../core/text/printable.ts'
import { adviceFor } from '../../engine/explain/advice.ts'
import { cassetteFolder, cassetteNames, DEFAULT_DIR } from '../../runner/cassette-names.ts'
import type { TestPlace } from '../../runner/test-cassette.ts'
import { workerConfig } from '../../transport/private-api/vitest.ts'
import type { WorkerSettings } from './worker.ts'

/** Worked out once for each test file. */
const files = new WeakMap<object, { folder: string; names: ReturnType<typeof cassetteNames> }>()

export function locate(task: RunnerTestCase, { options: { dir = DEFAULT_DIR }, flags }: WorkerSettings): TestPlace {
  const { file } = task
  const { root, snapshotOptions } = workerConfig()
  const { folder, names } = files.get(file) ?? {
    folder: cassetteFolder(root, resolve(root, dir), file.filepath),
    names: cassetteNames(file),
  }
  files.set(file, { folder, names })
  const { name, titles } = names.get(task) as { name: string; titles: string[] }

  const filter = slashed(relative('.', file.filepath)).replace(/^-/, './-')
  const runFile = ['npx', 'vitest', 'run', ...flags, filter].map(shellWord).join(' ')
  // Only a failure needs this, and working it out for every test would take quadratic time.
  const runTest = () => {
    const others = [...names].flatMap(([other, { titles }]) => (other === task ? [] : [titles]))
    return `${runFile} -t ${shellWord(patternFor(titles, others))}`
  }
  task.meta.respool ??= { replayed: 0, live: 0 }
  return {
    path: join(folder, name),
    root,
    titles: [slashed(relative(root, file.filepath)), ...titles],
    namesInUse: () => [...names.values()].map(({ name }) => name),
    advice: {
      ...adviceFor(runFile),
      get update() {
        return adviceFor(runTest()).update
      },
      get record() {
        return adviceFor(runTest()).record
      },
    },
    golden: { update: snapshotOptions.updateSnapshot, updateCommand: () => `${runTest()} -u` },
    tally: task.meta.respool,
  }
}

const slashed = (path: string) => path.replaceAll(sep, '/')

/** The `-t` pattern for one test. It must select no other, since a recording pays for each test that runs. */
function patternFor(titles: string[], others: string[][]): string {
  const title = titles.at(-1) ?? ''
  // The command line would read these as a flag or a number.
  const isMisread = title.startsWith('-') || !Number.isNaN(Number(title))
  const isUnique = !others.some((other) => other.join(' > ').includes(title))
  // Vitest 5 joins titles with " > ", and 4.1 with a space.
  return isUnique && !isMisread ? escaped(title) : `^${titles.map(escaped).join('[ >]+')}$`
}

function escaped(title: string): string {
  return title
    .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
    .replace(/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, unicodeEscape)
}
