// Where faults are aimed: each kind of fault, at each kind of place that the recording has.
import type { Random } from 'fast-check'
import { finerReply, finishOf, type Place, placesIn } from '../mutate/fault.ts'
import type { ParsedReply } from '../mutate/recorded-reply.ts'
import { BREAKS, type Fault, type Plan } from './variation.ts'

/** A plan that is settled except for what the seed picks. */
export type AimedPlan = (random: Random) => Plan

export const pick = <T>(random: Random, items: readonly T[]) => items[random.nextInt(0, items.length - 1)] as T

/** Where a break finds the most bugs comes first. */
const PLACES: Place[] = ['arguments', 'text', 'name', 'between', 'end', 'early', 'start']
/** How many tool calls a reply needs to have such a place. */
const CALLS_NEEDED: Partial<Record<Place, number>> = { name: 1, arguments: 1, between: 2 }
const STATUSES = [429, 500, 502, 503, 504, 529]

/** Faults that come before the first event. */
const PLACELESS: Fault[] = [
  { kind: 'status', status: 429 },
  { kind: 'status', status: 500 },
  { kind: 'refused' },
  { kind: 'cut', after: 0, partway: true },
  { kind: 'status', status: 503 },
]

interface BreakPoints {
  /** After each of these many events, the reply is at the place. */
  eventCounts: number[]
  /** The events are counted with their deltas split. */
  finer: boolean
}

/** Where to break a reply so that it stops at this kind of place: as it was recorded, or else with finer deltas. */
export function breakPointsAt(reply: ParsedReply, place: Place): BreakPoints | undefined {
  const recorded = placesIn(reply).get(place)
  if (recorded) return { eventCounts: recorded, finer: false }
  // Splitting a long reply is slow, so it is tried only where it could help.
  const { text, tool_calls } = reply.completion
  const mayOpen = place === 'text' ? text !== null : tool_calls.length >= (CALLS_NEEDED[place] ?? Infinity)
  const split = mayOpen ? finerReply(reply) : undefined
  const eventCounts = split && placesIn(split).get(place)
  return eventCounts && { eventCounts, finer: true }
}

/** `calls` are the indexes of the successful model calls. */
export function faultTargets(replies: (ParsedReply | undefined)[], calls: number[]): AimedPlan[] {
  const breaks = PLACES.flatMap((place) => {
    const pointsIn = (index: number) => breakPointsAt(replies[index] as ParsedReply, place)
    // The last call and the first: a harness handles an answer and a tool call by different code.
    const indexes = [...new Set([calls.findLast(pointsIn), calls.find(pointsIn)])].filter((it) => it !== undefined)
    return indexes.flatMap((index) => breaksAmong(index, pointsIn(index) as BreakPoints))
  })
  const others = PLACELESS.map(
    (fault): AimedPlan =>
      (random) => [{ kind: 'fault', fault, index: pick(random, calls) }],
  )
  return [...breaks.slice(0, BREAKS.length), ...others, ...breaks.slice(BREAKS.length)]
}

function breaksAmong(index: number, { eventCounts, finer }: BreakPoints): AimedPlan[] {
  // Near the end, too little may be missing to show: a closing brace, or white space that the harness trims.
  const early = eventCounts.slice(0, Math.ceil(eventCounts.length / 2))
  return BREAKS.map((kind) => (random) => [
    { kind: 'fault', index, fault: { kind, after: pick(random, early), finer } },
  ])
}

/** Any fault, at any event before the finish reason. */
export function anyFault(random: Random, reply: ParsedReply): Fault {
  const roll = random.nextInt(0, 11)
  if (roll === 0) return { kind: 'refused' }
  if (roll < 3) return { kind: 'status', status: pick(random, STATUSES) }
  return { kind: pick(random, BREAKS), after: random.nextInt(0, finishOf(reply)), partway: random.nextInt(0, 3) === 0 }
}
