// Writes YAML. The `yaml` package's own writer loses whitespace from some strings, so this one picks for each string
// a style that survives a parser, Prettier, and an editor that trims lines:
//
//   model: gpt-5              plain, when no reader could take it for anything else
//   content: |                a block, for prose and code
//     Two
//     lines
//   text: "trailing space "   quoted, for the rest
import { isExactNumber, isObject, type Json } from '../../../core/json/values.ts'
import { unicodeEscape } from '../../../core/text/printable.ts'
import { ContentNames } from '../names.ts'

/** Characters that YAML forbids or that editors mangle, and lone surrogates. */
export const FRAGILE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff\p{Surrogate}]/u
const EVERY_FRAGILE = new RegExp(FRAGILE, 'gu')

const PLAIN = /^[A-Za-z_/](?:[\w./()'?!=&%@+;,-]|:(?=\S)| (?=[\w/(']))*$/
/** Words that YAML 1.1 tools, which may reformat the file, read as something else. */
const RESERVED = /^(?:y|n|yes|no|on|off|true|false|null|e[-+]?\d+|[_\d.]+)$/i
/**
 * A block keeps neither a blank last line, nor spaces at the end of a line once an editor has trimmed it.
 * A blank start needs an indentation indicator, which Prettier gets wrong.
 */
const UNFIT_FOR_BLOCK = /^\s|[^\S\n](?:\n|$)|\n\n$/
const SHORT = 72
/** A string this long is written once, and aliased where it comes again. */
const ALIASED_LENGTH = 256

/** A value with a comment on the line before its key. */
export class Commented {
  readonly comment: string
  readonly value: Yaml

  constructor(comment: string, value: Yaml) {
    this.comment = comment
    this.value = value
  }
}

