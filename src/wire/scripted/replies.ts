// Replies that a test writes by hand, and their encoding as the bytes that a wire's provider would send.
import { hash } from 'node:crypto'
import type { Json } from '../../core/json/values.ts'
import { checkOptions, checkValue, is, type Rule, required, rule } from '../../core/validate.ts'
import type { ReplyContent, Wire } from '../contract.ts'
import { completionResponse, type Usage } from '../model/completion.ts'
import { jsonText } from '../model/messages.ts'
import { type WireName, wireNamed } from '../registry.ts'

/** A tool call that a scripted model makes. */
export interface ScriptedCall {
  /** The tool's name. */
  name: string
  /** A string is sent as that raw text, so it can be JSON that is broken. */
  arguments?: Json
  /** In place of `arguments`: makes it a custom tool call, which takes free text. */
  input?: string
  /** By default one is made up. */
  id?: string
}

/** One reply of a scripted model, in full. */
export interface ScriptedTurn {
  /** What the model says. */
  text?: string | null
  /** What the model thinks first. */
  reasoning?: string | null
  /** The tools that it calls. */
  toolCalls?: ScriptedCall[]
  /** Counts that are left out are estimated. */
  usage?: Partial<Usage>
  /** By default `tool_use` when there are calls, and `end_turn` otherwise. */
  stop?: ReplyContent['stop']
  /** By default the model that a scripted server was asked for, or `scripted`. */
  model?: string
  /** The reply's id. By default one is made up. */
  id?: string
  /** An HTTP error or, with `afterEvents`, an error that many events into a stream whose status is 200. */
  error?: { status: number; message: string; afterEvents?: number }
  /** Ends a stream after this many events, with no error. */
  cutAfterEvents?: number
  /** More response headers, such as `retry-after`. */
  headers?: Record<string, string>
}

/** What a scripted model says in one reply. A string is its text. */
export type ScriptedReply = string | ScriptedTurn

/** How a scripted reply is sent. */
export interface EncodeOptions {
  /** The request's URL, on wires where the format depends on it. */
  url?: string | URL | undefined
  /** Whether the reply is a stream of events or one JSON document. */
  stream: boolean
  /** Cuts a text into deltas. By default they are about a word long. */
  split?: ((text: string) => string[]) | undefined
  /** What the ids are derived from. By default the reply itself, so that equal replies are equal bytes. */
  seed?: string | undefined
}

export interface EncodedReply {
  status: number
  headers: Record<string, string>
  frames: Uint8Array[]
}

/** `null` is taken too, so that parts of a `CompletionResponse` can be passed on as they are. */
const orNull = ({ expected, fits }: Rule) => rule(expected, (value) => value === null || fits(value))
const COUNT = is.wholeNumber(0)

const TURN_RULES = {
  text: orNull(is.string),
  reasoning: orNull(is.string),
  toolCalls: is.listOf('{ name, arguments }', is.object),
  usage: orNull(is.object),
  stop: is.oneOf(['end_turn', 'tool_use', 'max_tokens']),
  model: orNull(is.string),
  id: orNull(is.string),
  error: is.object,
  cutAfterEvents: COUNT,
  headers: is.object,
}
const CALL_RULES = {
  name: required(is.string),
  arguments: rule('JSON', () => true),
  input: is.string,
  id: orNull(is.string),
}
const NO_ARGUMENTS = rule('left out when there is an input', (value) => value === undefined)
const USAGE_RULES = {
  prompt_tokens: COUNT,
  completion_tokens: COUNT,
  total_tokens: COUNT,
  cache_read_tokens: orNull(COUNT),
  cache_write_tokens: orNull(COUNT),
  reasoning_tokens: orNull(COUNT),
}
const ERROR_RULES = {
  status: required(rule('from 400 to 599', (value) => is.wholeNumber(400).fits(value) && (value as number) < 600)),
  message: required(is.string),
  afterEvents: COUNT,
}

/** A reply as an object, checked. A mistake in it would otherwise show up as a model that says nothing. */
export function scriptedTurn(reply: ScriptedReply): ScriptedTurn {
  if (typeof reply === 'string') return { text: reply }
  checkValue(
    'A scripted reply',
    'it',
    reply,
    rule('a string, or an object such as { text, toolCalls }', is.object.fits),
  )
  checkOptions('A scripted reply', reply, TURN_RULES)
  for (const call of reply.toolCalls ?? []) {
    checkOptions("A scripted reply's tool call", call, CALL_RULES)
    if (call.input !== undefined) checkValue("A scripted reply's tool call", 'arguments', call.arguments, NO_ARGUMENTS)
  }
  if (reply.usage) checkOptions("A scripted reply's usage", reply.usage, USAGE_RULES)
  if (reply.error) checkOptions("A scripted reply's error", reply.error, ERROR_RULES)
  return reply
}

