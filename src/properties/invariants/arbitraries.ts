import * as fc from 'fast-check'
import type { Json, JsonObject } from '../../core/json/values.ts'
import type { ReportUsage } from '../../report/schema/report.ts'
import type { Usage } from '../../wire/model/completion.ts'
import { WIRES, type WireName } from '../../wire/registry.ts'
import type { ScriptedTurn } from '../../wire/scripted/replies.ts'

/** The name of one of the wires. */
export const wireName = (): fc.Arbitrary<WireName> => fc.constantFrom(...WIRES.map(({ name }) => name))

/** Pieces that mean something to JSON, SSE, YAML, a terminal or the cassette format. */
// biome-ignore format: a table
const AWKWARD = [
  '"', '\\', '\n', '\r\n', '\n\n', '\t', ' ', '  ', ': ', ' #', '- ', '---', '|', 'data: ', '[DONE]', '<script>',
  '\x1b[31m', '{{', '}}', '{{today}}', '{{!root}}', '§', '¶', '¬', '¤', '¤@0;', 'é', '日本', '🙂', '\u2028', '\ufeff',
  '\x85', '\0', 'no', '1.0',
]

/** Well-formed text in any script, rich in the characters that parsers get wrong. */
export function modelText(): fc.Arbitrary<string> {
  const piece = fc.oneof(
    fc.constantFrom(...AWKWARD),
    fc.lorem({ maxCount: 3 }),
    fc.string({ unit: 'grapheme', maxLength: 3 }),
  )
  return fc.array(piece, { minLength: 1, maxLength: 6 }).map((pieces) => pieces.join('') || 'x')
}

/** JSON as it is after being sent once: without `-0`. */
export function jsonObject(text = modelText()): fc.Arbitrary<JsonObject> {
  const key = fc.oneof(fc.constantFrom('path', 'content', '__proto__', 'constructor', '0', ''), modelText())
  const { object } = fc.letrec<{ value: Json; object: JsonObject }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      text,
      fc.integer(),
      fc.double({ noNaN: true, min: -1e15, max: 1e15 }).map((value) => value + 0),
      fc.constantFrom(true, false, null),
      fc.array(tie('value'), { maxLength: 3 }),
      tie('object'),
    ),
    object: fc.array(fc.tuple(key, tie('value')), { maxLength: 3 }).map(Object.fromEntries),
  }))
  return object
}

export const TOOL_NAMES = ['read_file', 'write_file', 'bash']

const tokens = fc.integer({ min: 1, max: 100_000 })

function usage(): fc.Arbitrary<Partial<Usage>> {
  return fc.record({ fresh: tokens, cached: fc.option(tokens), output: tokens }).map(({ fresh, cached, output }) => ({
    prompt_tokens: fresh + (cached ?? 0),
    completion_tokens: output,
    cache_read_tokens: cached,
  }))
}

/**
 * One successful reply with text, tool calls or both, for `scriptedResponse` or `startScriptedServer`.
 * `calls` bounds the number of tool calls, by default from 0 to 3.
 */
export function scriptedReply(calls: { min?: number; max?: number } = {}): fc.Arbitrary<ScriptedTurn> {
  const call = fc.record({ name: fc.constantFrom(...TOOL_NAMES), arguments: jsonObject() }, { noNullPrototype: true })
  const parts = {
    text: fc.option(modelText()),
    reasoning: fc.option(modelText(), { freq: 2 }),
    toolCalls: fc.array(call, { minLength: calls.min ?? 0, maxLength: calls.max ?? 3 }),
    usage: usage(),
  }
  return fc
    .record(parts, { noNullPrototype: true })
    .map((reply) => (reply.toolCalls.length > 0 || reply.text?.trim() ? reply : { ...reply, text: 'Done.' }))
}

/** The replies of a whole run: some that call tools, then an answer. */
export function script(): fc.Arbitrary<ScriptedTurn[]> {
  const working = fc.array(scriptedReply({ min: 1 }), { maxLength: 3 })
  return fc.tuple(working, scriptedReply({ max: 0 })).map(([turns, answer]) => [...turns, answer])
}

/** The lengths of pieces to cut something into, with `cut`. */
export const pieceLengths = (): fc.Arbitrary<number[]> =>
  fc.array(fc.oneof(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 400 })), { minLength: 1, maxLength: 8 })

/**
 * Cuts bytes anywhere, or text between its characters, taking `lengths` over and over.
 *
 * @example
 * cut('abcdef', [1, 2]) // ['a', 'bc', 'd', 'ef']
 */
export function cut<T extends string | Uint8Array>(whole: T, lengths: number[]): T[] {
  const units = typeof whole === 'string' ? [...whole] : (whole as Uint8Array)
  const pieces: T[] = []
  for (let at = 0; at < units.length; ) {
    const piece = units.slice(at, at + (lengths[pieces.length % lengths.length] ?? 1))
    pieces.push((Array.isArray(piece) ? piece.join('') : piece) as T)
    at += piece.length
  }
  return pieces
}

/** A Report's token counts. */
export function reportUsage(): fc.Arbitrary<ReportUsage> {
  const [count, counter] = [fc.nat(1e9), fc.option(fc.nat(1e9))]
  return fc.record(
    {
      input_tokens: count,
      output_tokens: count,
      cache_read_tokens: counter,
      cache_creation_tokens: counter,
      reasoning_tokens: counter,
    },
    { noNullPrototype: true },
  )
}

/** A value that could be a credential: a token, or a passphrase with characters that need escaping. */
export function secretValue(): fc.Arbitrary<string> {
  const middle = fc.oneof(fc.stringMatching(/^[\w-]{8,30}$/), fc.stringMatching(/^[a-z "\\/+=&%é]{6,20}$/))
  return middle.map((text) => `Zq9${text}7Kx`)
}
