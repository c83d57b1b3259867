import { diffArrays } from 'diff/lib/diff/array.js'

/** An item on both sides, or on one only. */
export type Pair<T> = [T, T] | [T, undefined] | [undefined, T]

/** Past this many edits two lists are unrelated, and the search, which is quadratic in edits, is not worth finishing. */
const MAX_EDITS = 1000

/**
 * Lines up two lists, keeping the order of both. Items pair up by the first key. What is left between two such pairs
 * is paired by the next key, and so on, so keys go from strict to loose.
 *
 * @example
 * align(['a1', 'b1'], ['a1', 'c1', 'b2'], [(item) => item, (item) => item[0]])
 * // [['a1', 'a1'], [undefined, 'c1'], ['b1', 'b2']]
 */
export function align<T>(before: T[], after: T[], [key, ...looser]: ((item: T) => string)[]): Pair<T>[] {
  if (!key || before.length === 0 || after.length === 0) {
    return [...before.map((item): Pair<T> => [item, undefined]), ...after.map((item): Pair<T> => [undefined, item])]
  }
  const parts = editsBetween(before.map(key), after.map(key))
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

/** Neighbouring items that are all unchanged, or all changed. */
export interface Block {
  same: boolean
  /** How many items of the list before precede it. */
  offset: number
  before: string[]
  after: string[]
}

/** Cuts two lists of texts into the stretches that they share, by `key`, and those between. */
export function alignedBlocks(before: string[], after: string[], key = (item: string) => item): Block[] {
  const blocks: Block[] = []
  let offset = 0
  for (const [a, b] of align(before, after, [key])) {
    const same = a !== undefined && b !== undefined
    if (blocks.at(-1)?.same !== same) blocks.push({ same, offset, before: [], after: [] })
    const block = blocks.at(-1) as Block
    if (a !== undefined) block.before.push(a)
    if (b !== undefined) block.after.push(b)
    if (a !== undefined) offset++
  }
  return blocks
}

function editsBetween(before: string[], after: string[]): { added: boolean; removed: boolean; count: number }[] {
  const edits = diffArrays(before, after, { maxEditLength: MAX_EDITS }) ?? []
  const kept = edits.reduce((sum, { added, removed, count }) => (added || removed ? sum : sum + count), 0)
  const inPlace = before.map((item, i) => item === after[i])
  if (before.length !== after.length || inPlace.filter(Boolean).length < kept) return edits
  // Where items repeat, the search may slide a match along, and so turn one edited item into a removal and an addition.
  const edit = (added: boolean, removed: boolean) => ({ added, removed, count: 1 })
  return inPlace.flatMap((same) => (same ? edit(false, false) : [edit(false, true), edit(true, false)]))
}
