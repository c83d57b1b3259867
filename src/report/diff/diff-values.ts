import { formatPath } from '../../core/json/documents.ts'
import { isObject, type Json, type JsonPath, jsonEqual, keysOfBoth, own } from '../../core/json/values.ts'
import { excerpt } from '../../core/text/printable.ts'
import type { Finding } from './change.ts'

interface Difference {
  path: JsonPath
  before: Json | undefined
  after: Json | undefined
}

/** With more differences than this, two values are shown whole. */
const MOST_DIFFERENCES = 5

function differences(before: Json | undefined, after: Json | undefined, path: JsonPath): Difference[] {
  if (jsonEqual(before, after)) return []
  let inner: Difference[] = []
  if (isObject(before) && isObject(after)) {
    inner = keysOfBoth(before, after).flatMap((key) => differences(own(before, key), own(after, key), [...path, key]))
  } else if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
    inner = before.flatMap((item, i) => differences(item, after[i], [...path, i]))
  }
  return inner.length > 0 && inner.length <= MOST_DIFFERENCES ? inner : [{ path, before, after }]
}

/** A value within a summary. */
export function brief(value: Json | undefined): string {
  return value === undefined ? '(absent)' : excerpt(JSON.stringify(value), 60)
}

/** One finding for each place where two values differ. `subject` names the value in the summaries. */
export function diffValues(kind: Finding['kind'], at: JsonPath, subject: string, a: Json, b: Json): Finding[] {
  return differences(a, b, []).map(({ path, before, after }) => {
    const name = path.length > 0 ? `${subject} ${excerpt(formatPath(path))}` : subject
    const [from, to] = [brief(before), brief(after)]
    // Two excerpts of a long value may not reach the difference.
    const whole = !from.endsWith('…') && !to.endsWith('…') && from !== to
    const summary = whole ? `${name} changed: ${from} → ${to}` : `${name} changed`
    return { kind, where: formatPath([...at, ...path]), before: before ?? null, after: after ?? null, summary }
  })
}
