import { differences } from '../../core/json/differences.ts'
import { formatPath, type Json, type JsonPath } from '../../core/json/values.ts'
import { excerpt } from '../../core/text/printable.ts'
import type { ReportUsage } from '../schema/report.ts'
import { USAGE_COUNTERS } from '../schema/usage.ts'
import type { LocalChange } from './change.ts'

export interface Strictness {
  usageTolerance: number
  /** Whether a field that the first Report has and the second lacks is a change. */
  countsLosses: boolean
}

/** The loss of a whole list or object is one change. */
export function lost(kind: LocalChange['kind'], where: string, name: string, before: unknown): LocalChange {
  return { kind, where, before: before as Json, after: null, summary: `The Report no longer has ${name}` }
}

/** With more differences than this, two values are shown whole. */
const MOST_DIFFERENCES = 5

/** Lists of different lengths are shown whole too, since their items may have shifted. */
const reportWhole = (a: unknown, b: unknown, count: number) =>
  count > MOST_DIFFERENCES || (Array.isArray(a) && Array.isArray(b) && a.length !== b.length)

/** A value within a summary. */
export function brief(value: Json | undefined): string {
  return value === undefined ? '(absent)' : excerpt(JSON.stringify(value), 60)
}

/** One change for each place where two values differ. `subject` names the value in the summaries. */
export function diffValues(
  kind: LocalChange['kind'],
  at: JsonPath,
  subject: string,
  a?: Json,
  b?: Json,
): LocalChange[] {
  return differences(a, b, { reportWhole }).map(({ path, before, after }) => {
    const name = path.length > 0 ? `${subject} ${excerpt(formatPath(path))}` : subject
    const [from, to] = [brief(before), brief(after)]
    // Two excerpts of a long value may not reach the difference.
    const whole = !from.endsWith('…') && !to.endsWith('…') && from !== to
    const summary = whole ? `${name} changed: ${from} → ${to}` : `${name} changed`
    return { kind, where: formatPath([...at, ...path]), before: before ?? null, after: after ?? null, summary }
  })
}

const COUNTER_NAMES: Record<keyof ReportUsage, string> = {
  input_tokens: 'input tokens',
  output_tokens: 'output tokens',
  cache_read_tokens: 'cache-read tokens',
  cache_creation_tokens: 'cache-write tokens',
  reasoning_tokens: 'reasoning tokens',
}

/** `scope` follows the counter's name in a summary. */
export function diffCounters(
  at: string,
  scope: string,
  a: ReportUsage | null,
  b: ReportUsage | null,
  strictness: Strictness,
): LocalChange[] {
  if (!a || !b) return a && strictness.countsLosses ? [lost('usage', at, `the tokens${scope}`, a)] : []
  return USAGE_COUNTERS.flatMap((counter): LocalChange[] => {
    const [before, after, where] = [a[counter], b[counter], `${at}.${counter}`]
    const name = COUNTER_NAMES[counter] + scope
    if (before === null) return []
    // Older Reports wrote 0 for a counter that the provider did not send.
    if (after === null)
      return strictness.countsLosses && before > 0 ? [lost('usage', where, `the ${name}`, before)] : []
    // One token more or less comes of a call id, however small the count.
    const allowed = strictness.usageTolerance > 0 ? Math.max(1, strictness.usageTolerance * before) : 0
    if (!(Math.abs(after - before) > allowed)) return []
    const percent = before && Math.round((after / before - 1) * 100)
    const summary = `The ${name} changed: ${before} → ${after}${percent ? ` (${percent > 0 ? '+' : ''}${percent}%)` : ''}`
    return [{ kind: 'usage', where, before, after, summary }]
  })
}
