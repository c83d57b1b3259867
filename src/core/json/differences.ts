// Finds where two JSON values differ. Lists are compared by index and objects by key, so the order of keys is free:
//
//   differences({ a: [1, 2], b: true }, { b: true, a: [1, 3] })
//   // [{ path: ['a', 1], before: 2, after: 3 }]
//
// Request matching runs this on every replayed body, so it allocates nothing until it finds a difference.
import { isObject, type Json, type JsonObject, type JsonPath, jsonEqual, own } from './values.ts'

/** `undefined` is a member that one side lacks. */
type Value = Json | undefined

export interface Difference {
  path: JsonPath
  before: Value
  after: Value
}

export interface Comparison {
  /** Compares whatever is not two lists or two objects, in document order. Default: `jsonEqual`. */
  sameLeaf?(before: Value, after: Value): boolean
  /** Gives `before` with its keys renamed to their partners in `after`. Default: a key pairs with itself. */
  pairKeys?(before: JsonObject, after: JsonObject): JsonObject
  /** Whether two lists or objects with `count` differences inside are reported as one difference. Default: never. */
  reportWhole?(before: Value, after: Value, count: number): boolean
}

/** Every place where two values differ, in document order, up to `limit`. */
export function differences(before: Value, after: Value, comparison: Comparison = {}, limit = Infinity): Difference[] {
  const { sameLeaf = jsonEqual, pairKeys, reportWhole } = comparison
  const found: Difference[] = []

  function walk(a: Value, b: Value): void {
    const start = found.length
    if (Array.isArray(a) && Array.isArray(b)) {
      for (let i = 0; i < a.length || i < b.length; i++) walkMember(i, a[i], b[i])
    } else if (isObject(a) && isObject(b)) {
      const paired = pairKeys ? pairKeys(a, b) : a
      for (const key in paired) walkMember(key, own(paired, key), own(b, key))
      for (const key in b) if (!Object.hasOwn(paired, key)) walkMember(key, undefined, own(b, key))
    } else {
      if (!sameLeaf(a, b)) found.push({ path: [], before: a, after: b })
      return
    }
    if (found.length > start && reportWhole?.(a, b, found.length - start)) {
      found.splice(start, Infinity, { path: [], before: a, after: b })
    }
  }

  // Paths are built on the way back up, so equal members cost nothing.
  function walkMember(step: string | number, a: Value, b: Value): void {
    const start = found.length
    if (start >= limit) return
    walk(a, b)
    for (let i = start; i < found.length; i++) found[i]?.path.unshift(step)
  }

  walk(before, after)
  return found
}

/** The first place where two values differ. Nothing after it is compared. */
export function firstDifference(before: Value, after: Value, comparison?: Comparison): Difference | undefined {
  return differences(before, after, comparison, 1)[0]
}
