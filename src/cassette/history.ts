import { isObject, type Json } from '../core/json.ts'
import { type Delta, deltaBetween } from './delta.ts'
import type { RecordedRequest } from './exchange.ts'

export interface Continuation extends Delta {
  /** The index of the earlier request. */
  base: number
}

const MOST_CANDIDATES = 4
/** What the keys of a delta cost, so that a tiny body is written whole. */
const DELTA_OVERHEAD = 24

/** For each request, the earlier one that it is shortest to write it from, if any. Conversations may interleave. */
export function continuations(requests: RecordedRequest[]): (Continuation | undefined)[] {
  const texts = new Map<Json, string>()
  const textOf = (part: Json) => texts.get(part) ?? (texts.set(part, JSON.stringify(part)).get(part) as string)
  const lastSentIn = new Map<string, number>()

  return requests.map(({ json }, index) => {
    if (!isObject(json)) return undefined
    const parts = Object.values(json)
      .flatMap((member = null) => member)
      .map((part) => textOf(part as Json))
    // Each part votes, with its size, for the last request that had it.
    const votes = new Map<number, number>(index > 0 ? [[index - 1, 0]] : [])
    let size = 0
    for (const part of parts) {
      const last = lastSentIn.get(part)
      if (last !== undefined && last !== index) votes.set(last, (votes.get(last) ?? 0) + part.length)
      lastSentIn.set(part, index)
      size += part.length
    }
    let best: Continuation | undefined
    let bestSize = size + 16 * Object.keys(json).length
    for (const [base] of [...votes].sort((a, b) => b[1] - a[1]).slice(0, MOST_CANDIDATES)) {
      const earlier = requests[base]?.json
      const delta = isObject(earlier) ? deltaBetween(earlier, json) : undefined
      const deltaSize = delta && JSON.stringify([delta.append, delta.changes]).length + DELTA_OVERHEAD
      if (!delta || !deltaSize || deltaSize >= bestSize) continue
      best = { base, ...delta }
      bestSize = deltaSize
      if (delta.changes.length === 0) break
    }
    return best
  })
}
