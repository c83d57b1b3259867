import * as fc from 'fast-check'
import { runAgent } from '../agent/run-agent.ts'
import type { Exchange, RecordedRequest, RecordedResponse } from '../cassette/exchange.ts'
import type { Json, JsonObject } from '../core/json.ts'
import type { Report, ReportUsage } from '../report/report.ts'
import type { Usage, WireName } from '../wire/completion.ts'
import { splitBody } from '../wire/framing/body-splitter.ts'
import { WIRES, wireNamed } from '../wire/registry.ts'
import { encodeReply, type ScriptedTurn } from '../wire/scripted.ts'

export const wireName = (): fc.Arbitrary<WireName> => fc.constantFrom(...WIRES.map(({ name }) => name))

/** Pieces that mean something to JSON, SSE, YAML, a terminal or the cassette format. */
const AWKWARD = [
  ...[
    '"',
    '\\',
    '\n',
    '\r\n',
    '\n\n',
    '\t',
    ' ',
    '  ',
    ': ',
    ' #',
    '- ',
    '---',
    '|',
    'data: ',
    '[DONE]',
    '<script>',
    '\x1b[31m',
  ],
  ...[
    '{{',
    '}}',
    '{{today}}',
    '{{!root}}',
    '§',
    '¶',
    '¬',
    '¤',
    '¤@0;',
    'é',
    '日本',
    '🙂',
    '\u2028',
    '\ufeff',
    '\x85',
    '\0',
    'no',
    '1.0',
  ],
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
function jsonObject(text = modelText()): fc.Arbitrary<JsonObject> {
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

const TOOL_NAMES = ['read_file', 'write_file', 'bash']

const tokens = fc.integer({ min: 1, max: 100_000 })

function usage(): fc.Arbitrary<Partial<Usage>> {
  return fc.record({ fresh: tokens, cached: fc.option(tokens), output: tokens }).map(({ fresh, cached, output }) => ({
    prompt_tokens: fresh + (cached ?? 0),
    completion_tokens: output,
    cache_read_tokens: cached,
  }))
}

/** One successful reply with text, tool calls or both. Give it to `scriptedResponse` or `startScriptedServer`. */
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

/** Cuts bytes anywhere, or text between its characters, taking `lengths` over and over. */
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

/** The Report that the run loop gives for a script, with tools that echo their arguments. */
export function reportOfScript(
  replies: ScriptedTurn[],
  run = runAgent,
  onCall?: (name: string, args: unknown) => void,
): Promise<Report> {
  let turn = 0
  const complete = async () => {
    const { text = null, toolCalls = [], usage } = replies[turn++] ?? {}
    return { text, tool_calls: toolCalls, usage, model: 'scripted', finish_reason: 'stop' }
  }
  return run({ provider: { complete }, prompt: 'Go.', tools: echoTools(onCall), maxTurns: replies.length })
}

export function echoTools(onCall?: (name: string, args: unknown) => void) {
  return TOOL_NAMES.map((name) => ({
    name,
    description: `The ${name} tool.`,
    parameters: { type: 'object' },
    execute(args: unknown) {
      onCall?.(name, args)
      return `${name} got ${JSON.stringify(args)}`
    },
  }))
}

/** A value that could be a credential: a token, or a passphrase with characters that need escaping. */
export function secretValue(): fc.Arbitrary<string> {
  const middle = fc.oneof(fc.stringMatching(/^[\w-]{8,30}$/), fc.stringMatching(/^[a-z "\\/+=&%é]{6,20}$/))
  return middle.map((text) => `Zq9${text}7Kx`)
}

const bytes = (text: fc.Arbitrary<string>) =>
  fc.oneof(
    fc.uint8Array({ minLength: 1, maxLength: 40 }),
    text.map((value) => new Uint8Array(Buffer.from(value))),
  )

function response(): fc.Arbitrary<RecordedResponse> {
  const ofModel = fc
    .tuple(wireName(), scriptedReply(), fc.boolean(), pieceLengths())
    .map(([wire, reply, stream, lengths]) =>
      encodeReply(wireNamed(wire), reply, { stream, split: (text) => cut(text, lengths) }),
    )
  const status = fc.constantFrom(200, 200, 404, 429)
  const headers = { 'content-type': 'text/event-stream' }
  const ofAnyBytes = fc.record({
    status,
    headers: fc.constant(headers),
    frames: fc.array(bytes(modelText()), { maxLength: 4 }),
  })
  const ofOddEvents = fc
    .array(
      fc.oneof(
        modelText(),
        jsonObject().map((data) => JSON.stringify(data)),
      ),
    )
    .map((events) => {
      const body = Buffer.from(events.map((data) => `data: ${data}\n\n`).join(''))
      return { status: 200, headers, frames: splitBody(headers['content-type'], body, false) }
    })
  const end = fc.constantFrom('complete', 'complete', 'reset', 'aborted', 'open')
  return fc
    .tuple(fc.oneof(ofModel, ofAnyBytes, ofOddEvents), fc.option(pieceLengths()), end)
    .map(([reply, waits, end]) => {
      const delays =
        waits && reply.frames.length > 0 ? reply.frames.map((_, i) => (waits[i % waits.length] ?? 1) - 1) : null
      return { ...reply, delays, end }
    })
}

/** Bodies that grow and change as a conversation's do, so that they are stored as deltas of every kind. */
function requests(): fc.Arbitrary<RecordedRequest[]> {
  const text = fc.oneof(
    modelText(),
    fc.string({ unit: 'binary', maxLength: 4 }),
    fc.constant('\ud800'),
    modelText().map((piece) => piece.repeat(90)),
  )
  const step = fc.record({
    from: fc.nat(),
    at: fc.nat(),
    drop: fc.nat(2),
    insert: fc.array(jsonObject(text), { maxLength: 2 }),
    append: fc.array(jsonObject(text), { maxLength: 2 }),
    note: fc.option(text),
    raw: fc.option(bytes(text), { freq: 2 }),
  })
  return fc.array(step, { minLength: 1, maxLength: 5 }).map((steps) => {
    const bodies: { system: string; messages: Json[] }[] = [{ system: 'You are careful. '.repeat(40), messages: [] }]
    return steps.map(({ from, at, drop, insert, append, note, raw }) => {
      const base = bodies[from % bodies.length] as (typeof bodies)[number]
      const messages = [...base.messages.toSpliced(at % (base.messages.length + 1), drop, ...insert), ...append]
      const place = at % base.system.length
      bodies.push({ system: base.system.slice(0, place) + (note ?? '') + base.system.slice(place), messages })
      const url = 'https://models.example/v1/chat/completions'
      return raw && at % 3 === 0 ? { method: 'PUT', url, bytes: raw } : { method: 'POST', url, json: bodies.at(-1) }
    })
  })
}

/** The exchanges of a cassette, with any bytes in them. */
export function exchanges(): fc.Arbitrary<Exchange[]> {
  return fc
    .tuple(requests(), fc.array(response(), { minLength: 1, maxLength: 3 }))
    .map(([sent, replies]) =>
      sent.map((request, i) => ({ request, response: replies[i % replies.length] as RecordedResponse })),
    )
}
