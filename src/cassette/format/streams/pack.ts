// Stores a stream compactly and exactly. Events that differ only in some JSON literals share a shape, which has a
// hole (§) for each literal that varies. A row then holds an event's delay, its shape and those literals.
//
//   data: {"id":"c1","text":"Hel"}
//   data: {"id":"c1","text":"lo"}
//   data: [DONE]
//
// A model's replies differ little from each other, so their shapes have names and stand once in the cassette.
// Any other stream keeps its own shapes, by number:
//
//   events:  id = "c1"                                        shapes:  data: {"id":"c1","text":§}¶¶
//            310 text-3fa1 "Hel"                                       data: [DONE]¶¶
//            12 text-3fa1 "lo"                                events:  310 0 "Hel"
//            1 DONE-77b0                                               12 0 "lo"
//   shapes:  DONE-77b0 data: [DONE]¶¶                                  1 1
//            text-3fa1 data: {"id":¤$id;,"text":§}¶¶
//
// What a stream packs to depends on that stream alone, so replacing one call leaves the text of the others as it was.
// shapes.ts and unpack.ts are the inverse.
import { JsonTokenizer } from '../../../core/json/tokenizer.ts'
import { compareText } from '../../../core/json/values.ts'
import { isReplySpecific } from '../../../wire/reply/reply-specific.ts'
import { ContentNames } from '../names.ts'
import { type Group, groupEvents, type Row, type SplitEvent } from './groups.ts'
import { escapeEdges, escapeRows, escapeShapePart, HOLE, namedValue, reference } from './shape-text.ts'

export interface Packed {
  /** One line each. A named shape starts with its name. */
  shapes: string[]
  isNamed: boolean
  rows: string
}

/** `names` has a name for each literal that the reply gives above its rows. */
function shapeText({ first, isHole }: Group, names: (string | undefined)[] = []): string {
  const filling = (i: number) => {
    const name = names[i]
    return isHole[i] ? HOLE : name ? namedValue(name) : escapeShapePart(first.literals[i] ?? '')
  }
  return escapeEdges(first.around.map((part, i) => escapeShapePart(part) + filling(i)).join(''))
}

/** A row's line: its delay, its shape unless a heading has named that, and the literals for the holes. */
function lineOf({ group, literals }: Row, delay: number | undefined, isUnderHeading = false): string {
  let line = `${delay ?? '-'}${isUnderHeading ? '' : ` ${group.label}`}`
  for (let i = 0; i < literals.length; i++) if (group.isHole[i]) line += ` ${literals[i]}`
  return line
}

const blockOf = (lines: string[]) => escapeRows(`${lines.join('\n')}\n`)

export function packNumbered(events: Iterable<string>, delays: number[] | null): Packed {
  const { groups, rows } = groupEvents(events)
  const lines = rows.map((row, i) => lineOf(row, delays?.[i]))
  return { shapes: groups.map((group) => shapeText(group)), isNamed: false, rows: blockOf(lines) }
}

/** From this many rows of one shape, a heading names it for them all. */
const SHORTEST_RUN = 3

export function packNamed(events: Iterable<string>, delays: number[] | null, shapeNames: ContentNames): Packed {
  const { groups, rows } = groupEvents(events)
  const values = new ReplyValues(groups)
  const shapes = groups.map((group) => {
    const paths = pathsOf(group.first)
    const names = group.first.literals.map((literal, i) => {
      const keys = paths[i] as string[]
      if (group.isHole[i] || !isReplySpecific(keys, literal)) return undefined
      const name = values.nameOf(literal, keys.at(-1))
      group.isHole[i] = name === undefined
      return name
    })
    const text = shapeText(group, names)
    group.label = shapeNames.nameOf(text, titleOf(group, paths))
    return `${group.label} ${text}`
  })

  const lines = values.lines()
  let heading: Group | undefined
  for (const [i, row] of rows.entries()) {
    if (row.group !== heading) {
      const run = rows.slice(i, i + SHORTEST_RUN).filter(({ group }) => group === row.group)
      heading = run.length === SHORTEST_RUN ? row.group : undefined
      if (heading) lines.push(`${heading.label}:`)
    }
    lines.push(lineOf(row, delays?.[i], heading !== undefined))
  }
  return { shapes: [...new Set(shapes)], isNamed: true, rows: blockOf(lines) }
}

