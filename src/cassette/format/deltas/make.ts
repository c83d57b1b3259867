// Writes a request body as the difference from an earlier one. An agent sends its whole history with every call, so
// whole bodies would make a cassette quadratic in size. This knows JSON, and nothing of messages or vendors.
//
//   call 1   { "model": "a", "messages": [m1] }
//   call 2   { "model": "b", "messages": [m1, m2, m3] }
//
//   call 2 is stored as   continues: 1
//                         changes: [{ set: /model, to: b }]
//                         append: { messages: [m2, m3] }
//
// apply.ts is the inverse.
import { diffArrays } from 'diff/lib/diff/array.js'
import { isIdentical, isObject, type Json, type JsonObject, jsonEqual, own } from '../../../core/json/values.ts'
import { sharedEnds } from '../../../core/text/shared-ends.ts'
import type { RecordedRequest } from '../../log.ts'

export interface Continuation extends Delta {
  /** The index of the earlier request. */
  base: number
}

const MOST_CANDIDATES = 4
/** What the keys of a delta cost, so that a tiny body is written whole. */
const DELTA_OVERHEAD = 24

/** How much longer a delta may be for staying with its base. */
const SLACK = { factor: 1.5, bytes: 100 }

/**
 * For each request, the shortest delta from an earlier one, if that is shorter than the body. Conversations may interleave.
 * A request stays with the base in `oldBases` if it can, so that its lines do not change with the entries around it.
 */
export function continuations(
  requests: RecordedRequest[],
  oldBases: (number | undefined)[] = [],
): (Continuation | undefined)[] {
  const texts = new Map<Json, string>()
  const textOf = (part: Json) => texts.get(part) ?? (texts.set(part, JSON.stringify(part)).get(part) as string)
  const lastSentIn = new Map<string, number>()

  return requests.map(({ json }, index) => {
    if (!isObject(json)) return undefined
    // A part is a member of the body, or an item of one of its lists: a message, a tool.
    const parts = Object.values(json)
      .flatMap((member = null) => member)
      .map((part) => textOf(part as Json))
    // The likeliest bases are the requests that last sent the most bytes of these parts.
    const sharedBytes = new Map<number, number>(index > 0 ? [[index - 1, 0]] : [])
    let size = 0
    for (const part of parts) {
      const last = lastSentIn.get(part)
      if (last !== undefined && last !== index) sharedBytes.set(last, (sharedBytes.get(last) ?? 0) + part.length)
      lastSentIn.set(part, index)
      size += part.length
    }
    let best: Continuation | undefined
    let bestSize = size + 16 * Object.keys(json).length
    const from = (base: number): Continuation | undefined => {
      const earlier = requests[base]?.json
      const delta = isObject(earlier) ? deltaBetween(earlier, json) : undefined
      return delta && { base, ...delta }
    }
    for (const [base] of [...sharedBytes].sort((a, b) => b[1] - a[1]).slice(0, MOST_CANDIDATES)) {
      const delta = from(base)
      const deltaSize = sizeOf(delta)
      if (!delta || deltaSize >= bestSize) continue
      best = delta
      bestSize = deltaSize
      if (delta.changes.length === 0) break
    }
    const oldBase = oldBases[index] ?? index
    const old = oldBase < index && oldBase !== best?.base ? from(oldBase) : undefined
    return sizeOf(old) <= bestSize * SLACK.factor + SLACK.bytes ? old : best
  })
}

const sizeOf = (delta: Delta | undefined) =>
  delta ? JSON.stringify([delta.append, delta.changes]).length + DELTA_OVERHEAD : Infinity

/** One item of a delta's `changes`. Its first member is a JSON Pointer into the body. */
type DeltaStep =
  | { set: string; to: Json }
  | { remove: string }
  | { splice: string; at: number; drop: number; insert: Json[] }
  | TextStep

export interface Delta {
  /** New items at the end of the body's own lists. Applied after `changes`. */
  append: Record<string, Json[]>
  changes: DeltaStep[]
}

const pointer = (parent: string, key: string | number) =>
  `${parent}/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`

/** `undefined` when the members of `next` are in an order that no delta gives. */
function deltaBetween(base: JsonObject, next: JsonObject): Delta | undefined {
  if (!keepsOrder(base, next)) return undefined
  const changes: DeltaStep[] = []
  const append: [string, Json[]][] = []
  compareObjects(base, next, '', changes, (key, items) => append.push([key, items]))
  return { append: Object.fromEntries(append), changes }
}

/** Whether the shared keys come first and in the same order. A replay can then compare text, and skip parsing. */
function keepsOrder(base: JsonObject, next: JsonObject): boolean {
  const keys = Object.keys(next)
  return Object.keys(base)
    .filter((key) => Object.hasOwn(next, key))
    .every((key, i) => key === keys[i])
}

type OnAppend = (key: string, items: Json[]) => void

function compareObjects(
  base: JsonObject,
  next: JsonObject,
  at: string,
  changes: DeltaStep[],
  onAppend?: OnAppend,
): void {
  for (const key of Object.keys(base)) if (!Object.hasOwn(next, key)) changes.push({ remove: pointer(at, key) })
  for (const [key, value = null] of Object.entries(next)) {
    compare(own(base, key), value, pointer(at, key), changes, onAppend && ((items) => onAppend(key, items)))
  }
}

