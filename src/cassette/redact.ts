import { lineAt } from '../core/files.ts'
import { parseJson } from '../core/json/values.ts'
import type { Bindings } from '../values/bindings.ts'
import { type Finder, winners } from '../values/edit/edits.ts'
import { jsonRewriter, rewriteBytes, rewriteText, searchable } from '../values/edit/rewrite.ts'
import { rewriteFrames } from '../values/edit/rewrite-frames.ts'
import { unescaper } from '../values/placeholders.ts'
import {
  credentialsInHeaders,
  credentialsInJson,
  credentialsInText,
  credentialsInUrl,
} from '../values/secrets/credentials.ts'
import { Secrets } from '../values/secrets/secrets.ts'
import { framingOf } from '../wire/framing/body-splitter.ts'
import { wireOf } from '../wire/registry.ts'
import {
  type Exchange,
  isExchange,
  type RecordedRequest,
  type RecordedResponse,
  type Recording,
  type ToolRecord,
} from './log.ts'

/** The response headers that clients act on. The rest is noise that changes every time, or may be private. */
const KEPT_HEADERS = new Set([
  'content-type',
  'content-disposition',
  'content-range',
  'link',
  'location',
  'operation-location',
  'retry-after',
  'retry-after-ms',
  'www-authenticate',
  'mcp-protocol-version',
  'mcp-session-id',
  'x-amzn-errortype',
  'x-goog-upload-status',
  'x-goog-upload-url',
  'x-should-retry',
])

/** `extra` holds lower-case names. */
export function keptHeaders(
  headers: Iterable<[string, string]>,
  extra: readonly string[] = [],
): Record<string, string> {
  const named = [...headers].map(([name, value]) => [name.toLowerCase(), value] as const)
  return Object.fromEntries(named.filter(([name]) => KEPT_HEADERS.has(name) || extra.includes(name)))
}

/** Deep enough for the settings of a server-side tool, and not for the arguments in a conversation's history. */
const MODEL_CALL_LEVELS = 5
const OTHER_LEVELS = 6

export function learnFromRequest(
  secrets: Secrets,
  request: RecordedRequest,
  headers: Iterable<[string, string]>,
): void {
  const url = URL.parse(request.url)
  secrets.learn(credentialsInHeaders(headers))
  if (url) secrets.learn(credentialsInUrl(url))
  if (request.bytes) secrets.learn(credentialsInText(searchable(request.bytes).text))
  secrets.learn(credentialsInJson(request.json, wireOf(request) ? MODEL_CALL_LEVELS : OTHER_LEVELS))
}

/** A token exchange answers with credentials, also inside a wrapped tool. What a model says is never taken for one. */
function learnFromOutcome(secrets: Secrets, entry: Exchange | ToolRecord): void {
  secrets.learn(isExchange(entry) ? credentialsInResponse(entry) : credentialsInJson(entry.result, OTHER_LEVELS))
}

function credentialsInResponse({ request, response }: Exchange): string[] {
  const [body] = response.frames
  if (!body || response.frames.length > 1 || wireOf(request)) return []
  const { text } = searchable(body)
  const json = parseJson(text)
  return json === undefined ? credentialsInText(text) : credentialsInJson(json, OTHER_LEVELS)
}

export function rewriteResponse({ request, response }: Exchange, find: Finder): RecordedResponse {
  const wire = wireOf(request)
  const framing = framingOf(response.headers['content-type'], response.frames, wire !== undefined)
  const frames = rewriteFrames(response.frames, framing, wire, find)
  return { ...response, headers: rewriteAddresses(response.headers, find), frames }
}

const ADDRESS_HEADER = /location$|^link$|-url$/

/** Rewrites the headers that tell a client where to go next. */
export function rewriteAddresses(headers: Record<string, string>, find: Finder): Record<string, string> {
  // A header can hold no character past Latin-1.
  const rewrite = (address: string) => rewriteText(address, find).replace(/[^\0-\xff]+/g, encodeURI)
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [name, ADDRESS_HEADER.test(name) ? rewrite(value) : value]),
  )
}

