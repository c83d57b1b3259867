// Events that differ only in some JSON literals share a shape, and a row holds the rest. No vendor is known here.
import { closingQuote } from '../../../core/json/spans.ts'
import { escapeEdges, escapeRows, escapeShapePart, HOLE, reference } from './shape-text.ts'

export interface Packed {
  /** One line each. */
  shapes: string[]
  /** A line an event: its delay, its shape's index, and its literals. */
  rows: string
}

/** An event cut at its literals: `around` has one more item than `literals`. */
interface Cut {
  around: string[]
  literals: string[]
}

const LITERAL_START = /"|(?<=[:,[] ?)-?\d[\d.eE+-]*/g

function cutAtLiterals(event: string): Cut {
  const around: string[] = []
  const literals: string[] = []
  let at = 0
  LITERAL_START.lastIndex = 0
  for (let match = LITERAL_START.exec(event); match; match = LITERAL_START.exec(event)) {
    const end = match[0] === '"' ? closingQuote(event, match.index) + 1 : LITERAL_START.lastIndex
    if (end > event.length) break
    LITERAL_START.lastIndex = end
    const literal = event.slice(match.index, end)
    // Keys belong to the shape, and a row is one line.
    if (event[end] === ':' || literal.includes('\n')) continue
    around.push(event.slice(at, match.index))
    literals.push(literal)
    at = end
  }
  around.push(event.slice(at))
  return { around, literals }
}

export function pack(events: string[], delays: number[] | null): Packed {
  const groups = new Map<string, { index: number; first: Cut; varies: boolean[] }>()
  const members = events.map((event) => {
    const cut = cutAtLiterals(event)
    const key = `${cut.literals.length}\0${cut.around.join('\0')}`
    const group = groups.get(key) ?? { index: groups.size, first: cut, varies: cut.literals.map(() => false) }
    groups.set(key, group)
    for (const [i, literal] of cut.literals.entries()) group.varies[i] ||= literal !== group.first.literals[i]
    return { group, literals: cut.literals }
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
  const values: string[] = []
  let depth = 0
  let opened = 0
  for (let at = 0; shape.length >= SHORTEST_SHARED && at < shape.length; at++) {
    const char = shape[at]
    if (char === '"') {
      const start = at
      at = closingQuote(shape, at)
      if (depth <= 2 && at < shape.length) values.push(shape.slice(start, at + 1))
    } else if (char === '{' || char === '[') {
      if (++depth === 3) opened = at
    } else if ((char === '}' || char === ']') && depth-- === 3) values.push(shape.slice(opened, at + 1))
  }
  return values.filter((value) => value.length >= SHORTEST_SHARED && !value.includes(HOLE))
}
