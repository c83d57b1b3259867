import { expect, test } from 'vitest'
import { summaryOf } from '../../src/runner/summary.ts'

const cost = (usd, priced, unpriced) => ({ usd, priced, unpriced })
const tally = (live, replayed) => ({ replayed: 2, live: 1, updated: true, costs: { live, replayed } })

test('a price that is unknown is never taken for nothing', () => {
  expect(summaryOf([tally(cost(0, 0, 1), cost(0.25, 2, 0)), tally(cost(0, 0, 1), cost(0.5, 1, 1))])).toEqual([
    'respool  4 calls replayed, 2 live, 2 cassettes updated',
    '         The live calls cost an unknown amount. The replayed ones would have cost $0.75, and an unknown amount for 1 call.',
  ])
})

test('a plain replay has one line', () => {
  expect(summaryOf([{ replayed: 1, live: 0 }])).toEqual(['respool  1 call replayed, 0 live'])
})