function compare(
  base: Json | undefined,
  next: Json,
  at: string,
  changes: DeltaStep[],
  onAppend?: (items: Json[]) => void,
): void {
  if (base === next) return
  if (Array.isArray(base) && Array.isArray(next)) compareLists(base, next, at, changes, onAppend)
  else if (isObject(base) && isObject(next) && keepsOrder(base, next)) compareObjects(base, next, at, changes)
  else if (typeof base === 'string' && typeof next === 'string') changes.push(...textSteps(base, next, at))
  else if (isObject(next) || !jsonEqual(base, next)) changes.push({ set: at, to: next })
}

/** Past this many insertions and deletions, aligning two lists costs more than storing the new one. */
const MOST_LIST_EDITS = 200

function compareLists(
  base: Json[],
  next: Json[],
  path: string,
  changes: DeltaStep[],
  onAppend?: (items: Json[]) => void,
): void {
  let at = 0
  while (at < base.length && at < next.length && isIdentical(base[at], next[at])) at++
  const [old, fresh] = [base.slice(at), next.slice(at)]
  const aligned = old.length > 0 && diffArrays(old, fresh, { comparator: isIdentical, maxEditLength: MOST_LIST_EDITS })
  const runs = aligned || [
    { value: old, removed: true, added: false },
    { value: fresh, removed: false, added: true },
  ]
  let removed: Json[] = []
  let added: Json[] = []
  const flush = () => {
    // An item that took another's place is most often that item, edited.
    const edited = Math.min(removed.length, added.length)
    for (let i = 0; i < edited; i++) compareItem(removed[i] as Json, added[i] as Json, pointer(path, at++), changes)
    const [drop, insert] = [removed.length - edited, added.slice(edited)]
    if (onAppend && insert.length > 0 && at + insert.length === next.length) onAppend(insert)
    else if (drop > 0 || insert.length > 0) changes.push({ splice: path, at, drop, insert })
    at += insert.length
    removed = []
    added = []
  }
  for (const run of runs) {
    if (run.removed) removed = run.value
    else if (run.added) added = run.value
    else {
      flush()
      at += run.value.length
    }
  }
  flush()
}

/** A list item is edited only where that is shorter than writing it again, which also reads better. */
function compareItem(base: Json, next: Json, at: string, changes: DeltaStep[]): void {
  const edits: DeltaStep[] = []
  compare(base, next, at, edits)
  if (JSON.stringify(edits).length < JSON.stringify(next).length) changes.push(...edits)
  else changes.push({ set: at, to: next })
}

/** `set` and `replace` hold the text's JSON Pointer. */
type TextStep = { set: string; to: string } | { replace: string; old: string; new: string }

const SHORTEST_EDITED_TEXT = 512
const CONTEXT = 24

const MOST_SPLITS = 4

/**
 * The steps from one text to another. Edits that lie far apart, such as a counter at the top and a new line at the end,
 * get a step each: the changed range is cut at its middle, and each half is tried alone.
 */
function textSteps(base: string, next: string, at: string, splits = MOST_SPLITS): TextStep[] {
  const whole = [textStep(base, next, at)]
  const { head, tail } = sharedEnds(base, next)
  const changed = base.length - head - tail
  if (splits === 0 || changed < SHORTEST_EDITED_TEXT) return whole
  const middle = head + (changed >> 1)
  const middleInNext = next.indexOf(landmarkAt(base, middle), head)
  if (middleInNext < 0) return whole
  const halfway = next.slice(0, middleInNext) + base.slice(middle)
  const steps = [
    [base, halfway],
    [halfway, next],
  ] as const
  const parts = steps.flatMap(([from, to]) => (from === to ? [] : textSteps(from, to, at, splits - 1)))
  return JSON.stringify(parts).length < JSON.stringify(whole).length ? parts : whole
}

/** The text from `at`, long enough that it does not also occur earlier. */
function landmarkAt(text: string, at: number): string {
  for (let length = CONTEXT; ; length *= 4) {
    const landmark = text.slice(at, at + length)
    if (text.indexOf(landmark) === at || at + length >= text.length) return landmark
  }
}

/** A long text is edited by quoting the part that changes, which stays right if the text is edited elsewhere by hand. */
function textStep(base: string, next: string, at: string): TextStep {
  if (Math.min(base.length, next.length) < SHORTEST_EDITED_TEXT) return { set: at, to: next }
  const { head, tail } = sharedEnds(base, next)
  for (let context = CONTEXT; ; context *= 4) {
    const [from, left] = [Math.max(0, head - context), Math.max(0, tail - context)]
    const [old, fresh] = [base.slice(from, base.length - left), next.slice(from, next.length - left)]
    if (old.length + fresh.length > next.length) return { set: at, to: next }
    if (base.indexOf(old) === from && !base.includes(old, from + 1)) return { replace: at, old, new: fresh }
  }
}
