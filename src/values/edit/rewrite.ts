import { isUtf8 } from 'node:buffer'
import { isNumber, isObject, type Json } from '../../core/json/values.ts'
import { asBuffer } from '../../wire/framing/framing.ts'
import { AS_NAME, applyEdits, editsIn, type Finder } from './edits.ts'

// Each of these gives back its input itself when there is nothing to change.

export function rewriteText(text: string, find: Finder, key?: string): string {
  return applyEdits(text, editsIn(text, find, key))
}

/** Bytes as a string to search: Latin-1 where they are not text, since that maps every byte to itself. */
export function searchable(bytes: Uint8Array): { text: string; encoding: BufferEncoding } {
  const encoding = isUtf8(bytes) ? 'utf8' : 'latin1'
  return { text: asBuffer(bytes).toString(encoding), encoding }
}

export function rewriteBytes(bytes: Uint8Array, find: Finder): Uint8Array {
  const { text, encoding } = searchable(bytes)
  const rewritten = rewriteText(text, find)
  return rewritten === text ? bytes : Buffer.from(rewritten, encoding)
}

/** Strings at least this long are worth remembering: a system prompt comes again with every request. */
const REMEMBERED_LENGTH = 256

/** Rewrites JSON values, keys included. Each key is rewritten once, and so is history that requests share, which stays shared. */
export function jsonRewriter(find: Finder): (value: Json) => Json {
  const done = new Map<Json, Json>()
  const keys = new Map<string, string>()

  function rewrite(value: Json, key: string): Json {
    if (isNumber(value)) {
      const [edit] = find(JSON.stringify(value), 'number', key)
      return edit ? JSON.parse(edit.text()) : value
    }
    if (typeof value === 'string' && value.length < REMEMBERED_LENGTH) return rewriteString(value, key)
    if (typeof value !== 'string' && !Array.isArray(value) && !isObject(value)) return value
    let result = done.get(value)
    if (result === undefined) {
      result = typeof value === 'string' ? rewriteString(value, key) : rewriteMembers(value)
      done.set(value, result)
    }
    return result
  }

  function rewriteString(value: string, key: string): Json {
    // The quotes around a number's placeholder belong to it, so it is looked for as a document would spell it.
    const [edit] = value.endsWith(':number}}') ? find(`"${value}"`, 'json') : []
    return edit?.start === 0 && edit.end === value.length + 2 ? JSON.parse(edit.text()) : rewriteText(value, find, key)
  }

  function rewriteMembers(value: Json[] | Record<string, Json | undefined>): Json {
    if (Array.isArray(value)) {
      const items = value.map((item) => rewrite(item, ''))
      return items.every((item, i) => item === value[i]) ? value : items
    }
    let changed = false
    const members = Object.entries(value).map(([key, member]) => {
      if (!keys.has(key)) keys.set(key, rewriteText(key, find, AS_NAME))
      const entry = [keys.get(key) as string, member === undefined ? member : rewrite(member, key)] as const
      changed ||= entry[0] !== key || entry[1] !== member
      return entry
    })
    return changed ? Object.fromEntries(members) : value
  }

  return (value) => rewrite(value, '')
}