/** A text that may have a line of megabytes, as a batch of embeddings has. */
export class Folded {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

export type Yaml = Json | Commented | Folded | Yaml[] | { [key: string]: Yaml | undefined }

/** Members that are nested more than `structure` levels deep may be written as JSON, on one line. */
export function writeYaml(root: Record<string, Yaml | undefined>, structure: number): string {
  const lines: string[] = []
  const firstUse = new Map<string, { line: number; column: number; anchor?: string }>()
  const anchors = new ContentNames()

  /** `head` is the start of the line: indentation, and `key: ` or `- `. `indent` is for the lines below it. */
  function write(head: string, value: Yaml, indent: string, depth: number): void {
    if (value instanceof Folded) {
      const isLong = value.text.length > FOLDED_FROM && value.text.split('\n').some((it) => it.length > FOLDED_FROM)
      if (isLong) lines.push(head + joined(foldedLines(value.text), indent))
      else writeString(head, value.text, indent)
      return
    }
    const members = Array.isArray(value) ? value : isObject(value) ? definedEntries(value) : undefined
    if (typeof value === 'string') writeString(head, value, indent)
    else if (!members) lines.push(head + numberOrConstant(value as Json))
    else if (members.length === 0) lines.push(head + (Array.isArray(value) ? '[]' : '{}'))
    else {
      // The first member of a list's item shares the line of the dash.
      const afterDash = head.endsWith('- ')
      if (!afterDash && head !== '') lines.push(head.trimEnd())
      // Dashes go right under their key, which saves two bytes on most lines of a cassette.
      const margin = Array.isArray(value) && !afterDash ? indent.slice(2) : indent
      for (const [i, member] of members.entries()) {
        const lead = afterDash && i === 0 ? head : margin
        if (Array.isArray(value)) write(`${lead}- `, member, `${margin}  `, depth + 1)
        else writeMember(lead, ...(member as [string, Yaml]), margin, depth + 1)
      }
    }
  }

  function writeMember(lead: string, key: string, member: Yaml, indent: string, depth: number): void {
    if (member instanceof Commented) lines.push(`${indent}# ${member.comment.replace(EVERY_FRAGILE, '')}`.trimEnd())
    const name = inline(key)
    // YAML limits a key on the value's line to 1024 characters.
    const head = name.length > 1000 ? `${lead}? ${name}\n${indent}: ` : `${lead}${name}: `
    const json = depth > structure && oneLineJson(member as Json)
    if (json) lines.push(head + json)
    else write(head, member instanceof Commented ? member.value : member, `${indent}  `, depth)
  }

  function writeString(head: string, text: string, indent: string): void {
    const first = text.length >= ALIASED_LENGTH ? firstUse.get(text) : undefined
    if (first) {
      if (!first.anchor) {
        first.anchor = anchors.nameOf(text, 'text')
        const line = lines[first.line] as string
        lines[first.line] = `${line.slice(0, first.column)}&${first.anchor} ${line.slice(first.column)}`
      }
      lines.push(`${head}*${first.anchor}`)
      return
    }
    if (text.length >= ALIASED_LENGTH) firstUse.set(text, { line: lines.length, column: head.length })
    const wantsBlock = text.includes('\n') || (text.length > SHORT && !/^\w+:\/\/\S*$/.test(text)) || text.includes('"')
    if (!wantsBlock || UNFIT_FOR_BLOCK.test(text) || FRAGILE.test(text)) lines.push(head + inLines(text, indent))
    else {
      const body = text.endsWith('\n') ? text.slice(0, -1) : text
      lines.push(`${head}|${body === text ? '-' : ''}`, indent + body.replace(/\n(?!\n)/g, `\n${indent}`))
    }
  }

  write('', root, '', 0)
  return `${lines.join('\n')}\n`
}

const LONGEST_LINE = 1500
const LONGEST_LABEL = 240

/** A schema or a tool call is more structure than prose. As JSON it takes a line for twenty, and is far quicker to read. */
function oneLineJson(value: Json): string | undefined {
  let nodes = 0
  const fits = (part: Json | undefined): boolean => {
    if (++nodes > LONGEST_LINE / 2) return false
    if (typeof part === 'string') return part.length <= LONGEST_LABEL
    if (Array.isArray(part) || isObject(part)) return Object.values(part).every(fits)
    return part === undefined || numberOrConstant(part) === JSON.stringify(part)
  }
  const json = fits(value) && nodes > 4 ? JSON.stringify(value) : ''
  return json.length > LONGEST_LINE || FRAGILE.test(json) ? undefined : json
}

function definedEntries(value: object): [string, Yaml][] {
  return Object.entries(value).filter(([, member]) => member !== undefined)
}

const quoted = (text: string) => JSON.stringify(text).replace(EVERY_FRAGILE, unicodeEscape)

function inline(text: string): string {
  return text.length <= 1000 && PLAIN.test(text) && !RESERVED.test(text) ? text : quoted(text)
}

/** In quotes, a text still gets a line of the file for each of its own: `\` at the end of a line joins it to the next. */
function inLines(text: string, indent: string): string {
  if (text.length <= SHORT || !text.includes('\n')) return inline(text)
  return joined(text.split(/(?<=\n)/), indent)
}

function joined(parts: string[], indent: string): string {
  const lines = parts.map((line) => quoted(line).slice(1, -1).replace(/^ /, '\\ '))
  return `"${lines.join(`\\\n${indent}`).replace(/^\\ /, ' ')}"`
}

const FOLDED_FROM = 16_000
const FOLDED_WIDTH = 2000
/** A shorter item of a list shares its line with the next. */
const SHORTEST_ITEM = 200

/**
 * Each item of a JSON list starts a line, so that a new vector changes no line of the others. A long item is cut after
 * a comma, or in base64 anywhere.
 */
function foldedLines(text: string): string[] {
  const lines: string[] = []
  for (let at = 0; at < text.length; at += (lines.at(-1) as string).length) {
    const rest = text.slice(at, at + FOLDED_WIDTH)
    const newline = rest.indexOf('\n') + 1
    const item = rest.slice(SHORTEST_ITEM).search(/[\]}],/)
    const comma = rest.lastIndexOf(',') + 1
    // Neither half of a surrogate pair, nor a `{{`, may be cut.
    const anywhere = rest.replace(/(?:\{|[\ud800-\udbff])$/, '').length
    const ends = [newline, item < 0 ? 0 : SHORTEST_ITEM + item + 2].filter(Boolean)
    const full = rest.length < FOLDED_WIDTH ? rest.length : comma > SHORTEST_ITEM ? comma : anywhere
    lines.push(rest.slice(0, ends.length > 0 ? Math.min(...ends) : full))
  }
  return lines
}

function numberOrConstant(value: Json): string {
  if (Object.is(value, -0)) return '-0.0'
  // YAML 1.1 takes an exponent for a number only after a decimal point.
  return isExactNumber(value) ? value.rawJSON : JSON.stringify(value).replace(/^(-?\d+)e/, '$1.0e')
}
