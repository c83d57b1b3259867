// Stores a stream compactly and exactly. Events that differ only in some JSON literals share a shape, which has a
// hole (§) for each literal that varies. A row then holds an event's delay, its shape's index and those literals:
//
//   data: {"id":"c1","text":"Hel"}      shapes:  data: {"id":"c1","text":§}¶¶
//   data: {"id":"c1","text":"lo"}                data: [DONE]¶¶
//   data: [DONE]                        events:  310 0 "Hel"
//                                                12 0 "lo"
//                                                1 1
//
// No vendor is known here. unpack.ts is the inverse.
import { JsonTokenizer } from '../../../core/json/tokenizer.ts'
import { escapeEdges, escapeRows, escapeShapePart, HOLE, reference } from './shape-text.ts'

export interface Packed {
  /** One line each. */
  shapes: string[]
  /** A line an event: its delay, its shape's index, and its literals. */
  rows: string
}

/** An event cut at its literals: `around` has one more item than `literals`. */
interface SplitEvent {
  around: string[]
  literals: string[]
}

/** A number where JSON could have a value. */
const NUMBER = /(?<=[:,[] ?)-?\d[\d.eE+-]*/y

function splitAtLiterals(event: string): SplitEvent {
  const around: string[] = []
  const literals: string[] = []
  let at = 0
  for (const token = new JsonTokenizer(event); token.next() && !token.isOpenString; ) {
    NUMBER.lastIndex = token.start
    const isNumber = token.kind === 'word' && NUMBER.test(event)
    if (!isNumber && token.kind !== 'string') continue
    const end = isNumber ? NUMBER.lastIndex : token.end
    const literal = event.slice(token.start, end)
    // Keys belong to the shape, and a row is one line.
    if (event[end] === ':' || literal.includes('\n')) continue
    around.push(event.slice(at, token.start))
    literals.push(literal)
    at = end
  }
  around.push(event.slice(at))
  return { around, literals }
}

export function pack(events: string[], delays: number[] | null): Packed {
  const groups = new Map<string, { index: number; first: SplitEvent; varies: boolean[] }>()
  const members = events.map((event) => {
    const split = splitAtLiterals(event)
    const key = `${split.literals.length}\0${split.around.join('\0')}`
    const group = groups.get(key) ?? { index: groups.size, first: split, varies: split.literals.map(() => false) }
    groups.set(key, group)
    for (const [i, literal] of split.literals.entries()) group.varies[i] ||= literal !== group.first.literals[i]
    return { group, literals: split.literals }
  })

  const shapes = [...groups.values()].map(({ first, varies }) => {
    const filling = (i: number) => (varies[i] ? HOLE : escapeShapePart(first.literals[i] ?? ''))
    return escapeEdges(first.around.map((part, i) => escapeShapePart(part) + filling(i)).join(''))
  })
  const rows = members.map(({ group, literals }, i) =>
    [delays?.[i] ?? '-', group.index, ...literals.filter((_, column) => group.varies[column])].join(' '),
  )
  return { shapes, rows: escapeRows(`${rows.join('\n')}\n`) }
}

const SHORTEST_SHARED = 256

/**
 * Some streams repeat the request's instructions and tools in every reply. Long values that the shapes of several
 * streams hold move to one list, and the shapes, which are changed in place, refer to it.
 */
export function shareValues(streams: Packed[]): string[] {
  const uses = new Map<string, Set<Packed>>()
  for (const stream of streams) {
    for (const value of stream.shapes.flatMap(longValues)) uses.set(value, (uses.get(value) ?? new Set()).add(stream))
  }
  const shared = [...uses].filter(([, users]) => users.size > 1)
  for (const [index, [value, users]] of shared.entries()) {
    for (const stream of users) stream.shapes = stream.shapes.map((shape) => shape.replaceAll(value, reference(index)))
  }
  return shared.map(([value]) => value)
}

/** The long strings, lists and objects that are two levels into a shape's JSON, and its long strings above those. */
function longValues(shape: string): string[] {
  if (shape.length < SHORTEST_SHARED) return []
  const values: string[] = []
  let openedAt = 0
  for (const token = new JsonTokenizer(shape); token.next() && !token.isOpenString; ) {
    const { kind, start, end, depth } = token
    if (kind === 'string' && depth <= 2) values.push(shape.slice(start, end))
    else if ((kind === '{' || kind === '[') && depth === 3) openedAt = start
    else if ((kind === '}' || kind === ']') && depth === 2) values.push(shape.slice(openedAt, end))
  }
  return values.filter((value) => value.length >= SHORTEST_SHARED && !value.includes(HOLE))
}
