import type { Exchange, RecordedRequest } from '../../cassette/log.ts'
import { sharedEnds } from '../../core/text/shared-ends.ts'
import { isMcp } from '../../wire/mcp/traffic.ts'
import { asSent, type LiveRequest, mayMatch } from '../match/live-request.ts'
import type { Matcher } from '../match/matcher.ts'
import type { Queue } from '../match/queue.ts'
import { asText } from './describe.ts'
import { mcpText } from './mcp.ts'
import { type Comparison, compareRequests } from './mismatches.ts'

export interface Nearest extends Comparison {
  index: number
  exchange: Exchange
  used: boolean
}

/** Only so many recordings are compared in full, so that a miss in a long run is explained as fast as in a short one. */
const MOST_COMPARED = 24

const itemsIn = ({ json }: RecordedRequest) => Object.values(json ?? {}).flat().length

/** The last item of each list, as text. The newest message is among them, and tells the calls of a batch apart. */
function newestIn(request: RecordedRequest): string {
  if (isMcp(request)) return mcpText(request)
  const lists = Object.values(request.json ?? {}).filter((member) => Array.isArray(member))
  return JSON.stringify(lists.flatMap((list) => list.slice(-1)))
}

/** The recording that a live request was most likely meant to be. `exchanges` may be the queue's in another form. */
export function nearestTo(
  request: LiveRequest,
  queue: Queue<Exchange>,
  matcher: Matcher,
  exchanges = queue.items,
  mostCompared = MOST_COMPARED,
): Nearest | undefined {
  const live = asSent(request, exchanges)
  const [items, newest] = [itemsIn(live), newestIn(live)]
  const firstUnused = exchanges.findIndex((_, index) => !queue.isUsed(index))
  const roughDistance = (request: RecordedRequest, used: boolean) =>
    Math.abs(itemsIn(request) - items) +
    (1 - likeness(newestIn(request), newest)) +
    (used ? 0.5 : 0) +
    (request.method === live.method ? 0 : 100)
  const likely = exchanges
    .map((exchange, index) => {
      const used = queue.isUsed(index)
      return { index, exchange, used, rank: index === firstUnused ? -1 : roughDistance(exchange.request, used) }
    })
    .filter(({ index }) => mayMatch(request, index))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, mostCompared)
  const scored = likely.flatMap(({ rank: _, ...candidate }) => {
    const comparison = matcher.bindings.tentatively(() => compareRequests(candidate.exchange.request, request, matcher))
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
function distanceOf({ mismatches, sharedMessages, otherMessages }: Comparison, used: boolean): number {
  if (mismatches.length === 0) return 0
  const sections = Map.groupBy(mismatches, ({ section }) => section)
  let distance = Math.max(0, otherMessages - 1) + (used ? 1.5 : 0) - sharedMessages / 1000
  for (const [section, [first]] of sections) {
    const weight = section === 'URL' ? 20 : section === 'messages' ? 1.5 : 1
    distance += weight * (1 - likeness(asText(first?.recorded), asText(first?.live)) / 2)
  }
  return distance
}

/** From 0 to 1: how much of the two sides is a common start and end. */
function likeness(a: string, b: string): number {
  const { head, tail } = sharedEnds(a, b)
  return (head + tail) / Math.max(a.length, b.length, 1)
}
