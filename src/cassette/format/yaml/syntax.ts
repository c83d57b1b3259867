// Parses YAML text to nodes. It runs the `yaml` package's lexer, parser and composer one by one, so that it can stop at
// the first error and at a limit. Two kinds of value bypass the package, because it reads them slowly:
//
//   parameters: {"type":"object"}     one-line JSON is read by JSON.parse, and the package sees `parameters: _`
//   content: |                        a long scalar is lifted out of its token, and the composer sees an empty one
//     …200 characters or more…
//
// Both keep their length in the text, so every offset stays right. read.ts puts the values back, by offset.
import { Composer, CST, Lexer, type ParsedNode, Parser } from 'yaml'
import { type Json, parseJson } from '../../../core/json/values.ts'
import { LIMITS, TOO_DEEP, TOO_MANY_TOKENS } from '../../../core/limits.ts'
import { excerpt } from '../../../core/text/printable.ts'

/** The advice that ends an error about a damaged file. */
export const RESTORE = 'If the file was cut short or edited, restore it or record it again.'

/** Makes the error for a problem at an offset in the text. */
export type ErrorAt = (problem: string, offset: number) => Error

export type LongScalar = CST.FlowScalar | CST.BlockScalar

export interface Syntax {
  top: ParsedNode | null
  /** The long scalars, by offset. Their nodes are empty: see `textOfLong`. */
  long: Map<number, LongScalar>
  /** The values that were read as JSON, by offset. Their nodes are stand-ins. */
  json: Map<number, InlineJson>
}

const invalid = (errorAt: ErrorAt, message: string, offset: number) =>
  // After a colon the parser quotes the file, which may hold a secret.
  errorAt(`this is not valid YAML (${excerpt(message.split(/(?<! ): /)[0] ?? '')}). ${RESTORE}`, offset)

/** The one document of a file, with no scalar typed and no tag resolved. */
export function parseSyntax(text: string, errorAt: ErrorAt): Syntax {
  rejectTooManyTokens(text, errorAt)
  const json = findInlineJson(text)
  const syntax = json.size > 0 ? parseWith(json, text, errorAt) : undefined
  // What looked like JSON may be a line of a longer text. Then parse again, with only the real ones taken out.
  return syntax?.json.size === json.size ? syntax : parseWith(syntax?.json ?? json, text, errorAt)
}

/** Parses with stand-ins for `candidates`. The result is valid only if its `json` holds all of them. */
function parseWith(candidates: Syntax['json'], text: string, errorAt: ErrorAt): Syntax {
  const syntax: Syntax = { top: null, long: new Map(), json: new Map() }
  for (const token of tokensOf(withStandIns(text, candidates), errorAt)) {
    if (token.type === 'error') throw invalid(errorAt, token.message, token.offset)
    if (token.type !== 'document' || !token.value) continue
    if (syntax.top) throw errorAt('a second YAML document starts here. Keep one cassette in a file.', token.offset)
    lift(token.value, syntax, candidates)
    if (syntax.json.size < candidates.size) break
    // The package's own check for repeated keys is quadratic.
    const composer = new Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false })
    for (const { errors, contents } of composer.compose([token])) {
      if (errors[0]) throw invalid(errorAt, errors[0].message, errors[0].pos[0])
      syntax.top = contents
    }
  }
  return syntax
}

function tokensOf(text: string, errorAt: ErrorAt): CST.Token[] {
  const parser = new Parser()
  const tokens: CST.Token[] = []
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) if (tokens.push(token) && token.type === 'error') return tokens
    // The stack also holds the document and the current scalar.
    if (parser.stack.length > LIMITS.depth + 2) throw errorAt(TOO_DEEP, parser.offset)
  }
  return [...tokens, ...parser.end()]
}

/** Counts the tokens of a large file before parsing it. Lexing alone keeps nothing in memory. */
function rejectTooManyTokens(text: string, errorAt: ErrorAt): void {
  if (text.length < LIMITS.tokens / 2) return
  let tokens = 0
  let offset = 0
  for (const lexeme of new Lexer().lex(text)) {
    if (++tokens > LIMITS.tokens) throw errorAt(TOO_MANY_TOKENS, offset)
    // A control character is the lexer's own marker, not part of the text.
    if (lexeme !== '\x1f') offset += lexeme.length
  }
}

const LONG = 200

/** Moves the long scalars under `token` to `syntax.long`, and notes in `syntax.json` the stand-ins that are nodes. */
function lift(token: CST.Token, syntax: Syntax, candidates: Syntax['json']): void {
  if ('items' in token) {
    for (const { value } of token.items) if (value) lift(value, syntax, candidates)
  } else if (token.type === 'scalar') {
    const json = token.source === STAND_IN ? candidates.get(token.offset) : undefined
    if (json) syntax.json.set(token.offset, json)
  } else if ((token.type === 'double-quoted-scalar' || token.type === 'block-scalar') && token.source.length >= LONG) {
    syntax.long.set(token.offset, { ...token })
    // The composer works out offsets from lengths, so the text stays behind as a token of blank space.
    const { offset, indent, source } = token
    if (token.type === 'block-scalar') token.props = [...token.props, { type: 'space', offset, indent, source }]
    else token.end = [{ type: 'space', offset, indent, source: source.slice(2) }, ...(token.end ?? [])]
    token.source = token.type === 'block-scalar' ? '' : '""'
  }
}

/** A line break that `\` escapes. Once these are removed, a string that write.ts quoted is valid JSON. */
const JOINED_LINE = /\\\n(?<=(?:^|[^\\])(?:\\\\)*\\\n) *(?:\\( ))?/g

/**
 * The value of a long scalar. The package builds a quoted text a character at a time, which is slow and takes
 * 30 bytes a character until the text is copied. So JSON.parse is tried first, and the package's result is cloned.
 */
export function textOfLong(token: LongScalar, errorAt: ErrorAt): string {
  const asJson = token.type === 'double-quoted-scalar' ? parseJson(token.source.replace(JOINED_LINE, '$1')) : undefined
  if (typeof asJson === 'string') return asJson
  const { value } = CST.resolveAsScalar(token, true, (offset, _code, message) => {
    throw invalid(errorAt, message, offset)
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
