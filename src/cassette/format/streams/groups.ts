// Sorts a stream's events into groups that have the same text around their JSON literals.
//
//   data: {"id":"c1","text":"Hel"}      around    data: {"id":    ,"text":    }
//   data: {"id":"c1","text":"lo"}       literals  "c1", which is the same in both, and a hole
//
// Most events differ from the one before only in its group's holes. That is tried first, and needs no tokenizer.
import { JsonTokenizer } from '../../../core/json/tokenizer.ts'
import { parseJson } from '../../../core/json/values.ts'

/** An event cut at its literals: `around` has one more item than `literals`. */
export interface SplitEvent {
  around: string[]
  literals: string[]
}

export interface Group {
  first: SplitEvent
  size: number
  /** For each literal, whether the rows give it. */
  isHole: boolean[]
  /** How a row refers to the group's shape. */
  label: string
}

/** One event. */
export interface Row {
  group: Group
  literals: string[]
}

export function groupEvents(events: Iterable<string>): { groups: Group[]; rows: Row[] } {
  const groups = new Map<string, Group>()
  const rows: Row[] = []
  let template: Template | undefined
  for (const event of events) {
    let literals = template && literalsIn(event, template)
    if (!template || !literals) {
      const split = splitAtLiterals(event)
      const key = `${split.literals.length}\0${split.around.join('\0')}`
      const group = groups.get(key) ?? { first: split, size: 0, isHole: [], label: String(groups.size) }
      groups.set(key, group)
      literals = split.literals
      for (const [i, literal] of literals.entries()) group.isHole[i] ||= literal !== group.first.literals[i]
      template = templateOf(group)
    }
    template.group.size++
    rows.push({ group: template.group, literals })
  }
  return { groups: [...groups.values()], rows }
}

/** A number where JSON could have a value. */
const NUMBER = /(?<=[:,[] ?)-?\d[\d.eE+-]*/y

const PLAINLY_JSON = /^(?:"[^\\\0-\x1f]*|0|[1-9]\d*)$/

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
    // Keys belong to the shape, and so does whatever is no JSON, which a reader would refuse in a row.
    if (event[end] === ':' || (!PLAINLY_JSON.test(literal) && parseJson(literal) === undefined)) continue
    around.push(event.slice(at, token.start))
    literals.push(literal)
    at = end
  }
  around.push(event.slice(at))
  return { around, literals }
}

/** A group's events as far as they are known: each hole with the text before it, and the text after the last. */
interface Template {
  group: Group
  holes: { before: string; index: number; pattern: RegExp }[]
  end: string
}

const JSON_STRING = /"[^"\\\0-\x1f]*(?:\\(?:["\\/bfnrt]|u[\da-fA-F]{4})[^"\\\0-\x1f]*){0,1000}"/y
const JSON_NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?/y

function templateOf(group: Group): Template {
  const { around, literals } = group.first
  const holes: Template['holes'] = []
  let text = around[0] as string
  for (const [index, literal] of literals.entries()) {
    if (group.isHole[index])
      holes.push({ before: text, index, pattern: literal[0] === '"' ? JSON_STRING : JSON_NUMBER })
    text = (group.isHole[index] ? '' : text + literal) + around[index + 1]
  }
  return { group, holes, end: text }
}

/** `undefined` if the event does not fit. */
function literalsIn(event: string, { group, holes, end }: Template): string[] | undefined {
  const literals = group.first.literals.slice()
  let at = 0
  for (const { before, index, pattern } of holes) {
    const start = at + before.length
    pattern.lastIndex = start
    if (event.slice(at, start) !== before || !pattern.test(event)) return undefined
    at = pattern.lastIndex
    literals[index] = event.slice(start, at)
  }
  return event.slice(at) === end ? literals : undefined
}
