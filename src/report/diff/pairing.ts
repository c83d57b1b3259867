// Pairs the items of two lists whose order does not count, such as the sub-agents of two runs.
import { align, type Pair } from '../../core/align.ts'

/** Pairs by the first key, what is left by the next, and so on. What no key pairs comes last, each item alone. */
export function pairByKeys<T>(before: T[], after: T[], [key, ...looser]: ((item: T) => string)[]): Pair<T>[] {
  if (!key) return align(before, after, [])
  const free = Map.groupBy(before, key)
  const pairs: Pair<T>[] = []
  const unpaired = after.filter((b) => {
    const a = free.get(key(b))?.shift()
    if (a) pairs.push([a, b])
    return !a
  })
  return [...pairs, ...pairByKeys([...free.values()].flat(), unpaired, looser)]
}

/** How to tell which items are alike. */
export interface Likeness<T> {
  /** Equal for items that need no weighing. */
  keyOf(item: T): string
  /** Items of one group are paired with each other before any is paired outside it. */
  groupOf?(item: T): string | undefined
  /** Words and the like. Items that share a rare one are likely to be partners. */
  featuresOf(item: T): Set<string>
  score(a: T, b: T): number
  /** Two items that score less are unrelated. */
  least: number
}

/** For each item of `after` that has one, its partner in `before`: the equal ones, and then from the most alike down. */
export function pairByLikeness<T>(before: T[], after: T[], likeness: Likeness<T>): Map<T, T> {
  const partners = new Map<T, T>()
  const [free, waiting] = [new Set<T>(), new Set<T>()]
  for (const [a, b] of pairByKeys(before, after, [likeness.keyOf])) {
    if (a && b) partners.set(b, a)
    else if (a) free.add(a)
    else waiting.add(b as T)
  }

  function pairAmong(some: T[], others: T[]): void {
    for (let paired = -1; paired < partners.size; ) {
      paired = partners.size
      const [left, right] = [some.filter((a) => free.has(a)), others.filter((b) => waiting.has(b))]
      const scored = likelyPairs(left, right, likeness).map(([a, b]) => ({ a, b, score: likeness.score(a, b) }))
      for (const { a, b, score } of scored.sort((x, y) => y.score - x.score)) {
        if (score < likeness.least || !waiting.has(b) || !free.delete(a)) continue
        waiting.delete(b)
        partners.set(b, a)
      }
    }
  }

  if (likeness.groupOf) {
    const groups = Map.groupBy(free, likeness.groupOf)
    for (const [name, others] of Map.groupBy(waiting, likeness.groupOf)) pairAmong(groups.get(name) ?? [], others)
  }
  pairAmong([...free], [...waiting])
  return partners
}

/** How many possible partners of an item are weighed at a time. Weighing all would take quadratic time. */
const SHORTLIST = 16

/** Each item of `after`, with the few items of `before` that share its rarest features. */
function likelyPairs<T>(before: T[], after: T[], { featuresOf }: Likeness<T>): [T, T][] {
  if (before.length <= SHORTLIST || after.length === 0) return after.flatMap((b) => before.map((a): [T, T] => [a, b]))
  const holders = new Map<string, T[]>()
  for (const a of before) {
    for (const feature of featuresOf(a)) {
      const known = holders.get(feature)
      if (known) known.push(a)
      else holders.set(feature, [a])
    }
  }
  return after.flatMap((b, place) => {
    const groups = Array.from(featuresOf(b), (feature) => holders.get(feature) ?? [])
    const telling = groups.filter(({ length }) => length > 0 && length < before.length)
    const shortlist = new Set<T>()
    for (const group of [...telling.sort((x, y) => x.length - y.length), before]) {
      // Each item starts at its own place in a large group, so that they do not all want the same few partners.
      const start = Math.floor((place / after.length) * group.length)
      for (let i = 0; i < group.length && shortlist.size < SHORTLIST; i++) {
        shortlist.add(group[(start + i) % group.length] as T)
      }
    }
    return Array.from(shortlist, (a): [T, T] => [a, b])
  })
}

export const wordsOf = (text: string | null | undefined): Set<string> => new Set(text?.match(/\S+/g))

/** The share of all their members that two sets both have, from 0 to 1. */
export function overlap(a: Set<string>, b: Set<string>): number {
  let shared = 0
  for (const item of a) if (b.has(item)) shared++
  return shared && shared / (a.size + b.size - shared)
}
