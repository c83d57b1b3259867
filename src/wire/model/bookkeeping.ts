// Members of a request that the model never sees: ids of sessions and devices, cache keys, tags for a dashboard.
// Their values may differ between runs, and are not stored. The members themselves must still be there.
import { isObject, type Json, type JsonObject } from '../../core/json/values.ts'

export const ANY = '{{any}}'

/** The object with a mark for each of these values, or itself if it has none. `name.*` means each member of `name`. */
export function withMarks(object: JsonObject, members: readonly string[]): JsonObject {
  const marks = members.flatMap((member): [string, Json][] => {
    const name = member.replace('.*', '')
    const value = object[name]
    if (value === undefined || value === null) return []
    if (name === member) return [[name, ANY]]
    return isObject(value) ? [[name, Object.fromEntries(Object.keys(value).map((key) => [key, ANY]))]] : []
  })
  return marks.length === 0 ? object : { ...object, ...Object.fromEntries(marks) }
}

export const OPENAI_BOOKKEEPING = ['metadata.*', 'user', 'prompt_cache_key', 'safety_identifier', 'client_metadata']
