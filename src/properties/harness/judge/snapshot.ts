// Results as they are compared: plain data, without timing, and without what differs between runs.

import { types } from 'node:util'
import { isError } from '../../../core/errors.ts'
import { firstDifference } from '../../../core/json/differences.ts'
import type { Json } from '../../../core/json/values.ts'
import { LIMITS } from '../../../core/limits.ts'
import { excerpt } from '../../../core/text/printable.ts'
import { sharedEnds } from '../../../core/text/shared-ends.ts'

const TIMING =
  /(?:^|_)(?:ttft|elapsed|duration|latency|took|timestamp|timings?|performance|time|per_second)(?:_|$)|_(?:ms|ns|millis|secs|seconds)$|^ms$|^(?:started|finished|ended|completed|created|updated)_at$/

function isTiming(key: string, value: unknown): boolean {
  const measures = typeof value !== 'string' || /^\d/.test(value)
  return measures && TIMING.test(key.replace(/(?<=[a-z])[A-Z]/g, '_$&').toLowerCase())
}

/** A result may be JSON as text, as a program's output is. */
function withoutTiming(text: string): string {
  return text.replace(/"(\w{1,40})": ?(?:[\d.]+|null)/g, (member, key) => (isTiming(key, 0) ? `"${key}":0` : member))
}

/** Any value as JSON. What JSON has no form for gets one that keeps unequal values apart. */
export function snapshot(value: unknown, parents: unknown[] = []): Json {
  if (typeof value === 'string') return withoutTiming(value)
  if (typeof value === 'boolean' || value === null) return value
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value)
  if (typeof value === 'function') return '[function]'
  if (typeof value !== 'object') return `[${String(value)}]`
  if (parents.includes(value) || parents.length > LIMITS.depth) return '[circular]'
  const inner = (member: unknown) => snapshot(member, [...parents, value])
  if (ArrayBuffer.isView(value)) return Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString('latin1')
  if (Array.isArray(value) || types.isMap(value) || types.isSet(value))
    return Array.from(value as Iterable<unknown>, inner)
  if (isError(value)) return { error: value.name, message: value.message }
  if ('toJSON' in value && typeof value.toJSON === 'function') return inner(value.toJSON())
  const members = Object.entries(value).filter(([key, member]) => member !== undefined && !isTiming(key, member))
  return Object.fromEntries(members.map(([key, member]) => [key, inner(member)]))
}

/** The first place where a result differs from the baseline's, in a few lines. */
export function describeDifference(baseline: Json, result: Json): string {
  const found = firstDifference(baseline, result) ?? { path: [], before: baseline, after: result }
  const { path } = found
  const [before = '(nothing)', after = '(nothing)'] = [JSON.stringify(found.before), JSON.stringify(found.after)]
  const same = sharedEnds(before, after).head
  const shown = (text: string) => excerpt(same > 60 ? `…${text.slice(same - 40).toWellFormed()}` : text, 140)
  const at = path.length > 0 ? `  at:        ${excerpt(path.join('.'))}\n` : ''
  return `${at}  baseline:  ${shown(before)}\n  this run:  ${shown(after)}`
}
