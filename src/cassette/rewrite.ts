// The one walk over the texts of an entry. Hiding secrets, placing placeholders and filling them all go through it.
// Each function gives back its input itself when there is nothing to change.
import type { Json } from '../core/json/values.ts'
import { AS_NAME, type Finder } from '../values/edit/edits.ts'
import { jsonRewriter, rewriteBytes, rewriteText } from '../values/edit/rewrite.ts'
import { rewriteFrames } from '../values/edit/rewrite-frames.ts'
import { forReaders } from '../values/placeholders.ts'
import { withoutUrlCredentials } from '../values/secrets/secrets.ts'
import { framingOf, searchableBody } from '../wire/framing/body-splitter.ts'
import { wireOf } from '../wire/registry.ts'
import {
  type Entry,
  type Exchange,
  exchangesOf,
  isExchange,
  type RecordedRequest,
  type RecordedResponse,
  type Recording,
  type ToolEntry,
} from './log.ts'

/** What to look for in each part of an entry. A wrapped tool's arguments count as a request. */
export interface Finders {
  request: Finder
  reply: Finder
  result: Finder
}

/** URLs also lose whatever still stands where a credential does. */
export function entryRewriter(finders: Finders): (entry: Entry) => Entry {
  const rewriteRequest = requestRewriter(finders.request)
  const rewriteArguments = jsonRewriter(finders.request)
  return (entry) => {
    if (!isExchange(entry)) {
      return rewriteOutcome(edited(entry, { args: rewriteArguments(entry.args) as Json[] }), finders.result)
    }
    const [request, response] = [rewriteRequest(entry.request), rewriteResponse(entry, finders.reply)]
    return edited(entry, {
      request: edited(request, { url: withoutUrlCredentials(request.url) }),
      response: edited(response, { headers: mapHeaders(response.headers, withoutUrlCredentials) }),
    })
  }
}

/** History that requests share is rewritten once. A host is left alone, since the URL must still parse. */
export function requestRewriter(find: Finder): (request: RecordedRequest) => RecordedRequest {
  const rewriteJson = jsonRewriter(find)
  return (request) => {
    const { url, headers, json, bytes } = request
    const [, origin = '', target = ''] = /^(\w+:\/\/[^/?#]*)?(.*)$/s.exec(url) ?? []
    return edited(request, {
      url: origin + rewriteText(target, find, wireOf(request) ? AS_NAME : ''),
      ...(headers && { headers: rewriteHeaders(headers, find) }),
      ...(json !== undefined && { json: rewriteJson(json) }),
      ...(bytes && { bytes: rewriteBytes(bytes, find) }),
    })
  }
}

export function rewriteResponse({ request, response }: Exchange, find: Finder): RecordedResponse {
  const wire = wireOf(request)
  const framing = framingOf(response.headers['content-type'], response.frames, wire !== undefined)
  const frames = rewriteFrames(response.frames, framing, wire, find)
  const isSame = frames.every((frame, i) => frame === response.frames[i])
  return edited(response, { ...rewriteHead(response, find), ...(!isSame && { frames }) })
}

const ADDRESS_HEADER = /location$|^link$|-url$/

/** A reply's headers and status text. */
export function rewriteHead(
  { headers, statusText }: RecordedResponse,
  find: Finder,
): Pick<RecordedResponse, 'headers' | 'statusText'> {
  return { headers: rewriteHeaders(headers, find), ...(statusText && { statusText: rewriteLine(statusText, find) }) }
}

function rewriteHeaders(headers: Record<string, string>, find: Finder): Record<string, string> {
  // Only an address is text of the app's. Elsewhere a plain word is HTTP's own, as in `text/plain`.
  return mapHeaders(headers, (value, name) => rewriteLine(value, find, ADDRESS_HEADER.test(name) ? '' : AS_NAME))
}

/** A line of HTTP's head can hold no character past Latin-1. */
function rewriteLine(line: string, find: Finder, key?: string): string {
  const rewritten = rewriteText(line, find, key)
  return rewritten === line ? line : rewritten.replace(/[^\0-\xff]+/g, encodeURI)
}

export function rewriteOutcome(entry: ToolEntry, find: Finder): ToolEntry {
  const rewrite = jsonRewriter(find)
  return edited(entry, {
    ...(entry.result !== undefined && { result: rewrite(entry.result) }),
    ...(entry.error && { error: rewrite(entry.error) as typeof entry.error }),
  })
}

/** A recording's entries for people and Reports. The placeholders stay: see `forReaders`. */
export function entriesAsWritten({ entries, variables }: Recording): Entry[] {
  const find = forReaders((name) => Object.hasOwn(variables, name))
  const rewriteRequest = requestRewriter(find)
  const rewriteTool = entryRewriter({ request: find, reply: find, result: find })
  return entries.map((entry) => {
    if (!isExchange(entry)) return rewriteTool(entry)
    if (entry.verbatim) return entry
    const response = searchableBody(entry.response).includes('{{') ? rewriteResponse(entry, find) : entry.response
    return edited(entry, { request: rewriteRequest(entry.request), response })
  })
}

export const exchangesAsWritten = (recording: Recording): Exchange[] =>
  exchangesOf({ entries: entriesAsWritten(recording) })

function mapHeaders(headers: Record<string, string>, rewrite: (value: string, name: string) => string) {
  return edited(headers, Object.fromEntries(Object.entries(headers).map(([name, it]) => [name, rewrite(it, name)])))
}

/** A copy with these members, or the object itself if it has them already. */
function edited<T extends object>(object: T, members: Partial<T>): T {
  const isSame = Object.entries(members).every(([key, value]) => object[key as keyof T] === value)
  return isSame ? object : { ...object, ...members }
}