/** A shorter number that comes twice, such as a count of tokens, most often does so by chance. */
const SHORTEST_NAMED_NUMBER = 10

/** The literals that one reply says several times, such as its id. Each is named after the member that first has it. */
class ReplyValues {
  readonly #uses = new Map<string, number>()
  readonly #names = new Map<string, string>()
  readonly #timesTaken = new Map<string, number>()

  constructor(groups: Group[]) {
    for (const { first, isHole, size } of groups) {
      for (const literal of first.literals.filter((_, i) => !isHole[i]))
        this.#uses.set(literal, (this.#uses.get(literal) ?? 0) + size)
    }
  }

  /** `undefined` for a literal that is better left in its row. */
  nameOf(literal: string, key = ''): string | undefined {
    if (this.#uses.get(literal) === 1 || (literal[0] !== '"' && literal.length < SHORTEST_NAMED_NUMBER))
      return undefined
    if (!this.#names.has(literal)) {
      const word = /^[A-Za-z][A-Za-z_]{0,30}/.exec(key)?.[0] ?? 'value'
      const times = (this.#timesTaken.get(word) ?? 0) + 1
      this.#timesTaken.set(word, times)
      this.#names.set(literal, times === 1 ? word : `${word}${times}`)
    }
    return this.#names.get(literal)
  }

  lines(): string[] {
    return [...this.#names].map(([literal, name]) => `${name} = ${literal}`)
  }
}

const DEEPEST_KEY = 16

/** For each literal, the keys of the objects that it is in, from the outermost. */
function pathsOf({ around }: SplitEvent): string[][] {
  const keys: string[] = []
  const token = new JsonTokenizer()
  return around.map((text) => {
    for (token.continueWith(text); token.next(); ) {
      keys.length = Math.max(0, token.depth)
      if (token.kind === 'string' && token.depth > 0) keys[token.depth - 1] = text.slice(token.start + 1, token.end - 1)
    }
    return keys.slice(0, DEEPEST_KEY).filter(Boolean)
  })
}

/** The readable half of a shape's name: the event's type, what its rows hold, or else its last word, such as `stop`. */
function titleOf({ first, isHole }: Group, paths: string[][]): string {
  const texts = first.literals.map((literal, i) => (!isHole[i] && /^"\w/.test(literal) ? literal : undefined))
  const type = texts.find((text, i) => text && /^(?::event-)?type$/.test(paths[i]?.join() ?? ''))
  const held = paths.find((keys, i) => isHole[i] && keys.length > 1)?.at(-1)
  const title = type ?? held ?? texts.findLast(Boolean) ?? first.around.join(' ').slice(-80)
  const word = title.match(/[A-Za-z][\w.]{0,60}/g)?.at(-1) ?? 'event'
  return word.replace(/^\w+\.(?=[A-Za-z])/, '')
}

/** The lines of the cassette's `shapes` and `shared`. Both are sorted by name, so that two branches' additions merge. */
export function tablesOf(streams: Packed[]): { shapes: string[]; shared: string[] } {
  const lines = new Set(streams.flatMap(({ isNamed, shapes }) => (isNamed ? shapes : [])))
  const named = [...lines].sort(compareText).map((line) => ({ shapes: [line] }))
  const shared = shareValues([...named, ...streams.filter(({ isNamed }) => !isNamed)])
  return { shapes: named.flatMap(({ shapes }) => shapes), shared: shared.sort(compareText) }
}

const SHORTEST_SHARED = 256

/**
 * Some streams repeat the request's instructions and tools in several events. Long values that several holders have
 * move to one list, and the shapes, which are changed in place, refer to it.
 */
function shareValues(holders: { shapes: string[] }[]): string[] {
  const uses = new Map<string, Set<{ shapes: string[] }>>()
  for (const holder of holders) {
    for (const value of holder.shapes.flatMap(longValues)) uses.set(value, (uses.get(value) ?? new Set()).add(holder))
  }
  const names = new ContentNames()
  const shared = [...uses].filter(([, users]) => users.size > 1)
  return shared.map(([value, users]) => {
    const name = names.nameOf(value, 'long')
    for (const user of users) user.shapes = user.shapes.map((shape) => shape.replaceAll(value, reference(name)))
    return `${name} ${value}`
  })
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
