// The edits of a stream that the wires' variations are built from.
import { asObject, type Json, type JsonObject, type JsonPath, jsonEqual } from '../../core/json/values.ts'
import type { Accumulator } from '../contract.ts'
import { omit } from '../model/messages.ts'
import type { JsonEvent, Signature, StreamEvent, WireVariations } from './contract.ts'

export const isJsonEvent = (event: StreamEvent): event is JsonEvent => typeof event.data !== 'string'

export const DONE: StreamEvent = { name: null, data: '[DONE]' }

/** A function that edits each JSON event of a stream, and drops those for which `edit` gives nothing. */
export function eachEvent(edit: (data: JsonObject, index: number) => JsonObject | undefined) {
  return (events: StreamEvent[]): StreamEvent[] =>
    events.flatMap((event, index) => {
      if (!isJsonEvent(event)) return event
      const data = edit(event.data, index)
      return data ? { ...event, data } : []
    })
}

/** Joins neighbours for as long as `merge` can. */
export function mergeEvents(events: StreamEvent[], merge: WireVariations['merge']): StreamEvent[] {
  const merged: StreamEvent[] = []
  for (const event of events) {
    const last = merged.at(-1)
    const both = last && isJsonEvent(last) && isJsonEvent(event) ? merge(last, event) : undefined
    if (both) merged.pop()
    merged.push(both ?? event)
  }
  return merged
}

const textAt = (data: JsonObject, path: JsonPath) => String(path.reduce<unknown>((at, key) => asObject(at)[key], data))

function withText(data: JsonObject, [key = '', ...rest]: JsonPath, text: string): JsonObject {
  return { ...data, [key]: rest.length === 0 ? text : withText(asObject(data[key]), rest, text) }
}

/**
 * Splitting and merging for wires whose delta holds one string and may be repeated around any piece of it.
 * `pathOf` finds that string. `incidental` members differ between events and mean nothing.
 */
export function plainDeltas(
  pathOf: (event: JsonEvent) => JsonPath | undefined,
  incidental: string[] = [],
): Pick<WireVariations, 'split' | 'merge'> {
  return {
    split(event, cut) {
      const path = pathOf(event)
      if (!path) return [event]
      return cut(textAt(event.data, path)).map((piece) => ({ ...event, data: withText(event.data, path, piece) }))
    },
    merge(first, second) {
      const path = pathOf(first)
      if (!path || !jsonEqual(path, pathOf(second))) return undefined
      const envelope = ({ data }: JsonEvent) => omit(withText(data, path, ''), incidental)
      if (!jsonEqual(envelope(first), envelope(second))) return undefined
      return { ...first, data: withText(first.data, path, textAt(first.data, path) + textAt(second.data, path)) }
    },
  }
}

/** The accumulator, once it has taken all the events. */
export function fed<T extends Pick<Accumulator, 'push'>>(accumulator: T, events: JsonEvent[]): T {
  for (const { name, data } of events) accumulator.push(data, name)
  return accumulator
}

/** The members of all the objects. The last value that says something wins, and lists are joined. */
export function overlaid(objects: JsonObject[]): JsonObject {
  const all = new Map<string, Json | undefined>()
  for (const [key, value] of objects.flatMap((object) => Object.entries(object))) {
    const earlier = all.get(key)
    if (Array.isArray(earlier) && Array.isArray(value)) for (const item of value) earlier.push(item)
    else if (Array.isArray(value)) all.set(key, [...value])
    else if (earlier === undefined || (value !== null && value !== '')) all.set(key, value)
  }
  return Object.fromEntries(all)
}

export function signed(value: Json | undefined, required: boolean): Signature[] {
  return typeof value === 'string' && value !== '' ? [{ value, required }] : []
}
