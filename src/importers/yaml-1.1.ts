// PyYAML, Psych, go-yaml and R's yaml all scan YAML 1.1 the way libyaml does, and the `yaml` package reads 1.2 strictly.
// This walks a file's tokens by libyaml's rules, and rewrites those that 1.2 would refuse or read another way:
//
//   body: '{"a": 1,          body: '{"a": 1,         quotes and brackets go on at any indentation
//   "b": 2}'#edited           "b": 2}' #edited       a comment needs no space before it
//   text: "it\'s"            text: "it's"            go-yaml has one more escape
//
// It only has to find where tokens end. The parser still judges the result, in which every line keeps its number.
import type { Scalar } from 'yaml'
import { LIMITS } from '../core/limits.ts'

/** Marks a line break that was added after a Unicode line separator. YAML allows the character only as an escape. */
const ADDED = '\uffff'

/** The same data as YAML 1.2. Each scalar that is read from it must pass through `withoutAddedBreaks`. */
export function asYaml12(source: string): string {
  // In 1.1 the next-line, line and paragraph separators end a line, so the indentation after them is no part of the text.
  const text = source.replace(/\r\n?/g, '\n').replace(/[\x85\u2028\u2029](?= {2}|\n|\.{3}\n|$)/g, `$&${ADDED}\n`)
  return new Rewriter(text).run()
}

/** Takes the line breaks that `asYaml12` added out of a scalar again. In quotes they have become spaces. */
export function withoutAddedBreaks(text: string, type: Scalar.Type | undefined): string {
  if (!text.includes(ADDED)) return text
  return text.replace(
    type === 'BLOCK_LITERAL' ? /([\x85\u2028\u2029])\uffff\n?/g : /([\x85\u2028\u2029])\uffff ?/g,
    '$1',
  )
}

const BLANK = /[ \t\n]*/y
const SPACES = / */y
const REST_OF_LINE = /[^\n]*/y
const DOCUMENT_MARKER = /(?:---|\.\.\.)(?![^ \t\n])/y
const INDICATOR = /[-?:](?![^ \t\n])/y
const TAG_OR_ANCHOR = /![^ \t\n]*|[&*][\w-]*/y
const BLOCK_HEADER = /[|>][-+\d]*/y
/** A line that has nothing but breaks, of either kind. */
const EMPTY_LINE = /(?:[\x85\u2028\u2029]+\uffff)?(?:\n|$)/y
const END_OF_PLAIN = /:(?![^ \t\n])|[ \t]#|\n|$/g
const END_OF_PLAIN_IN_BRACKETS = /[,[\]{}]|:(?![^ \t\n])|[ \t\n]#|$/g

class Rewriter {
  readonly #text: string
  readonly #pieces: string[] = []
  #copied = 0
  #at = 0
  /** How many more characters may be added. Past that the text stays as it is, and the parser refuses it. */
  #room: number

  constructor(text: string) {
    this.#text = text
    this.#room = text.length + 2 ** 20
  }

