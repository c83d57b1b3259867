import { Composer, CST, Lexer, type ParsedNode, Parser } from 'yaml'
import { type Json, parseJson } from '../../../core/json/values.ts'
import { LIMITS, TOO_DEEP, TOO_MANY_TOKENS } from '../../../core/limits.ts'
import { excerpt } from '../../../core/text/printable.ts'

// Drives the `yaml` package's stages by hand, to stop at the first fault and to bound the work that a file can cause.

export const RESTORE = 'If the file was cut short or edited, restore it or record it again.'

export type Refuse = (problem: string, offset: number) => Error

export type LongScalar = CST.FlowScalar | CST.BlockScalar

export interface Syntax {
  top: ParsedNode | null
  /** The long scalars, by offset. Their nodes are empty: see `textOfLong`. */
  long: Map<number, LongScalar>
  /** The values that were read as JSON, by offset. Their nodes are stand-ins. */
  json: Map<number, InlineJson>
}

const invalid = (refuse: Refuse, message: string, offset: number) =>
  // After a colon the parser quotes the file, which may hold a secret.
  refuse(`this is not valid YAML (${excerpt(message.split(/(?<! ): /)[0] ?? '')}). ${RESTORE}`, offset)

/** The one document of a file, with no scalar typed and no tag resolved. */
export function parseSyntax(text: string, refuse: Refuse): Syntax {
  rejectTokenFlood(text, refuse)
  const json = findInlineJson(text)
  const syntax = json.size > 0 ? parseWith(json, text, refuse) : undefined
  return syntax?.json.size === json.size ? syntax : parseWith(syntax?.json ?? json, text, refuse)
}

/** Gives in `json` those of `candidates` that were nodes. If any was not, the rest of the result is wrong. */
function parseWith(candidates: Syntax['json'], text: string, refuse: Refuse): Syntax {
  const syntax: Syntax = { top: null, long: new Map(), json: new Map() }
  for (const token of tokensOf(withStandIns(text, candidates), refuse)) {
    if (token.type === 'error') throw invalid(refuse, token.message, token.offset)
    if (token.type !== 'document' || !token.value) continue
    if (syntax.top) throw refuse('a second YAML document starts here. Keep one cassette in a file.', token.offset)
    lift(token.value, syntax, candidates)
    if (syntax.json.size < candidates.size) break
    // The package's own check for repeated keys is quadratic.
    const composer = new Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false })
    for (const { errors, contents } of composer.compose([token])) {
      if (errors[0]) throw invalid(refuse, errors[0].message, errors[0].pos[0])
      syntax.top = contents
    }
  }
  return syntax
}

function tokensOf(text: string, refuse: Refuse): CST.Token[] {
  const parser = new Parser()
  const tokens: CST.Token[] = []
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) if (tokens.push(token) && token.type === 'error') return tokens
    // The stack also holds the document and the current scalar.
    if (parser.stack.length > LIMITS.depth + 2) throw refuse(TOO_DEEP, parser.offset)
  }
  return [...tokens, ...parser.end()]
}

/** Lexing alone keeps nothing in memory. */
function rejectTokenFlood(text: string, refuse: Refuse): void {
  if (text.length < LIMITS.tokens / 2) return
  let tokens = 0
  let offset = 0
  for (const lexeme of new Lexer().lex(text)) {
    if (++tokens > LIMITS.tokens) throw refuse(TOO_MANY_TOKENS, offset)
    // A control character is the lexer's own marker, not part of the text.
    if (lexeme !== '\x1f') offset += lexeme.length
  }
}

const LONG = 200

/** Takes out of the composer's way what can be read quicker without it. */
function lift(token: CST.Token, syntax: Syntax, candidates: Syntax['json']): void {
  if ('items' in token) {
    for (const { value } of token.items) if (value) lift(value, syntax, candidates)
  } else if (token.type === 'scalar') {
    const json = token.source === STAND_IN ? candidates.get(token.offset) : undefined
    if (json) syntax.json.set(token.offset, json)
  } else if ((token.type === 'double-quoted-scalar' || token.type === 'block-scalar') && token.source.length >= LONG) {
    syntax.long.set(token.offset, { ...token })
    // As blank space after itself, the text keeps its place: the composer measures keys from where a value ends.
    const { offset, indent, source } = token
    if (token.type === 'block-scalar') token.props = [...token.props, { type: 'space', offset, indent, source }]
    else token.end = [{ type: 'space', offset, indent, source: source.slice(2) }, ...(token.end ?? [])]
    token.source = token.type === 'block-scalar' ? '' : '""'
  }
}

/** A line that `\` joins to the next one. Without these, what we quote is JSON. */
const JOINED_LINE = /(?<=\\n)\\\n *(?:\\( ))?/g

/** The package builds a quoted text a character at a time, which is slow, and holds 30 bytes for each until it is copied. */
export function textOfLong(token: LongScalar, refuse: Refuse): string {
  const asJson = token.type === 'double-quoted-scalar' ? parseJson(token.source.replace(JOINED_LINE, '$1')) : undefined
  if (typeof asJson === 'string') return asJson
  const { value } = CST.resolveAsScalar(token, true, (offset, _code, message) => {
    throw invalid(refuse, message, offset)
  })
  return token.type === 'block-scalar' ? value : structuredClone(value)
}

// JSON is valid YAML, and `JSON.parse` reads it some fifty times faster than the `yaml` package does.

export interface InlineJson {
  value: Json
  length: number
}

/**
 * The one-line JSON lists and objects that follow a key, by offset. Some may only look so, inside a longer text:
 * the caller must see that each turns out to be a node.
 */
function findInlineJson(text: string): Map<number, InlineJson> {
  const found = new Map<number, InlineJson>()
  for (let colon = text.indexOf(':'); colon >= 0; colon = text.indexOf(':', colon + 1)) {
    const start = colon + 2
    if (text[colon + 1] !== ' ' || (text[start] !== '{' && text[start] !== '[')) continue
    const end = text.indexOf('\n', start)
    if (end < 0) break
    const value = text[end - 1] === '}' || text[end - 1] === ']' ? parseJson(text.slice(start, end)) : undefined
    if (value !== undefined) found.set(start, { value, length: end - start })
    colon = end
  }
  return found
}

const STAND_IN = '_'

/** The text with a plain scalar of the same length in place of each, so that every offset stays right. */
function withStandIns(text: string, found: Map<number, InlineJson>): string {
  let result = ''
  let at = 0
  for (const [offset, { length }] of found) {
    result += text.slice(at, offset) + STAND_IN.padEnd(length)
    at = offset + length
  }
  return result + text.slice(at)
}
