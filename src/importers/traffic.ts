// Checks a stored exchange and undoes what the recorder did to it: compression, placeholder hosts, dropped headers.
import { isUtf8 } from 'node:buffer'
import { codingByMagic } from '../core/decompress.ts'
import { findPastLimits } from '../core/json/file.ts'
import {
  BadEntry,
  EMPTY,
  type HeaderList,
  headerValue,
  inflatedBody,
  type LeftOut,
  requiredText,
  type StoredExchange,
  textOf,
} from './format.ts'

/** One HTTP exchange that something else recorded. */
export interface Traffic {
  method: string
  url: string
  requestHeaders: HeaderList
  requestBody: Uint8Array | null
  status: number
  responseHeaders: HeaderList
  /** Decompressed. */
  responseBody: Uint8Array
}

/** Records a loss that the user should hear of, in words that follow a count. */
export type Warn = (warning: string) => void

/** Why a sound entry is no HTTP exchange that can be replayed. One such entry should not cost the rest of the file. */
export function whyNoExchange(url: unknown, status: unknown): LeftOut | undefined {
  const code = Number(textOf(status) || Number.NaN)
  const isOtherScheme = /^(?!https?:)[a-z][a-z\d+.-]*:/i.test(textOf(url) ?? '')
  if (isOtherScheme || code === 101) return 'not HTTP (such as data: or a WebSocket)'
  if (code === 100 || code <= 0) return 'with no response (blocked, failed or cancelled)'
  // Some sites answer 999, which `Response` refuses.
  return code > 599 ? 'with a status above 599' : undefined
}

/** Checks and decodes what any of the formats stored. */
export function trafficOf(stored: StoredExchange, warn: Warn): Traffic {
  const method = requiredText(stored.method, 'request method').toUpperCase()
  if (!/^[A-Z-]+$/.test(method)) throw new BadEntry('has a request method that is not one')
  const url = urlOf(requiredText(stored.url, 'request URL'), warn)
  const status = statusOf(stored.status)
  if (stored.requestBody === null) warn('whose request body was not saved, so the request will not match on replay')

  const request = decoded(stored.requestBody ?? EMPTY, stored.requestHeaders)
  if (/^\s*[[{]/.test(request.body.toString('latin1', 0, 64)) && findPastLimits(request.body.toString('latin1'))) {
    throw new BadEntry('has a request body past the limits on nesting and tokens')
  }
  // A browser saves its cached copy with a 304, which was never sent and which `Response` refuses.
  const hasBody = method !== 'HEAD' && ![204, 205, 304].includes(status)
  const response = decoded(hasBody ? stored.responseBody : EMPTY, stored.responseHeaders)
  return {
    method,
    url,
    requestHeaders: request.headers,
    requestBody: request.body.length > 0 ? request.body : null,
    status,
    responseHeaders: withContentType(response.headers, response.body),
    responseBody: response.body,
  }
}

function statusOf(stored: unknown): number {
  const text = textOf(stored) ?? ''
  if (/^[2-5]\d\d$/.test(text)) return Number(text)
  throw new BadEntry(text ? 'has a response status outside 200 to 599' : 'has no response status')
}

/** A filter's stand-in for a host or a base URL: `<API_BASE>`, `{{host}}`, `${REGION}`. */
const FILTERED_ORIGIN = /^(?:https?:\/\/[^/]*[<{[*][^/]*|[<{[$][^/]*)/i

function urlOf(stored: string, warn: Warn): string {
  const isFiltered = FILTERED_ORIGIN.test(stored) && !/^https?:\/\/\[[\da-f:.]+\]/i.test(stored)
  // Replay does not compare a loopback host, so the request matches whatever the real one is.
  const url = URL.parse(isFiltered ? stored.replace(FILTERED_ORIGIN, 'http://localhost') : stored)
  if (!url || !/^https?:$/.test(url.protocol)) throw new BadEntry('has a request URL that is not an HTTP address')
  if (isFiltered) warn('whose host was a placeholder, and is now localhost')
  // Neither is part of the address that is sent. Ruby's WebMock writes basic credentials there.
  url.hash = url.username = url.password = ''
  return url.href
}

const TRANSFER_HEADERS = ['content-encoding', 'content-length', 'transfer-encoding']

function decoded(stored: Buffer, headers: HeaderList): { body: Buffer; headers: HeaderList } {
  return {
    body: decompressedBody(stored, headerValue(headers, 'content-encoding'), headerValue(headers, 'content-type')),
    headers: headers.filter(([name]) => !TRANSFER_HEADERS.includes(name)),
  }
}

/** Some projects drop or redact every header, but SDKs choose how to read a reply by this one. */
function withContentType(headers: HeaderList, body: Buffer): HeaderList {
  if (headerValue(headers, 'content-type').includes('/')) return headers
  const others = headers.filter(([name]) => name !== 'content-type')
  const type = contentTypeOf(body.toString('latin1', 0, 65_536))
  return type ? [...others, ['content-type', type]] : others
}

function contentTypeOf(start: string): string | undefined {
  if (/^\s*(data|event|id|retry)?:/.test(start)) return 'text/event-stream'
  if (/^\{.*\}\r?\n\{/.test(start)) return 'application/x-ndjson'
  if (/^\s*[[{]/.test(start)) return 'application/json'
  return /^\0.{11,80}:(event|message)-type/s.test(start) ? 'application/vnd.amazon.eventstream' : undefined
}

const MAX_LAYERS = 4

/**
 * A body as the client saw it. The header is only a hint: many recorders store the plain body and keep the header,
 * and some keep the compressed body and drop or redact the header.
 */
function decompressedBody(stored: Buffer, contentEncoding: string, contentType: string): Buffer {
  const expectsText = /^text\/|json|xml/i.test(contentType)
  const labels = contentEncoding.toLowerCase().match(/[^\s,]+/g) ?? []
  const layers = labels.filter((label) => label !== 'identity').reverse()
  if (layers.length > MAX_LAYERS) throw new BadEntry(`has a body that is compressed over ${MAX_LAYERS} times`)
  if (layers.length === 0 && expectsText) layers.push('unlabelled')
  return layers.reduce((body, label) => unwrap(body, label, expectsText), stored)
}

function unwrap(body: Buffer, label: string, expectsText: boolean): Buffer {
  const announced = codingByMagic(body)
  const coding = announced ?? (label === 'br' || label === 'deflate' ? label : undefined)
  // Some plain texts happen to be valid Brotli, so trying to decompress is no test.
  if (!coding || isText(body)) return body
  const plain = inflatedBody(body, coding)
  if (plain) return plain
  if (announced || expectsText) throw new BadEntry(`has a damaged ${coding} body`)
  return body
}

function isText(body: Buffer): boolean {
  return isUtf8(body) && !/[\0-\x08\x0e-\x1a]/.test(body.toString('latin1', 0, 4096))
}
