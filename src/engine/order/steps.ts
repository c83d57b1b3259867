// A recording as one sequence of steps, each the beginning or the end of an entry. It is worked out from the waits:
//
//   call 1   end after call 3 began, and after call 3 ended
//   call 2   (none)                                            1 began, 2 began, 2 ended, 3 began, 3 ended, 1 ended
//   call 3   (none)
import { type Entry, isExchange, type Wait } from '../../cassette/log.ts'
import { wireOf } from '../../wire/registry.ts'

export interface Step {
  entry: Entry
  kind: Wait['until']
  /** Milliseconds from the start of the recorded run. */
  time: number
}

/** Whether any two entries were under way at once. */
export const hasWaits = (entries: readonly Entry[]): boolean => entries.some(({ waits }) => waits?.length)

export function stepsOf(entries: readonly Entry[]): Step[] {
  const places = new Map(entries.map(({ id }, place) => [id, place]))
  const awaited = (place: number, kind: Step['kind']) =>
    (entries[place]?.waits ?? []).flatMap(({ entry, until }) => (until === kind ? (places.get(entry) ?? []) : []))

  /** For each entry's end: the last entry to begin before it, and the length of the chain of ends that leads to it. */
  const ends = new Map<number, { after: number; depth: number }>()
  for (const first of entries.keys()) {
    // A set, since a file that was edited by hand may have ends that wait for each other.
    const chain = new Set<number>()
    let place: number | undefined = first
    for (; place !== undefined && !ends.has(place) && !chain.has(place); place = awaited(place, 'ended').at(-1)) {
      chain.add(place)
    }
    let end = ends.get(place ?? -1) ?? { after: 0, depth: 0 }
    for (const link of [...chain].reverse()) {
      end = { after: Math.max(link, end.after, awaited(link, 'began').at(-1) ?? 0), depth: end.depth + 1 }
      ends.set(link, end)
    }
  }

  const inOrder = [...ends].sort(([, a], [, b]) => a.depth - b.depth)
  const endsAfter = Map.groupBy(inOrder, ([, { after }]) => after)
  return entries.flatMap((entry, place): Step[] => [
    { entry, kind: 'began', time: entry.at ?? 0 },
    ...(endsAfter.get(place) ?? []).map(([ended]) => endOf(entries[ended] as Entry)),
  ])
}

/** Gives a test of whether `other` had begun by the time that `entry` ended. The steps are worked out when it is first used. */
export function begunByEndIn(entries: readonly Entry[]): (other: Entry, entry: Entry) => boolean {
  let places: Map<unknown, number> | undefined
  const key = (entry: Entry, kind: Step['kind']) => `${entry.id} ${kind}`
  return (other, entry) => {
    places ??= new Map(stepsOf(entries).map((step, place) => [key(step.entry, step.kind), place]))
    return (places.get(key(other, 'began')) as number) < (places.get(key(entry, 'ended')) as number)
  }
}

const endOf = (entry: Entry): Step => ({ entry, kind: 'ended', time: (entry.at ?? 0) + durationOf(entry) })

/** In whole milliseconds. */
export function durationOf(entry: Entry): number {
  return isExchange(entry) ? (entry.response.delays ?? []).reduce((sum, delay) => sum + delay, 0) : (entry.took ?? 0)
}

/** Whether the app left the entry, so that it has no end of its own. */
export const isEndedByApp = (entry: Entry): boolean =>
  isExchange(entry) ? entry.response.end === 'aborted' || entry.response.end === 'open' : entry.unfinished === true

/** Steps that are closer than this may swap places by chance. */
const RACE_MS = 20

/**
 * Whether a replay of `old` has the order of `fresh`, near enough that the old file can stay.
 * `pairs` gives the old entry for each fresh one that counts.
 */
export function isSameOrder(old: readonly Entry[], fresh: readonly Entry[], pairs: Map<Entry, Entry>): boolean {
  const steps = stepsOf(fresh).filter(({ entry }) => pairs.has(entry))
  // Such a recording holds nothing back, which suits any run whose calls do not overlap.
  if (!hasWaits(old)) return !hasOverlap(steps)

  const endTimes = new Map(
    steps.flatMap(({ entry, kind, time }) => (kind === 'ended' ? [[pairs.get(entry), time]] : [])),
  )
  let latest = 0
  for (const { entry, kind } of stepsOf(old)) {
    const time = kind === 'ended' ? endTimes.get(entry) : undefined
    if (time !== undefined && latest - time >= RACE_MS) return false
    latest = Math.max(latest, time ?? 0)
  }
  const [before, after] = [old, fresh].map(causesOfEvents) as [Causes, Causes]
  return [...pairs].every(([entry, oldEntry]) => before(oldEntry) === after(entry))
}

function hasOverlap(steps: Step[]): boolean {
  const begins = steps.filter(({ kind }) => kind === 'began')
  const nextBegin = new Map(begins.map(({ entry }, i) => [entry, begins[i + 1]?.time ?? Infinity]))
  return steps.some(({ entry, kind, time }) => kind === 'ended' && time - (nextBegin.get(entry) as number) >= RACE_MS)
}

type Causes = (entry: Entry) => string

/** For a stream that the app listens to, how many entries had begun before each event, as text to compare. */
function causesOfEvents(entries: readonly Entry[]): Causes {
  const places = new Map(entries.map(({ id }, place) => [id, place]))
  return (entry) => {
    const waits = (entry.waits ?? []).filter(({ frame = 0, until }) => frame > 0 && until === 'began')
    const isListenedTo = isExchange(entry) && !wireOf(entry.request)
    return isListenedTo ? waits.map(({ frame, entry: id }) => `${frame}:${places.get(id)}`).join() : ''
  }
}
