import { callsOf, costsInWords, type Tally } from '../api/tally.ts'
import { plural } from '../core/text/printable.ts'

/** What ends a run: a line such as "respool  24 calls replayed, 0 live", and one on costs if any call could go live. */
export function summaryOf(tallies: Tally[]): string[] {
  const files = (noun: string, verb: string, counts: (tally: Tally) => unknown) => {
    const count = tallies.filter(counts).length
    return count > 0 ? [`${plural(count, noun)} ${verb}`] : []
  }
  const parts = [
    callsOf(tallies),
    ...files('cassette', 'recorded', ({ recorded }) => recorded),
    ...files('cassette', 'updated', ({ updated }) => updated),
    ...files('golden', 'written', ({ golden }) => golden === 'written'),
    ...files('golden', 'updated', ({ golden }) => golden === 'updated'),
  ]
  const costs = costsInWords(tallies)
  return [`respool  ${parts.join(', ')}`, ...(costs ? [`         ${costs}`] : [])]
}

/** On stderr, since stdout may be a JSON or JUnit report. Nothing is printed if no test took a cassette. */
export function printSummary(tallies: Tally[]): void {
  if (tallies.length > 0) console.error(summaryOf(tallies).join('\n'))
}
