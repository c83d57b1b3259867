// A quicker `parseJson` for the events of one stream. Most events repeat an envelope around a few new characters,
// and parsing it each time would be half the cost of reading a reply. From two events in a row,
//
//   {"id":"c1","delta":{"text":"Hel"}}
//   {"id":"c1","delta":{"text":"lo"}}
//
// the parser learns a shape with a hole for each string that differs: {"id":"c1","delta":{"text":<hole>}}.
// A later event that has the same text around its holes gets a copy of the parsed shape, with the holes filled in.
// Any other event is parsed in full, so the result is always what `parseJson` would give.
import { closingQuote, JsonTokenizer } from '../../core/json/tokenizer.ts'
import { isObject, type Json, type JsonObject, parseJson } from '../../core/json/values.ts'

/** A string with no escape in it, whose value is its text. */
const PLAIN_STRING = /"[^"\\\x00-\x1f]*"/y
/** While a shape is learnt, each hole is a string of this character and the hole's number. */
const HOLE = '\u0000'
/** Deltas are short. A longer event is mostly its own content, so a shape would save nothing. */
const LONGEST_SHAPED_EVENT = 2000
/** Learning costs about as much as this many parses. The number doubles each time that a shape does not help. */
const PARSES_BEFORE_LEARNING = 8

type Build = (strings: string[]) => Json

/** JSON text with holes where some string values go: `fixed` is the text around them. */
interface Shape {
  fixed: string[]
  build: Build
}

/** Use one for each stream. */
export class EventParser {
  #shape: Shape | undefined
  #previous = ''
  #fullParses = 0
  #learnAt = PARSES_BEFORE_LEARNING

  parse(text: string): Json | undefined {
    if (text.length > LONGEST_SHAPED_EVENT) return parseJson(text)
    const strings = this.#shape && readHoles(this.#shape.fixed, text)
    if (strings) {
      this.#fullParses = 0
      this.#learnAt = PARSES_BEFORE_LEARNING
      return this.#shape?.build(strings)
    }
    if (++this.#fullParses === this.#learnAt) {
      this.#shape = learnShape(this.#previous, text)
      this.#learnAt *= 2
    }
    this.#previous = text
    return parseJson(text)
  }
}

/** The strings between the `fixed` pieces, or `undefined` if the text does not fit them. */
function readHoles(fixed: string[], text: string): string[] | undefined {
  const strings: string[] = []
  for (let i = 0, at = 0; ; i++) {
    const piece = fixed[i] as string
    const start = at + piece.length
    if (text.slice(at, start) !== piece) return undefined
    if (i === fixed.length - 1) return start === text.length ? strings : undefined
    PLAIN_STRING.lastIndex = start
    const isPlain = PLAIN_STRING.test(text)
    at = isPlain ? PLAIN_STRING.lastIndex : closingQuote(text, start + 1) + 1
    const value = isPlain ? text.slice(start + 1, at - 1) : parseJson(text.slice(start, at))
    if (typeof value !== 'string') return undefined
    strings.push(value)
  }
}

/** The text in pieces, of which every second one is a string with its quotes. */
function splitAtStrings(text: string): string[] {
  const pieces: string[] = []
  let at = 0
  for (const token = new JsonTokenizer(text); token.next() && !token.isOpenString; ) {
    if (token.kind !== 'string') continue
    pieces.push(text.slice(at, token.start), text.slice(token.start, token.end))
    at = token.end
  }
  return [...pieces, text.slice(at)]
}

/** The shape of `text`, with a hole for each string value that is not the one in `previous`. */
function learnShape(previous: string, text: string): Shape | undefined {
  if (text.includes('\\u0000') || text.includes('__proto__')) return undefined
  const [before, tokens] = [splitAtStrings(previous), splitAtStrings(text)]
  const fixed = ['']
  let marked = ''
  for (const [i, token] of tokens.entries()) {
    const isHole = i % 2 === 1 && token !== before[i]
    if (isHole && tokens[i + 1]?.trimStart().startsWith(':')) return undefined
    marked += isHole ? JSON.stringify(HOLE + (fixed.length - 1)) : token
    if (isHole) fixed.push('')
    else fixed[fixed.length - 1] += token
  }
  const value = parseJson(marked)
  return isObject(value) ? { fixed, build: builderOf(value) as Build } : undefined
}

/** Builds a fresh copy, since accumulators may keep and change what they are given. `undefined` for a fixed scalar. */
function builderOf(value: Json | undefined): Build | undefined {
  if (typeof value === 'string' && value.startsWith(HOLE)) {
    const hole = Number(value.slice(HOLE.length))
    return (strings) => strings[hole] as string
  }
  if (Array.isArray(value)) {
    const items = value.map((item) => builderOf(item) ?? (() => item))
    return (strings) => items.map((build) => build(strings))
  }
  if (!isObject(value)) return undefined
  const members = Object.keys(value).flatMap((key) => {
    const build = builderOf(value[key])
    return build ? [{ key, build }] : []
  })
  return (strings) => {
    const copy: JsonObject = { ...value }
    for (const { key, build } of members) copy[key] = build(strings)
    return copy
  }
}