/** Rewrites requests with one finder. A host is left alone, since it must still parse. */
export function requestRewriter(find: Finder, secrets: Secrets): (request: RecordedRequest) => RecordedRequest {
  const rewriteJson = jsonRewriter(find)
  return ({ method, url, json, bytes }) => {
    const [, origin = '', target = ''] = /^(\w+:\/\/[^/?#]*)?(.*)$/s.exec(secrets.scrubUrl(url)) ?? []
    return {
      method,
      url: origin + rewriteText(target, find),
      ...(json !== undefined && { json: rewriteJson(json) }),
      ...(bytes && { bytes: rewriteBytes(bytes, find) }),
    }
  }
}

/** Turns what really went by, in the order it started, into what may be stored: secrets and variables hidden. */
export function redact(log: readonly (Exchange | ToolRecord)[], bindings: Bindings): Recording {
  const { secrets } = bindings
  secrets.learnEnvironment()
  for (const entry of log) learnFromOutcome(secrets, entry)

  const hideRequest = requestRewriter(bindings.hideInRequest, secrets)
  const exchanges: Exchange[] = []
  const tools: ToolRecord[] = []
  for (const entry of log) {
    if (isExchange(entry)) {
      const request = hideRequest(entry.request)
      const headers = Object.entries(entry.response.headers).map(([name, value]) => [name, secrets.scrubUrl(value)])
      const response = { ...entry.response, headers: Object.fromEntries(headers) }
      exchanges.push({ request, response: rewriteResponse({ request: entry.request, response }, bindings.hideInReply) })
    } else {
      const args = entry.args.map(jsonRewriter(bindings.hideInRequest))
      tools.push(rewriteOutcome({ ...entry, args }, bindings.hideInResult))
    }
  }
  return { exchanges, tools, variables: bindings.variables }
}

export function rewriteOutcome(record: ToolRecord, find: Finder): ToolRecord {
  const rewrite = jsonRewriter(find)
  return {
    ...record,
    ...(record.result !== undefined && { result: rewrite(record.result) }),
    ...(record.error && { error: rewrite(record.error) as typeof record.error }),
  }
}

/**
 * A recording's exchanges for people and Reports. Placeholders stay, and text that only looks like one
 * loses the escape that tells them apart in the file.
 */
export function exchangesAsWritten({ exchanges, variables }: Pick<Recording, 'exchanges' | 'variables'>): Exchange[] {
  if (exchanges.every((exchange) => exchange.verbatim)) return exchanges
  const find = unescaper((name) => Object.hasOwn(variables, name))
  const rewriteRequest = requestRewriter(find, new Secrets())
  return exchanges.map((exchange) => {
    const escapes = !exchange.verbatim && Buffer.concat(exchange.response.frames).includes('{{!')
    const response = escapes ? rewriteResponse(exchange, find) : exchange.response
    return { ...exchange, request: rewriteRequest(exchange.request), response }
  })
}

/** The first entry that holds a value now known to be secret, or one that looks like a key, even across fragments. */
export function firstWithSecret(
  { exchanges, tools }: Pick<Recording, 'exchanges' | 'tools'>,
  secrets: Secrets,
): Exchange | ToolRecord | undefined {
  const scrubRequest = requestRewriter(secrets.find, secrets)
  const scrubJson = jsonRewriter(secrets.find)
  const inExchange = (exchange: Exchange) => {
    const { request, response } = exchange
    const { url, json, bytes } = scrubRequest(request)
    return (
      url !== request.url ||
      json !== request.json ||
      bytes !== request.bytes ||
      Object.values(response.headers).some((value) => secrets.scrubUrl(value) !== value) ||
      rewriteResponse(exchange, secrets.find).frames.some((frame, i) => frame !== response.frames[i])
    )
  }
  const inTool = (record: ToolRecord) => {
    const { result, error } = rewriteOutcome(record, secrets.find)
    return scrubJson(record.args) !== record.args || result !== record.result || error !== record.error
  }
  return exchanges.find(inExchange) ?? tools.find(inTool)
}

/** Lines that may hold a signed blob, in which a key's prefix can stand by chance. `firstWithSecret` reads those. */
const MAY_BE_OPAQUE = /¶|^\s*[\d-]+ \d+ |^\s*[\w+/=-]{72,}\s*$|signature|encrypted|redacted|\bdata\b/i

/** The first line of a cassette's text with a secret on it. This sees what reading skips: comments, and unknown keys. */
export function lineWithSecret(text: string, secrets: Secrets): number | undefined {
  const lineAround = (at: number) => /.*/.exec(text.slice(text.lastIndexOf('\n', at) + 1))?.[0] ?? ''
  const found = winners(secrets.find(text, 'text')).find(({ start }) => !MAY_BE_OPAQUE.test(lineAround(start)))
  return found && lineAt(text, found.start)
}
