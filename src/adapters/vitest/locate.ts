// Where a Vitest test's cassette is, and the commands that run that test again.
import { join, relative, sep } from 'node:path'
import type { RunnerTestCase } from 'vitest'
import { shellWord, unicodeEscape } from '../../core/text/printable.ts'
import { adviceFor } from '../../engine/explain/advice.ts'
import type { TestPlace } from '../../runner/test-cassette.ts'
import { workerConfig } from '../../transport/private-api/vitest.ts'
import { listing } from './listing.ts'
import type { WorkerSettings } from './worker.ts'

export function locate(task: RunnerTestCase, { options, runAll }: WorkerSettings): TestPlace {
  const { file } = task
  const { root, snapshotOptions } = workerConfig()
  const { listed, names } = listing(file, options)
  const { name, titles } = names.get(task) as { name: string; titles: string[] }

  const filter = slashed(relative('.', file.filepath)).replace(/^-/, './-')
  const runFile = `${runAll} ${shellWord(filter)}`
  // Only a failure needs this, and working it out for every test would take quadratic time.
  const runTest = () => {
    const others = [...names].flatMap(([other, { titles }]) => (other === task ? [] : [titles]))
    return `${runFile} -t ${shellWord(patternFor(titles, others))}`
  }
  task.meta.respool ??= { replayed: 0, live: 0 }
  return {
    path: join(listed.folder, name),
    file: listed,
    runAll,
    titles: [slashed(relative(root, file.filepath)), ...titles],
    advice: {
      ...adviceFor(runFile),
      get update() {
        return adviceFor(runTest()).update
      },
      get record() {
        return adviceFor(runTest()).record
      },
    },
    golden: {
      update: snapshotOptions.updateSnapshot,
      updateCommand: () => `${runTest()} -u`,
      recordCommand: () => adviceFor(runTest()).record,
    },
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
