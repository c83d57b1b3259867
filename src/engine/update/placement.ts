// Puts the entries of an update in order. The run that made them was part replay and part live, so neither the old
// file's order nor this run's will do alone:
//
//   old file     A1 ├──┤     A2 ├─────┤            A2 is kept, and B1 is replaced
//                B1  ├────────────┤
//   this run     A1 ├┤ A2 ├───────────────┤        A2 was held until the new B1 had ended
//                B1 ├───────────────────┤
//
// Entries end in the order of this run, since that is what the app saw. A beginning stays where the old file has it,
// unless a replay would then wait for a call that cannot come yet. A run that kept to the old order thus leaves the
// times and waits of every kept entry as they were.
import { type Entry, isExchange, type Wait } from '../../cassette/log.ts'
import { durationOf, hasWaits, isEndedByApp, type Step, stepsOf } from '../order/steps.ts'
import type { SeenStep } from '../order/timeline.ts'

type Id = number
type Moment = Pick<SeenStep, 'id' | 'kind'> & { time?: number }

export interface Parts {
  old: readonly Entry[]
  /** Those of `old` that stay, asked for or not. */
  kept: readonly Entry[]
  live: readonly Entry[]
  /** What this run did. */
  seen: readonly SeenStep[]
  /** For a live entry, the old one that it replaces. */
  replaced: ReadonlyMap<Id, Id>
}

const idOf = ({ id }: Entry) => id as Id
const keyOf = (id: Id, kind: Step['kind']) => `${id} ${kind}`

/** The kept and the live entries in their new order, with their numbers, times and waits. */
export function placed(parts: Parts): Entry[] {
  const { old, kept, live, replaced } = parts
  const entries = new Map([...kept, ...live].map((entry) => [idOf(entry), { ...entry }]))
  const successors = new Map([...replaced].map(([id, oldId]) => [oldId, id]))
  const nowAt = (id: Id) => successors.get(id) ?? id
  const oldSteps = stepsOf(old).map(({ entry, kind }) => ({ id: nowAt(idOf(entry)), kind }))
  const isLive = new Set(live.map(idOf))

  const seen = parts.seen.filter(({ id }) => entries.has(id))
  const ofKept = oldSteps.filter(({ id }) => entries.has(id))
  const steps = withUnseen(inOldOrder(seen, oldSteps, isLive, hasWaits(old)), ofKept)
  for (const entry of entries.values()) {
    if (entry.waits && !isLive.has(idOf(entry)))
      entry.waits = entry.waits.map((it) => ({ ...it, entry: nowAt(it.entry) }))
  }
  setWaits(steps, entries)
  const ordered = steps.flatMap(({ id, kind }) => (kind === 'began' ? (entries.get(id) as Entry) : []))
  if (kept.length > 0) {
    setTimes(steps, entries, isLive)
    const oldNumbers = new Map(old.map(({ id, number }) => [id, number]))
    for (const [id, oldId] of replaced) (entries.get(id) as Entry).number = oldNumbers.get(oldId)
  }
  if (kept.some(({ number }) => number !== undefined)) {
    for (const ofOneKind of Map.groupBy(ordered, isExchange).values()) setNumbers(ofOneKind)
  }
  return ordered
}

/** The steps of this run, with each beginning put off to where the old order has it. */
function inOldOrder(seen: readonly Moment[], oldSteps: Moment[], isLive: Set<Id>, oldHolds: boolean): Moment[] {
  const ranks = new Map(oldSteps.map(({ id, kind }, rank) => [keyOf(id, kind), rank]))
  const rankOf = ({ id, kind }: Moment) => ranks.get(keyOf(id, kind))
  /** A file with no waits holds nothing back, so it could not repeat what a live entry overlapped with. */
  const comesLater = (begin: Moment, end: Moment) =>
    (oldHolds || !(isLive.has(begin.id) || isLive.has(end.id))) && (rankOf(begin) ?? -1) > (rankOf(end) ?? Infinity)

  const steps: Moment[] = []
  let waiting: { step: Moment; rank: number }[] = []
  let highest = -1
  const release = (isDue: (step: Moment) => boolean) => {
    // A new entry stays behind all that began before it. One of those may be an equal request, with another reply.
    const lastNew = waiting.findLastIndex(({ step }) => rankOf(step) === undefined)
    const { due = [], later = [] } = Object.groupBy(waiting, ({ step }, i) =>
      i <= lastNew || isDue(step) ? 'due' : 'later',
    )
    steps.push(...due.sort((a, b) => a.rank - b.rank).map(({ step }) => step))
    waiting = later
  }
  for (const step of seen) {
    if (step.kind === 'began') {
      highest = Math.max(highest, rankOf(step) ?? -1)
      waiting.push({ step, rank: rankOf(step) ?? highest })
    } else {
      release((begin) => !comesLater(begin, step))
      steps.push(step)
    }
  }
  release(() => true)
  return steps
}