  run(): string {
    const text = this.#text
    /** The column of the key or dash that the next value belongs to. */
    let parent = -1
    let lineStart = 0
    /** Where the node that may turn out to be a key began. */
    let node: number | undefined
    for (let tokens = 0; tokens < LIMITS.tokens; tokens++) {
      const gap = this.#take(BLANK)
      if (this.#at >= text.length) break
      if (gap.includes('\n')) [lineStart, node] = [this.#at - gap.length + gap.lastIndexOf('\n') + 1, undefined]
      const start = this.#at
      if (text[start] === '#') this.#comment()
      else if (start === lineStart && this.#take(DOCUMENT_MARKER)) parent = -1
      else if (this.#take(INDICATOR)) [parent, node] = [(node ?? start) - lineStart, undefined]
      else {
        node ??= start
        if (!this.#take(TAG_OR_ANCHOR)) this.#value(parent + 1)
      }
    }
    return this.#pieces.join('') + text.slice(this.#copied)
  }

  /** `indent` is the least that YAML 1.2 asks of the value's later lines. */
  #value(indent: number): void {
    const first = this.#text[this.#at]
    if (first === "'" || first === '"') this.#quoted(indent)
    else if (first === '[' || first === '{') this.#brackets(indent)
    else if (first === '|' || first === '>') this.#block(indent)
    else this.#plain(indent)
  }

  #quoted(indent: number): void {
    const isDouble = this.#text[this.#at++] === '"'
    const stops = isDouble ? /\\[^\n]|["\n]|$/g : /''?|\n|$/g
    for (;;) {
      const stop = this.#skipTo(stops)
      if (stop === "\\'") this.#replace(1, '')
      this.#at += stop.length
      if (stop === '\n') this.#indentLine(indent)
      else if (stop.length < 2) return
    }
  }

  #brackets(indent: number): void {
    let depth = 0
    do {
      const next = this.#text[this.#at] ?? ''
      if (next === '"' || next === "'") this.#quoted(indent)
      else if (next === '#') this.#comment()
      else if (' \t\n,:?[]{}'.includes(next)) {
        this.#at++
        if (next === '\n') this.#indentLine(indent)
        depth += Number(next === '[' || next === '{') - Number(next === ']' || next === '}')
      } else if (!this.#take(/![^ \t\n,[\]{}]*|[&*][\w-]*/y)) this.#plainInBrackets(indent)
    } while (depth > 0 && depth <= LIMITS.depth && this.#at < this.#text.length)
  }

  #plainInBrackets(indent: number): void {
    const start = this.#at
    this.#skipTo(END_OF_PLAIN_IN_BRACKETS)
    const end = this.#at
    for (const { index } of this.#text.slice(start, end).matchAll(/\n/g)) {
      this.#at = start + index + 1
      this.#indentLine(indent)
    }
    this.#at = end
  }

  /** Passes over the lines of a `|` or `>` text, in which a quote or a bracket opens nothing. */
  #block(least: number): void {
    const stated = /\d/.exec(this.#take(BLOCK_HEADER))
    if (this.#text[this.#at] === '#') this.#comment()
    this.#take(REST_OF_LINE)
    let indent = stated ? least - 1 + Number(stated[0]) : undefined
    const empty: number[] = []
    for (let spaces = this.#nextIndent(); spaces >= (indent ?? least); spaces = this.#nextIndent()) {
      this.#at++
      if (spaces !== Infinity) indent ??= spaces
      else if (/[^ \n]/.test(this.#text[this.#at] ?? '')) empty.push(this.#at)
      this.#take(REST_OF_LINE)
    }
    // An emitter does not indent a line that holds only a Unicode separator.
    const end = this.#at
    for (this.#at of empty) this.#indentLine(indent ?? least)
    this.#at = end
  }

  #plain(indent: number): void {
    this.#at++
    while (this.#skipTo(END_OF_PLAIN) === '\n' && this.#nextIndent() >= Math.max(indent, 1)) this.#at++
  }

  #comment(): void {
    if (/\S/.test(this.#text[this.#at - 1] ?? '')) this.#replace(0, ' ')
    this.#take(REST_OF_LINE)
  }

  /** At the end of a line: how far the next is indented. It is infinite for an empty line, and -1 at the file's end. */
  #nextIndent(): number {
    if (this.#at + 1 >= this.#text.length) return -1
    const spaces = this.#peek(SPACES, this.#at + 1).length
    return this.#peek(EMPTY_LINE, this.#at + 1 + spaces) ? Infinity : spaces
  }

  /** At the start of a line: brings it to `indent`. A document marker stays, since it ends the value in 1.1 too. */
  #indentLine(indent: number): void {
    const missing = indent - this.#peek(SPACES, this.#at).length
    if (missing <= 0 || this.#text[this.#at] === '\n' || this.#peek(DOCUMENT_MARKER, this.#at)) return
    if (missing <= this.#room) this.#replace(0, ' '.repeat(missing))
  }

  #replace(length: number, text: string): void {
    this.#pieces.push(this.#text.slice(this.#copied, this.#at), text)
    this.#copied = this.#at + length
    this.#room -= text.length
  }

  #peek(sticky: RegExp, at: number): string {
    sticky.lastIndex = at
    return sticky.exec(this.#text)?.[0] ?? ''
  }

  #take(sticky: RegExp): string {
    const found = this.#peek(sticky, this.#at)
    this.#at += found.length
    return found
  }

  /** Moves to the next match of a pattern that also matches the end of the text, and gives that match. */
  #skipTo(pattern: RegExp): string {
    pattern.lastIndex = this.#at
    const match = pattern.exec(this.#text)
    this.#at = match?.index ?? this.#text.length
    return match?.[0] ?? ''
  }
}
