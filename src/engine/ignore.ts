import { isObject, type Json } from '../core/json.ts'

/** Removes what the `ignore` option names: `a.b`, `a[0].b`, `*` for any one step, and `**` for any number. */
export function ignorer(paths: readonly string[]): (body: Json) => Json {
  const patterns = paths.map((path) => path.replace(/\[(\d+|\*)\]/g, '.$1').split('.'))
  return (body) => without(body, patterns)
}

function without(value: Json, patterns: string[][]): Json {
  if (patterns.length === 0 || !(isObject(value) || Array.isArray(value))) return value
  const members = Object.entries(value).flatMap(([key, member = null]) => {
    const below = patterns.flatMap((pattern) => after(pattern, key))
    return below.some((rest) => rest.length === 0) ? [] : [[key, without(member, below)] as const]
  })
  return Array.isArray(value) ? members.map(([, member]) => member) : Object.fromEntries(members)
}

/** What is left of a pattern once it has taken the step `key`. */
function after(pattern: string[], key: string): string[][] {
  const [step, ...rest] = pattern
  if (step === '**') return [pattern, ...(rest.length > 0 ? after(rest, key) : [[]])]
  return step === '*' || step === key ? [rest] : []
}
