// Rebuilds a request body from an earlier one and a delta. make.ts has an example.
import { depthOf, isObject, type Json, type JsonObject, own } from '../../../core/json/values.ts'
import { LIMITS, TOO_DEEP } from '../../../core/limits.ts'
import { type ExpansionLimit, FormatError } from '../errors.ts'

const POINTER_BYTES = 8
/** An edited text counts four times, since it is a copy on the heap, which has less room than buffers have. */
const EDITED_TEXT_WEIGHT = 4

/** A new body that shares with `base` everything that the delta leaves alone. The delta is as read, and unchecked. */
export function applyDelta(base: Json, changes: Json[], append: JsonObject, limit: ExpansionLimit): Json {
  let body = base
  for (const step of changes) body = applyStep(body, isObject(step) ? step : {}, limit)
  for (const [key, items] of Object.entries(append)) {
    body = updated(body, [key], limit, (list) => {
      if (!Array.isArray(list) || !Array.isArray(items))
        throw new FormatError(`"append" needs "${key}" to be a list, here and in the request that this continues.`)
      limit.count(list.length * POINTER_BYTES)
      return list.concat(items)
    })
  }
  return body
}

function applyStep(body: Json, step: JsonObject, limit: ExpansionLimit): Json {
  const kind = ['set', 'remove', 'splice', 'replace'].find((name) => typeof step[name] === 'string')
  if (!kind)
    throw new FormatError('each of "changes" needs "set", "remove", "splice" or "replace", with a JSON Pointer.')
  const pointer = step[kind] as string
  const path = pointer
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'))
  if (path.length + depthOf(step.insert ?? step.to) > LIMITS.depth) throw new FormatError(TOO_DEEP)
  if (path.length === 0) throw new FormatError(`"${kind}" needs a JSON Pointer to a part of the body.`)
  const { to, at, drop, insert, old, new: fresh } = step

  return updated(body, path, limit, (value) => {
    if (kind === 'set' && to !== undefined) return to
    if (kind === 'remove' && value !== undefined) return undefined
    if (
      kind === 'splice' &&
      Array.isArray(value) &&
      Array.isArray(insert) &&
      isCount(at) &&
      isCount(drop) &&
      at + drop <= value.length
    ) {
      limit.count(value.length * POINTER_BYTES)
      return [...value.slice(0, at), ...insert, ...value.slice(at + drop)]
    }
    if (
      kind === 'replace' &&
      typeof value === 'string' &&
      typeof old === 'string' &&
      typeof fresh === 'string' &&
      value.includes(old)
    ) {
      limit.count(value.length * EDITED_TEXT_WEIGHT)
      return value.replace(old, () => fresh)
    }
    throw new FormatError(`the change "${kind}: ${pointer}" does not fit the request that this one continues.`)
  })
}

const isCount = (value: unknown): value is number => Number.isInteger(value) && (value as number) >= 0

/** A copy of `parent` in which `update` has replaced the value at `path`, or removed it by giving `undefined`. */
function updated(
  parent: Json | undefined,
  path: string[],
  limit: ExpansionLimit,
  update: (value: Json | undefined) => Json | undefined,
): Json {
  const [key = '', ...rest] = path
  const next = (value: Json | undefined) => (rest.length > 0 ? updated(value, rest, limit, update) : update(value))
  if (Array.isArray(parent) && /^\d+$/.test(key) && Number(key) < parent.length) {
    limit.count(parent.length * POINTER_BYTES)
    const item = next(parent[Number(key)])
    return item === undefined ? parent.toSpliced(Number(key), 1) : parent.with(Number(key), item)
  }
  if (!isObject(parent)) throw new FormatError(`the request that this one continues has no "${key}" to change.`)
  limit.count(Object.keys(parent).length * 4 * POINTER_BYTES)
  const member = next(own(parent, key))
  const copy = { ...parent, [key]: member }
  if (member === undefined) delete copy[key]
  return copy
}
