import type { Reporter, TestModule, Vitest } from 'vitest/node'
import { plural } from '../../core/text/printable.ts'
import type { Tally } from '../../runner/settings.ts'

/** Counts replayed and live calls at the end of a run, or of a merge of several shards' reports. */
export class SummaryReporter implements Reporter {
  readonly #vitest: Vitest

  constructor(vitest: Vitest) {
    this.#vitest = vitest
  }

  onTestRunEnd(modules: readonly TestModule[]): void {
    const tests = modules.flatMap((module) => [...module.children.allTests()])
    const tallies = tests.flatMap((test) => test.meta().respool ?? [])
    // On stderr, since stdout may be a JSON or JUnit report.
    if (tallies.length > 0) this.#vitest.logger.error(`${summaryOf(tallies)}\n`)
  }
}

function summaryOf(tallies: Tally[]): string {
  const sum = (count: 'replayed' | 'live') => tallies.reduce((total, tally) => total + tally[count], 0)
  const goldens = (change: Tally['golden']) => tallies.filter(({ golden }) => golden === change).length
  const recorded = tallies.flatMap((tally) => tally.recorded ?? [])
  const writes: [number, string, string][] = [
    [recorded.length, 'cassette', 'recorded'],
    [goldens('written'), 'golden', 'written'],
    [goldens('updated'), 'golden', 'updated'],
  ]
  const counts = [
    `${plural(sum('replayed'), 'call')} replayed`,
    `${sum('live')} live`,
    ...writes.flatMap(([count, noun, verb]) => (count > 0 ? `${plural(count, noun)} ${verb}` : [])),
  ]
  const clashes = [...Map.groupBy(recorded, (path) => path)].filter(([, writers]) => writers.length > 1)
  return [
    `    respool  ${counts.join(', ')}`,
    ...clashes.map(([path]) => `Several projects recorded ${path}. Give each its own folder: respool({ dir }).`),
  ].join('\n')
}
