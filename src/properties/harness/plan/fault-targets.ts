// Where faults are aimed: each kind of fault, at each kind of place that the recording has.
import type { Random } from 'fast-check'
import { finerReply, finishOf, type Place, placesIn } from '../mutate/fault.ts'
import type { Reply } from '../mutate/recorded-reply.ts'
import type { Plan } from './variation.ts'
import { BREAKS, type Fault } from './variation.ts'

/** A plan that is settled except for what the seed picks. */
export type Target = (random: Random) => Plan

export const pick = <T>(random: Random, items: readonly T[]) => items[random.nextInt(0, items.length - 1)] as T

/** The most telling first. */
const PLACES: Place[] = ['arguments', 'text', 'name', 'between', 'end', 'early', 'start']
const CALLS_NEEDED: Partial<Record<Place, number>> = { name: 1, arguments: 1, between: 2 }
const STATUSES = [429, 500, 502, 503, 504, 529]

const PLACELESS: Fault[] = [
  { kind: 'status', status: 429 },
  { kind: 'status', status: 500 },
  { kind: 'refused' },
  { kind: 'cut', after: 0, partway: true },
  { kind: 'status', status: 503 },
]

const known = {
  recorded: new WeakMap<Reply, Map<Place, number[]>>(),
  finer: new WeakMap<Reply, Map<Place, number[]>>(),
}

function placesOf(reply: Reply, finer: boolean): Map<Place, number[]> {
  const cache = finer ? known.finer : known.recorded
  if (!cache.has(reply)) {
    const source = finer ? finerReply(reply) : reply
    cache.set(reply, source ? placesIn(source) : new Map())
  }
  return cache.get(reply) as Map<Place, number[]>
}

/** The counts of events that leave a reply at this kind of place: as it was recorded, or else with finer deltas. */
export function spotsAt(reply: Reply, place: Place): { afters: number[]; finer: boolean } | undefined {
  const recorded = placesOf(reply, false).get(place)
  if (recorded) return { afters: recorded, finer: false }
  // Splitting a long reply is slow, so it is tried only where it could help.
  const { text, tool_calls } = reply.completion
  const mayOpen = place === 'text' ? text !== null : tool_calls.length >= (CALLS_NEEDED[place] ?? Infinity)
  const afters = mayOpen ? placesOf(reply, true).get(place) : undefined
  return afters && { afters, finer: true }
}

/** `calls` are the indexes of the replies that there are. */
export function faultTargets(replies: (Reply | undefined)[], calls: number[]): Target[] {
  const breaks = PLACES.flatMap((place) => {
    const spotsIn = (index: number) => spotsAt(replies[index] as Reply, place)
    // The last call and the first: an answer is taken in another way than a tool call is.
    const indexes = [...new Set([calls.findLast(spotsIn), calls.find(spotsIn)])].filter((it) => it !== undefined)
    return indexes.flatMap((index) => breaksAmong(index, spotsIn(index) as Spots))
  })
  const others = PLACELESS.map(
    (fault): Target =>
      (random) => [{ kind: 'fault', fault, index: pick(random, calls) }],
  )
  return [...breaks.slice(0, BREAKS.length), ...others, ...breaks.slice(BREAKS.length)]
}

type Spots = NonNullable<ReturnType<typeof spotsAt>>

function breaksAmong(index: number, { afters, finer }: Spots): Target[] {
  // Near the end, too little may be missing to show: a closing brace, or white space that the harness trims.
  const early = afters.slice(0, Math.ceil(afters.length / 2))
  return BREAKS.map((kind) => (random) => [
    { kind: 'fault', index, fault: { kind, after: pick(random, early), finer } },
  ])
}

/** Any fault, at any event before the finish reason. */
export function anyFault(random: Random, reply: Reply): Fault {
  const roll = random.nextInt(0, 11)
  if (roll === 0) return { kind: 'refused' }
  if (roll < 3) return { kind: 'status', status: pick(random, STATUSES) }
  return { kind: pick(random, BREAKS), after: random.nextInt(0, finishOf(reply)), partway: random.nextInt(0, 3) === 0 }
}
