// A request body as the changes to an earlier one. This knows JSON, and nothing of messages or vendors.
import { diffArrays } from 'diff/lib/diff/array.js'
import { isObject, type Json, type JsonObject, jsonEqual, own } from '../core/json.ts'
import { type TextChange, textChanges } from './text-delta.ts'

export type Change =
  | { set: string; to: Json }
  | { remove: string }
  | { splice: string; at: number; drop: number; insert: Json[] }
  | TextChange

export interface Delta {
  /** New items at the end of the body's own lists. Applied after `changes`. */
  append: Record<string, Json[]>
  changes: Change[]
}

const pointer = (parent: string, key: string | number) =>
  `${parent}/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`

/** `undefined` when the members of `next` are in an order that no delta gives. */
export function deltaBetween(base: JsonObject, next: JsonObject): Delta | undefined {
  if (!keepsOrder(base, next)) return undefined
  const changes: Change[] = []
  const append: [string, Json[]][] = []
  compareObjects(base, next, '', changes, (key, items) => append.push([key, items]))
  return { append: Object.fromEntries(append), changes }
}

/** Order is no part of a JSON value, but keeping it lets a replay compare text and skip parsing. */
function keepsOrder(base: JsonObject, next: JsonObject): boolean {
  const keys = Object.keys(next)
  return Object.keys(base)
    .filter((key) => Object.hasOwn(next, key))
    .every((key, i) => key === keys[i])
}

type OnAppend = (key: string, items: Json[]) => void

function compareObjects(base: JsonObject, next: JsonObject, at: string, changes: Change[], onAppend?: OnAppend): void {
  for (const key of Object.keys(base)) if (!Object.hasOwn(next, key)) changes.push({ remove: pointer(at, key) })
  for (const [key, value = null] of Object.entries(next)) {
    compare(own(base, key), value, pointer(at, key), changes, onAppend && ((items) => onAppend(key, items)))
  }
}

function compare(
  base: Json | undefined,
  next: Json,
  at: string,
  changes: Change[],
  onAppend?: (items: Json[]) => void,
): void {
  if (base === next) return
  if (Array.isArray(base) && Array.isArray(next)) compareLists(base, next, at, changes, onAppend)
  else if (isObject(base) && isObject(next) && keepsOrder(base, next)) compareObjects(base, next, at, changes)
  else if (typeof base === 'string' && typeof next === 'string') changes.push(...textChanges(base, next, at))
  else if (isObject(next) || !jsonEqual(base, next)) changes.push({ set: at, to: next })
}

const identical = (a: Json | undefined, b: Json | undefined) =>
  a === b || (jsonEqual(a, b) && JSON.stringify(a) === JSON.stringify(b))

/** Past this many insertions and deletions, aligning two lists costs more than storing the new one. */
const MOST_LIST_EDITS = 200

function compareLists(
  base: Json[],
  next: Json[],
  path: string,
  changes: Change[],
  onAppend?: (items: Json[]) => void,
): void {
  let at = 0
  while (at < base.length && at < next.length && identical(base[at], next[at])) at++
  const [old, fresh] = [base.slice(at), next.slice(at)]
  const aligned = old.length > 0 && diffArrays(old, fresh, { comparator: identical, maxEditLength: MOST_LIST_EDITS })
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
function compareItem(base: Json, next: Json, at: string, changes: Change[]): void {
  const edits: Change[] = []
  compare(base, next, at, edits)
  if (JSON.stringify(edits).length < JSON.stringify(next).length) changes.push(...edits)
  else changes.push({ set: at, to: next })
}
