// Which strings of a stream on no known wire continue each other. As a rule, a string continues the one at the same
// place in the event before. But where parts take turns, a member such as `index` or `id` says whose turn it is:
//
//   {"index":0,"text":"sk-a"}   {"index":1,"text":"Hel"}   {"index":0,"text":"nt-1"}   {"index":1,"text":"lo"}
//
// Only a member that comes back to an earlier value counts, since one that never does may be the event's own number.
import { pathKey } from '../../core/json/spans.ts'
import { isObject, type Json, type JsonPath } from '../../core/json/values.ts'
import { LIMITS } from '../../core/limits.ts'

/** A string of an event, with the short members of the objects around it. */
export interface Labelled {
  path: JsonPath
  value: string
  labels: Label[]
}

interface Label {
  name: string
  /** How many steps of the path lead to the object that has it. */
  depth: number
  value: string | number
}

const EVENT_NAME = ':event'
const NAMES_A_PART = /(?:^|_)(?:index|id)$|(?:Index|Id)$|^:event$/
const MOST_LABELS = 16

/** `data` is an event's parsed data. Where that is no JSON, `text` is taken for a piece of plain text. */
export function stringsOfEvent(name: string | null, text: string, data: Json | undefined): Labelled[] {
  const labels = name === null ? [] : [{ name: EVENT_NAME, depth: 0, value: name }]
  return stringsIn(typeof data === 'object' && data !== null ? data : text, [], labels)
}

function stringsIn(value: Json | undefined, path: JsonPath, outer: Label[]): Labelled[] {
  if (typeof value === 'string') return [{ path, value, labels: outer }]
  if (path.length > LIMITS.depth) return []
  if (Array.isArray(value)) return value.flatMap((item, i) => stringsIn(item, [...path, i], outer))
  if (!isObject(value)) return []
  const members = Object.entries(value)
  const own = members.flatMap(([name, it]) =>
    typeof it === 'number' || (typeof it === 'string' && it.length < 200)
      ? { name, depth: path.length, value: it }
      : [],
  )
  const rank = ({ name }: Label) => (NAMES_A_PART.test(name) ? 0 : 1)
  const labels = [...own, ...outer].sort((a, b) => rank(a) - rank(b)).slice(0, MOST_LABELS)
  return members.flatMap(([key, member]) => stringsIn(member, [...path, key], labels))
}

const groups = <T>(items: T[], keyOf: (item: T) => unknown) => [...Map.groupBy(items, keyOf).values()]
const withoutPositions = ({ path }: Labelled) => pathKey(path.map((step) => (typeof step === 'number' ? '' : step)))
const valueFor = ({ labels }: Labelled, { name, depth }: Label) =>
  labels.find((label) => label.name === name && label.depth === depth)?.value

/** The strings of a stream, grouped into the texts that they are fragments of. */
export function channelsOf<T extends Labelled>(strings: T[]): T[][] {
  return groups(strings, withoutPositions).flatMap((alike) => {
    const isOwn = ({ name, depth }: Label) => alike[0]?.path.length === depth + 1 && alike[0].path[depth] === name
    const telling = alike[0]?.labels.filter((it) => NAMES_A_PART.test(it.name) && !isOwn(it) && takesTurns(alike, it))
    const depth = Math.max(0, ...(telling ?? []).map((label) => label.depth))
    return groups(alike, (it) => JSON.stringify([telling?.map((label) => valueFor(it, label)), it.path.slice(depth)]))
  })
}

/** Whether every string has the label, and one of its values comes back after another, or at another place in a list. */
function takesTurns(strings: Labelled[], label: Label): boolean {
  const values = strings.map((it) => valueFor(it, label))
  if (values.includes(undefined)) return false
  const places = new Map<unknown, string>()
  return strings.some(({ path }, i) => {
    const [place, before] = [pathKey(path.slice(0, label.depth)), places.get(values[i])]
    places.set(values[i], place)
    return before !== undefined && (before !== place || values[i] !== values[i - 1])
  })
}

/** Every grouping that a reader of the stream might use: by place alone, and by any one member. */
export function possibleChannelsOf(strings: Labelled[]): Labelled[][] {
  const byMember = groups(strings, withoutPositions).flatMap((alike) => [
    alike,
    ...(alike[0]?.labels ?? []).flatMap((label) =>
      groups(alike, (it) => valueFor(it, label)).filter(({ length }) => length < alike.length),
    ),
  ])
  const byPlace = groups(strings, ({ path }) => pathKey(path))
  return [...byPlace, ...byMember, ...channelsOf(strings)].filter(({ length }) => length > 1)
}
