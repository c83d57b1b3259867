import { Composer, CST, Lexer, type ParsedNode, Parser } from 'yaml'
import { invalidFile } from '../../core/errors.ts'
import { lineAt } from '../../core/files.ts'
import { LIMITS } from '../../core/limits.ts'
import { excerpt } from '../../core/printable.ts'
import { MAX_TOKENS, RESTORE, TOO_DEEP, TOO_MANY_TOKENS, type Tree } from './tree.ts'
import { asYaml12 } from './yaml-1-1.ts'
import { type Refuse, valuesOf } from './yaml-values.ts'

export function parseYamlTree(source: string, path: string): Tree {
  const text = asYaml12(source)
  const refuse: Refuse = (problem, offset) => invalidFile(path, problem, lineAt(text, offset))
  rejectTokenFlood(text, refuse)
  const quoted = new Map<number, string>()
  const { root, offsets } = valuesOf(compose(text, quoted, refuse), quoted, refuse)
  return { root, lineOf: (fields) => (offsets.has(fields) ? lineAt(text, offsets.get(fields) ?? 0) : undefined) }
}

/** The one document of the file. Reading stops at the first fault. */
function compose(text: string, quoted: Map<number, string>, refuse: Refuse): ParsedNode | null {
  const invalid = (message: string, offset: number) => {
    // After a colon the parser quotes the file, which may hold a secret.
    const reason = excerpt(message.split(': ')[0] ?? '')
    return refuse(`this is not valid YAML (${reason}). ${RESTORE}`, Math.min(offset, text.trimEnd().length))
  }
  let top: ParsedNode | null = null
  for (const token of syntaxOf(text, refuse)) {
    if (token.type === 'error') throw invalid(token.message, token.offset)
    if (token.type !== 'document' || !token.value) continue
    if (top) throw refuse('a second YAML document starts here. Keep one cassette in a file.', token.offset)
    extractLongQuotes(token, quoted, invalid)
    // The failsafe schema resolves no tag and types no scalar. The check for repeated keys is quadratic.
    const composer = new Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false })
    for (const { errors, contents } of composer.compose([token])) {
      if (errors[0]) throw invalid(errors[0].message, errors[0].pos[0])
      top = contents
    }
  }
  return top
}

/**
 * The parser builds a double-quoted text a character at a time, which holds some 30 bytes for each until the text is
 * first used. PyYAML writes every body with a non-ASCII character that way, so long ones are read and copied one by one.
 */
function extractLongQuotes(document: CST.Document, quoted: Map<number, string>, invalid: Refuse): void {
  CST.visit(document, ({ value }) => {
    if (value?.type !== 'double-quoted-scalar' || value.source.length < 1000) return
    const scalar = CST.resolveAsScalar(value, true, (offset, _code, message) => {
      throw invalid(message, offset)
    })
    quoted.set(value.offset, structuredClone(scalar.value))
    value.source = '""'
  })
}

/** The parser is fed by hand so that deep nesting is refused before anything recurses into it. */
function* syntaxOf(text: string, refuse: Refuse): Generator<CST.Token> {
  const parser = new Parser()
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme)
    // The stack also holds the document and the current scalar.
    if (parser.stack.length > LIMITS.depth + 2) throw refuse(TOO_DEEP, parser.offset)
  }
  yield* parser.end()
}

/** Lexing alone keeps nothing in memory. */
function rejectTokenFlood(text: string, refuse: Refuse): void {
  if (text.length < MAX_TOKENS / 2) return
  let tokens = 0
  let offset = 0
  for (const lexeme of new Lexer().lex(text)) {
    if (++tokens > MAX_TOKENS) throw refuse(TOO_MANY_TOKENS, offset)
    // A control character is the lexer's own marker, not part of the text.
    if (lexeme !== '\x1f') offset += lexeme.length
  }
}
