import { diffArrays } from 'diff'

/** An item on both sides, or on one only. */
export type Pair<T> = [T, T] | [T, undefined] | [undefined, T]

/** Past this many edits two lists are unrelated, and the search, which is quadratic in edits, is not worth finishing. */
const MAX_EDITS = 1000

/**
 * Lines up two lists, keeping the order of both. Items pair up by the first key. What is left between two such pairs
 * is paired by the next key, and so on, so keys go from strict to loose.
 */
export function align<T>(before: T[], after: T[], [key, ...looser]: ((item: T) => string)[]): Pair<T>[] {
  if (!key || before.length === 0 || after.length === 0) {
    return [...before.map((item): Pair<T> => [item, undefined]), ...after.map((item): Pair<T> => [undefined, item])]
  }
  const parts = diffArrays(before.map(key), after.map(key), { maxEditLength: MAX_EDITS }) ?? []
  const runs: Pair<T>[][] = []
  let [i, j, gapI, gapJ] = [0, 0, 0, 0]
  for (const { added, removed, count } of parts) {
    if (!added && !removed) {
      runs.push(align(before.slice(gapI, i), after.slice(gapJ, j), looser))
      runs.push(before.slice(i, i + count).map((item, n) => [item, after[j + n] as T]))
      gapI = i + count
      gapJ = j + count
    }
    if (!added) i += count
    if (!removed) j += count
  }
  return [...runs, align(before.slice(gapI), after.slice(gapJ), looser)].flat()
}