const byWord = (text: string) => text.match(/\s?[\p{L}\p{N}]{1,12}|[^\p{L}\p{N}\s]{1,4}|\s+/gu) ?? []

export function encodeReply(
  wire: Wire,
  reply: ScriptedReply,
  options: EncodeOptions,
  userAgent?: string,
): EncodedReply {
  const turn = scriptedTurn(reply)
  const { encoder } = wire
  const { error } = turn
  const encoded = (status: number, contentType: string, frames: Uint8Array[], headers = {}) => ({
    status,
    headers: { 'content-type': contentType, ...headers, ...Object.fromEntries(new Headers(turn.headers)) },
    frames,
  })
  if (error && (error.afterEvents === undefined || !options.stream)) {
    const { headers, body } = encoder.httpError(error.status, error.message)
    return encoded(error.status, 'application/json', [Buffer.from(JSON.stringify(body))], headers)
  }
  const url = new URL(options.url ?? usualUrl(wire, options.stream))
  const content = contentOf(wire, turn, options.seed ?? JSON.stringify(turn))
  if (!options.stream)
    return encoded(200, 'application/json', [Buffer.from(JSON.stringify(encoder.document(content, url)))])
  const events = encoder.events(content, options.split ?? byWord, url, userAgent)
  // An error after the last event would come too late for anyone to read it.
  if (error)
    events.splice(
      Math.min(error.afterEvents ?? 0, events.length - 1),
      Infinity,
      encoder.streamError(error.status, error.message),
    )
  const framing = encoder.framing(url)
  return encoded(200, framing.contentType, framing.write(events).slice(0, turn.cutAfterEvents))
}

/** The URL that the vendor's SDK would call. */
function usualUrl(wire: Wire, stream: boolean): string {
  const request = {
    model: 'scripted',
    system: null,
    messages: [],
    tools: [],
    stream,
    outputSchema: null,
    previous: null,
    options: {},
  }
  return wire.writeRequest(request, { baseUrl: wire.client.baseUrl, apiKey: undefined }).url
}

function contentOf(wire: Wire, turn: ScriptedTurn, seed: string): ReplyContent {
  const prefixes = wire.encoder.idPrefixes ?? { reply: 'resp_', call: 'call_' }
  const idOf = (what: string | number) => hash('sha256', `${what} ${seed}`, 'base64').replace(/\W/g, '').slice(0, 24)
  const calls = (turn.toolCalls ?? []).map((call, i) => ({
    id: call.id ?? prefixes.call + idOf(i),
    name: call.name,
    ...(call.input === undefined
      ? { arguments: call.arguments ?? {} }
      : { arguments: { input: call.input }, input: call.input }),
  }))
  const said = [turn.reasoning, turn.text, ...calls.map((call) => call.name + jsonText(call.arguments))].join('')
  const { cache_read_tokens: read, cache_write_tokens: written, reasoning_tokens: reasoning } = turn.usage ?? {}
  const estimate = {
    prompt_tokens: 10 + (read ?? 0) + (written ?? 0),
    completion_tokens: Math.ceil(said.length / 4) + (reasoning ?? 0),
  }
  return {
    id: turn.id ?? prefixes.reply + idOf('reply'),
    model: turn.model ?? 'scripted',
    text: turn.text || null,
    reasoning: turn.reasoning || null,
    tool_calls: calls,
    usage: completionResponse({ usage: { ...estimate, ...turn.usage } }).usage as Usage,
    stop: turn.stop ?? (calls.length > 0 ? 'tool_use' : 'end_turn'),
  }
}

/**
 * A reply as the wire's provider would send it, one event to a chunk. It is streamed unless `stream` is false.
 *
 * @example
 * const fetch = async () => scriptedResponse('anthropic', { toolCalls: [{ name: 'read_file', arguments: { path } }] })
 * const client = new Anthropic({ apiKey: 'dummy', fetch })
 */
export function scriptedResponse(wire: WireName, reply: ScriptedReply, options: Partial<EncodeOptions> = {}): Response {
  checkOptions('scriptedResponse', options, {
    url: rule('a whole URL', (value) => URL.canParse(String(value))),
    stream: is.boolean,
    split: is.function,
    seed: is.string,
  })
  const { status, headers, frames } = encodeReply(wireNamed(wire), reply, {
    ...options,
    stream: options.stream ?? true,
  })
  return new Response(ReadableStream.from(frames), { status, headers })
}
