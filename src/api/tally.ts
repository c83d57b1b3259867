// How many calls a run replayed and sent, and what they come to.
import type { Exchange } from '../cassette/log.ts'
import { plural, shownPath } from '../core/text/printable.ts'
import type { Session } from '../engine/session.ts'
import { costsOf } from '../report/cost.ts'
import { formatDollars } from '../report/render/format.ts'
import { isModelCall } from '../wire/model-traffic.ts'
import { reportOfTraffic } from './cassette.ts'

const SOURCES = ['replayed', 'live'] as const
type Source = (typeof SOURCES)[number]

/** What one test did, over all its tries. It is JSON, so that it can leave a worker or a shard. */
export interface Tally extends Record<Source, number> {
  /** Only from a run that may go live, since a replay should not wait for the price list. */
  costs?: Record<Source, Cost>
  /** Whether it saved a recording, or a change to one. */
  recorded?: boolean
  updated?: boolean
  golden?: 'written' | 'updated'
}

/** List prices, for the model calls that were answered. */
interface Cost {
  usd: number
  priced: number
  /** The model, its price or the tokens are unknown. */
  unpriced: number
}

const NO_COST: Cost = { usd: 0, priced: 0, unpriced: 0 }

const plus = (a: Cost, b: Cost = NO_COST): Cost => ({
  usd: a.usd + b.usd,
  priced: a.priced + b.priced,
  unpriced: a.unpriced + b.unpriced,
})

/** Adds the calls of a session that has ended. */
export async function countCalls(tally: Tally, session: Session): Promise<void> {
  const live = new Set(session.liveExchanges)
  const calls = { live: [...live], replayed: session.exchanges.filter((exchange) => !live.has(exchange)) }
  for (const source of SOURCES) tally[source] += calls[source].length
  if (!session.goesLive) return
  tally.costs ??= { replayed: NO_COST, live: NO_COST }
  for (const source of SOURCES) tally.costs[source] = plus(tally.costs[source], await costOf(calls[source]))
}

async function costOf(exchanges: Exchange[]): Promise<Cost> {
  const answered = exchanges.filter(
    ({ request, response: { status } }) =>
      status >= 200 &&
      status < 300 &&
      isModelCall(new URL(request.url), { method: request.method, body: () => request }),
  )
  if (answered.length === 0) return NO_COST
  const costs = await costsOf([await reportOfTraffic({ entries: answered, variables: {} })])
  const known = costs.filter((usd) => usd !== null)
  const unpriced = Math.max(0, answered.length - known.length)
  return { usd: known.reduce((sum, usd) => sum + usd, 0), priced: known.length, unpriced }
}

/** Such as "7 calls replayed, 3 live". */
export function callsOf(tallies: Tally[]): string {
  const sum = (source: Source) => tallies.reduce((total, tally) => total + tally[source], 0)
  return `${plural(sum('replayed'), 'call')} replayed, ${sum('live')} live`
}

/** Such as "The live calls cost $0.04. The replayed ones would have cost $0.31." `undefined` for a plain replay. */
export function costsInWords(tallies: Tally[]): string | undefined {
  const [live, replayed] = (['live', 'replayed'] as const).map((source) => {
    const { usd, priced, unpriced } = tallies.reduce((total, { costs }) => plus(total, costs?.[source]), NO_COST)
    if (priced === 0) return unpriced === 0 ? undefined : 'an unknown amount'
    return formatDollars(usd) + (unpriced > 0 ? `, and an unknown amount for ${plural(unpriced, 'call')}` : '')
  })
  const sentences = [
    live && `The live calls cost ${live}.`,
    replayed && `The replayed ${live ? 'ones' : 'calls'} would have cost ${replayed}.`,
  ]
  return sentences.filter(Boolean).join(' ') || undefined
}

/** For one cassette that has gone live or been updated, and is closed: what became of it, and the costs. */
export async function outcomeInWords(session: Session): Promise<string> {
  const tally = { replayed: 0, live: 0 }
  await countCalls(tally, session)
  const file = shownPath(session.path)
  const outcome = session.replays
    ? `${session.keptFile ? `${file} is up to date` : `updated ${file}`}: ${callsOf([tally])}`
    : `recorded ${plural(tally.live, 'exchange')} in ${file}`
  return [`respool: ${outcome}`, costsInWords([tally]) ?? []].flat().join('\n')
}
