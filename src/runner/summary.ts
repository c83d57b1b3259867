import { plural } from '../core/text/printable.ts'

/** What one test did, over all its tries. It is JSON, so that it can leave a worker or a shard. */
export interface Tally {
  replayed: number
  live: number
  /** Whether it saved a recording. */
  recorded?: boolean
  golden?: 'written' | 'updated'
}

/** The line that ends a run, such as "respool  24 calls replayed, 0 live". */
export function summaryOf(tallies: Tally[]): string {
  const sum = (calls: 'replayed' | 'live') => tallies.reduce((total, tally) => total + tally[calls], 0)
  const files = (noun: string, verb: string, counts: (tally: Tally) => unknown) => {
    const count = tallies.filter(counts).length
    return count > 0 ? [`${plural(count, noun)} ${verb}`] : []
  }
  const parts = [
    `${plural(sum('replayed'), 'call')} replayed`,
    `${sum('live')} live`,
    ...files('cassette', 'recorded', ({ recorded }) => recorded),
    ...files('golden', 'written', ({ golden }) => golden === 'written'),
    ...files('golden', 'updated', ({ golden }) => golden === 'updated'),
  ]
  return `respool  ${parts.join(', ')}`
}
