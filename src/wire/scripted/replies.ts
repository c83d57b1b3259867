import { hash } from 'node:crypto'
import { RespoolError } from '../../core/errors.ts'
import { isObject, type Json } from '../../core/json/values.ts'
import type { ReplyContent, Wire } from '../contract.ts'
import { completionResponse, type Usage } from '../model/completion.ts'
import { jsonText } from '../model/messages.ts'
import { type WireName, wireNamed } from '../registry.ts'

export interface ScriptedCall {
  name: string
  /** A string is sent as that raw text, so it can be JSON that is broken. */
  arguments?: Json
  id?: string
}

export interface ScriptedTurn {
  text?: string | null
  reasoning?: string | null
  toolCalls?: ScriptedCall[]
  /** Counts that are left out are estimated. */
  usage?: Partial<Usage>
  /** By default `tool_use` when there are calls, and `end_turn` otherwise. */
  stop?: ReplyContent['stop']
  model?: string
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

export interface EncodeOptions {
  /** The request's URL, on wires where the format depends on it. */
  url?: string | URL | undefined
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

const KEYS = ['text', 'reasoning', 'toolCalls', 'usage', 'stop', 'model', 'id', 'error', 'cutAfterEvents', 'headers']
const STOPS = ['end_turn', 'tool_use', 'max_tokens']

/** A reply in its long form. A mistake in it would otherwise show up as a model that says nothing. */
export function scriptedTurn(reply: ScriptedReply): ScriptedTurn {
  if (typeof reply === 'string') return { text: reply }
  const problem = problemWith(reply)
  if (problem) throw new RespoolError('usage', `A scripted reply ${problem}.`)
  return reply
}

function problemWith(turn: ScriptedTurn): string | undefined {
  if (!isObject(turn as unknown)) return 'must be a string, or an object such as { text, toolCalls }'
  const { text, reasoning, toolCalls = [], stop, error } = turn
  const unknown = Object.keys(turn).find((key) => !KEYS.includes(key))
  if (unknown) return `has no "${unknown}". Use: ${KEYS.join(', ')}`
  if (typeof (text ?? '') !== 'string' || typeof (reasoning ?? '') !== 'string')
    return 'needs strings as text and reasoning'
  if (!Array.isArray(toolCalls) || toolCalls.some((call) => typeof call?.name !== 'string')) {
    return 'needs toolCalls to be a list of { name, arguments }'
  }
  if (stop && !STOPS.includes(stop)) return `needs stop to be one of: ${STOPS.join(', ')}`
  if (error && !(error.status >= 400 && error.status < 600 && typeof error.message === 'string')) {
    return 'needs error to have a status from 400 to 599 and a message'
  }
  return undefined
}

const byWord = (text: string) => text.match(/\s?[\p{L}\p{N}]{1,12}|[^\p{L}\p{N}\s]{1,4}|\s+/gu) ?? []

export function encodeReply(wire: Wire, reply: ScriptedReply, options: EncodeOptions): EncodedReply {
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
  const events = encoder.events(content, options.split ?? byWord, url)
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
    arguments: call.arguments ?? {},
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

/** A reply as the wire's provider would send it, one event to a chunk. It is streamed unless `stream` is false. */
export function scriptedResponse(wire: WireName, reply: ScriptedReply, options: Partial<EncodeOptions> = {}): Response {
  const { status, headers, frames } = encodeReply(wireNamed(wire), reply, {
    ...options,
    stream: options.stream ?? true,
  })
  return new Response(ReadableStream.from(frames), { status, headers })
}