/** Adds the steps that this run does not show, such as those of side traffic, each after the one that it followed. */
function withUnseen(seen: Moment[], oldSteps: Moment[]): Moment[] {
  const all = seen.map((step, place) => ({ step, place }))
  const places = new Map(seen.map(({ id, kind }, place) => [keyOf(id, kind), place]))
  let place = -1
  for (const step of oldSteps) {
    const known = places.get(keyOf(step.id, step.kind))
    place = known ?? Math.max(place, places.get(keyOf(step.id, 'began')) ?? -1)
    if (known !== undefined) continue
    places.set(keyOf(step.id, step.kind), place)
    all.push({ step, place })
  }
  return all.sort((a, b) => a.place - b.place).map(({ step }) => step)
}

/** An entry keeps the waits that still hold, and gets those that `Timeline` would have noted for these steps. */
function setWaits(steps: Moment[], entries: Map<Id, Entry>): void {
  const places = new Map(steps.map(({ id, kind }, place) => [keyOf(id, kind), place]))
  const latest: Partial<Record<Step['kind'], Id>> = {}
  for (const [end, { id, kind }] of steps.entries()) {
    if (kind === 'ended') {
      const entry = entries.get(id) as Entry
      const isMeanwhile = (other: Id, until: Step['kind']) => {
        const place = places.get(keyOf(other, until)) ?? -1
        return place > (places.get(keyOf(id, 'began')) as number) && place < end
      }
      const before = entry.waits ?? []
      // A client acts on a stream's last event, so holding only the end would hold nothing.
      const isHeldWhole =
        before.length === 0 && isExchange(entry) && !isEndedByApp(entry) && entry.response.frames.length > 0
      const frame = isHeldWhole ? 0 : before.at(-1)?.frame
      const waits = before.filter((wait) => isMeanwhile(wait.entry, wait.until))
      for (const until of ['began', 'ended'] as const) {
        const [other, last] = [latest[until], waits.findLast((wait) => wait.until === until)]
        if (other === undefined || other === last?.entry || !isMeanwhile(other, until)) continue
        const wait: Wait = { ...(frame !== undefined && { frame }), entry: other, until }
        if (last && last.frame === frame) waits[waits.indexOf(last)] = wait
        else waits.push(wait)
      }
      entry.waits = waits
    }
    latest[kind] = id
  }
}

/** A live entry's time counts from the last kept step before it, and lies between those of its neighbours. */
function setTimes(steps: Moment[], entries: Map<Id, Entry>, isLive: Set<Id>): void {
  let [offset, earliest] = [0, 0]
  let sinceKept: Entry[] = []
  for (const { id, kind, time } of steps) {
    const entry = entries.get(id) as Entry
    const { at } = entry
    if (at === undefined) continue
    if (!isLive.has(id)) {
      if (time !== undefined) offset = at + (kind === 'ended' ? durationOf(entry) : 0) - time
      if (kind === 'ended') continue
      for (const it of sinceKept) it.at = Math.min(it.at as number, at)
      ;[earliest, sinceKept] = [at, []]
    } else if (kind === 'began') {
      earliest = Math.max(earliest, at + offset)
      entry.at = earliest
      sinceKept.push(entry)
    }
  }
}

/**
 * A new entry follows on from the one before it. Where that number is taken, the entry after call 3 is call 301, and not
 * the next free one, which another branch may give to an entry of its own.
 */
function setNumbers(entries: Entry[]): void {
  const taken = new Set<number>()
  for (const entry of entries) {
    if (entry.number === undefined || taken.has(entry.number)) entry.number = undefined
    else taken.add(entry.number)
  }
  let last = 0
  for (const entry of entries) {
    if (entry.number === undefined) {
      entry.number = taken.has(last + 1) ? (last % 1e6) * 100 + (last === 0 ? 100 : 1) : last + 1
      while (taken.has(entry.number)) entry.number++
      taken.add(entry.number)
    }
    last = entry.number
  }
}
