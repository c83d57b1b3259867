// Which strings of a stream on no known wire continue each other. As a rule, a string continues the one at the same
// place in the event before. But where parts take turns, a member such as `index` or `id` says whose turn it is:
//
//   {"index":0,"text":"sk-a"}   {"index":1,"text":"Hel"}   {"index":0,"text":"nt-1"}   {"index":1,"text":"lo"}
//
// Only a member that comes back to an earlier value counts, since one that never does may be the event's own number.
import { pathKey } from '../../core/json/spans.ts'
import { isObject, type Json, type JsonObject, type JsonPath, own } from '../../core/json/values.ts'
import { LIMITS } from '../../core/limits.ts'
import type { RawEvent } from '../../wire/framing/framing.ts'

/** A string of an event. */
export interface EventString {
  /** One array for all the strings at that place. */
  path: JsonPath
  value: string
  /** The indexes of its frame in the body, and of its event in that frame. */
  frame: number
  event: number
  scope: Scope | undefined
}

/** An object around a string. `depth` steps of the string's path lead to it. */
interface Scope {
  members: JsonObject
  depth: number
  outer: Scope | undefined
}

/** A short member of an object around a string. */
interface Label {
  name: string
  depth: number
}

/** A path that some event has, with the paths that go on from it. */
interface Place {
  path: JsonPath
  next: Map<string | number, Place>
  column?: EventString[]
}

const EVENT_NAME = ':event'
const NAMES_A_PART = /(?:^|_)(?:index|id)$|(?:Index|Id)$|^:event$/
const MOST_LABELS = 16
/** A member that is the same this often, such as the model's name, is no text in pieces. */
const MOST_REPEATS = 100

/** The strings of one stream. */
export class StreamStrings {
  readonly #root: Place = { path: [], next: new Map() }
  /** The strings whose paths differ only by their positions in lists. */
  readonly #columns = new Map<string, EventString[]>()

  /** `data` is the event's parsed data. Where that is no JSON, its text is taken for a piece of plain text. */
  add({ name, data: text }: RawEvent, data: Json | undefined, frame: number, event: number): void {
    const visit = (value: Json | undefined, place: Place, scope: Scope | undefined): void => {
      const { path } = place
      if (typeof value === 'string') this.#columnAt(place).push({ path, value, frame, event, scope })
      else if (path.length > LIMITS.depth) return
      else if (Array.isArray(value)) for (const [i, item] of value.entries()) step(item, place, i, scope)
      else if (isObject(value)) {
        const inner = { members: value, depth: path.length, outer: scope }
        for (const key in value) step(value[key], place, key, inner)
      }
    }
    const step = (value: Json | undefined, { path, next }: Place, key: string | number, scope: Scope | undefined) => {
      if (typeof value !== 'string' && typeof value !== 'object') return
      if (!next.has(key)) next.set(key, { path: [...path, key], next: new Map() })
      visit(value, next.get(key) as Place, scope)
    }
    const named = name === null ? undefined : { members: { [EVENT_NAME]: name }, depth: 0, outer: undefined }
    visit(typeof data === 'object' && data !== null ? data : text, this.#root, named)
  }

  /** The strings, grouped into the texts that they are fragments of. */
  channels(): EventString[][] {
    return this.#varying().flatMap(channelsIn)
  }

  /** Every grouping that a reader of the stream might use: by place alone, and by any one member. */
  *possibleChannels(): Generator<EventString[]> {
    for (const column of this.#varying()) {
      const isPart = ({ length }: EventString[]) => length > 1 && length < column.length
      if (column.length > 1) yield column
      yield* groups(column, ({ path }) => path).filter(isPart)
      for (const label of labelsOf(column)) yield* groups(column, (it) => valueFor(it, label)).filter(isPart)
      yield* channelsIn(column).filter(isPart)
    }
  }

  #varying(): EventString[][] {
    const isConstant = (column: EventString[]) => column.every(({ value }) => value === column[0]?.value)
    return [...this.#columns.values()].filter((column) => column.length < MOST_REPEATS || !isConstant(column))
  }

  #columnAt(place: Place): EventString[] {
    if (!place.column) {
      const key = pathKey(place.path.map((step) => (typeof step === 'number' ? '' : step)))
      place.column = this.#columns.get(key) ?? []
      this.#columns.set(key, place.column)
    }
    return place.column
  }
}

const groups = <T>(items: T[], keyOf: (item: T) => unknown) => [...Map.groupBy(items, keyOf).values()]
const isShort = (value: Json | undefined) =>
  typeof value === 'number' || (typeof value === 'string' && value.length < 200)

/** Those of a column's first string, with the ones that name a part first. */
function labelsOf([first]: EventString[]): Label[] {
  const labels: Label[] = []
  for (let scope = first?.scope; scope; scope = scope.outer) {
    const { members, depth } = scope
    for (const name in members) if (isShort(members[name])) labels.push({ name, depth })
  }
  const rank = ({ name }: Label) => (NAMES_A_PART.test(name) ? 0 : 1)
  return labels.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_LABELS)
}

function valueFor(string: EventString, { name, depth }: Label): Json | undefined {
  for (let { scope } = string; scope; scope = scope.outer) {
    const value = scope.depth === depth ? own(scope.members, name) : undefined
    if (isShort(value)) return value
  }
  return undefined
}

function channelsIn(column: EventString[]): EventString[][] {
  const path = column[0]?.path ?? []
  const isOwn = ({ name, depth }: Label) => path.length === depth + 1 && path[depth] === name
  const telling = labelsOf(column).filter((it) => NAMES_A_PART.test(it.name) && !isOwn(it) && takesTurns(column, it))
  if (telling.length === 0) return groups(column, (it) => it.path)
  const depth = Math.max(...telling.map((label) => label.depth))
  return groups(column, (it) => JSON.stringify([telling.map((label) => valueFor(it, label)), it.path.slice(depth)]))
}

/** Whether every string has the label, and one of its values comes back after another, or at another place in a list. */
function takesTurns(strings: EventString[], label: Label): boolean {
  const values = strings.map((it) => valueFor(it, label))
  if (values.includes(undefined)) return false
  const paths = new Map<unknown, JsonPath>()
  return strings.some(({ path }, i) => {
    const before = paths.get(values[i])
    paths.set(values[i], path)
    return before && (values[i] !== values[i - 1] || before.some((step, at) => at < label.depth && step !== path[at]))
  })
}
