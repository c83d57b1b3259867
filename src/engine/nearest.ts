import type { Exchange, RecordedRequest } from '../cassette/exchange.ts'
import type { Json } from '../core/json.ts'
import type { Comparison, Difference } from './differences.ts'

export interface Nearest extends Comparison {
  index: number
  exchange: Exchange
  used: boolean
}

/** Only so many recordings are compared in full, so that a miss in a long run is explained as fast as in a short one. */
const MOST_COMPARED = 24

const itemsIn = ({ json }: RecordedRequest) => Object.values(json ?? {}).flat().length

/** The recording that a live request was most likely meant to be. */
export function nearestTo(
  live: RecordedRequest,
  exchanges: readonly Exchange[],
  isUsed: (index: number) => boolean,
  compare: (recorded: RecordedRequest) => Comparison | undefined,
): Nearest | undefined {
  const items = itemsIn(live)
  const [firstUnused] = [...exchanges.keys()].filter((index) => !isUsed(index))
  const likely = exchanges
    .map((exchange, index) => {
      const used = isUsed(index)
      const gap = index === firstUnused ? -1 : Math.abs(itemsIn(exchange.request) - items)
      return { index, exchange, used, rank: gap + (used ? 1 : 0) + (exchange.request.method === live.method ? 0 : 100) }
    })
    .sort((a, b) => a.rank - b.rank)
    .slice(0, MOST_COMPARED)
  const scored = likely.flatMap(({ rank: _, ...candidate }) => {
    const comparison = compare(candidate.exchange.request)
    return comparison
      ? [{ nearest: { ...candidate, ...comparison }, distance: distanceOf(comparison, candidate.used) }]
      : []
  })
  return scored.sort((a, b) => a.distance - b.distance || a.nearest.index - b.nearest.index)[0]?.nearest
}

/**
 * Each section that differs counts about one, less the more alike its two sides are, and so does each further message.
 * A recording that was already used counts for more, unless it is the very same request.
 */
function distanceOf({ differences, sharedMessages, otherMessages }: Comparison, used: boolean): number {
  if (differences.length === 0) return 0
  const sections = Map.groupBy(differences, ({ section }) => section)
  let distance = Math.max(0, otherMessages - 1) + (used ? 1.5 : 0) - sharedMessages / 1000
  for (const [section, [first]] of sections) {
    const weight = section === 'URL' ? 20 : section === 'messages' ? 1.5 : 1
    distance += weight * (1 - likeness(first as Difference) / 2)
  }
  return distance
}

/** From 0 to 1: how much of the two sides is a common start and end. */
function likeness({ recorded, live }: Difference): number {
  const [a, b] = [recorded, live].map((side: Json | undefined) =>
    typeof side === 'string' ? side : (JSON.stringify(side) ?? ''),
  ) as [string, string]
  const shorter = Math.min(a.length, b.length)
  let head = 0
  while (head < shorter && a[head] === b[head]) head++
  let tail = 0
  while (head + tail < shorter && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++
  return (head + tail) / Math.max(a.length, b.length, 1)
}
