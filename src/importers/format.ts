// What each file in formats/ implements, and the helpers that it reads values, headers and bodies with.
// A format only finds the parts of an exchange in its tool's layout. traffic.ts then checks and decodes them.
import { type Coding, inflate } from '../core/decompress.ts'
import { invalidFile, RespoolError } from '../core/errors.ts'
import { isExactNumber } from '../core/json/values.ts'
import { LIMITS, mebibytes } from '../core/limits.ts'

/** One exchange as another tool stored it: nothing is checked or decompressed yet. */
export interface StoredExchange {
  method: unknown
  url: unknown
  requestHeaders: HeaderList
  /** `null` when the request had a body and the recorder did not keep it. */
  requestBody: Buffer | null
  status: unknown
  responseHeaders: HeaderList
  responseBody: Buffer
}

/** Why an entry is no exchange, in words that follow a count: "2 with no response". */
export type LeftOut = string

export const NO_RESPONSE_BODY: LeftOut = 'saved without the response body'

/** One tool's cassette layout. */
export interface Format {
  name: string
  /** The file's entries in the order that they were sent, or `undefined` if it is not in this format. */
  entries(root: unknown): unknown[] | undefined
  read(entry: Mapping, root: Mapping): StoredExchange | LeftOut
  /** The top-level key that the recorder writes last. YAML that is cut between entries is still valid. */
  closingKey?: (root: Mapping) => string | undefined
}

/** A mapping in another tool's file. Its values are JSON, or bytes where YAML said `!!binary`. */
export type Mapping = { [key: string]: unknown }

/** A file as plain data. */
export interface ParsedFile {
  root: unknown
  /** Whether the syntax would hide that the file's end is missing, as YAML's does. */
  mayBeCut?: boolean
  lineOf(fields: Mapping): number | undefined
}

/** What is wrong with one entry, in words that follow "entry 3 of this HAR file". The caller adds the path and the line. */
export class BadEntry extends Error {}

/** A sound file with no traffic to import. In a folder it is passed over. */
export class NothingToImport extends RespoolError {
  constructor(path: string, problem: string, line?: number) {
    super('invalid-file', invalidFile(path, problem, line).message)
  }
}

export function isMapping(value: unknown): value is Mapping {
  if (typeof value !== 'object' || value === null) return false
  return !Array.isArray(value) && !(value instanceof Uint8Array) && !isExactNumber(value)
}

export const asMapping = (value: unknown): Mapping => (isMapping(value) ? value : {})

export function requiredMapping(value: unknown, name: string): Mapping {
  if (isMapping(value)) return value
  throw new BadEntry(`has no ${name}`)
}

/** The two halves of an entry in the layout that the VCRs share. */
export function requestAndResponse(entry: Mapping): Record<'request' | 'response', Mapping> {
  return { request: requiredMapping(entry.request, 'request'), response: requiredMapping(entry.response, 'response') }
}

/** A scalar as text. Python and Ruby write even header names as binary when they held them as bytes. */
export function textOf(value: unknown): string | undefined {
  if (Buffer.isBuffer(value)) return value.toString()
  if (isExactNumber(value)) return value.rawJSON
  return typeof value === 'object' || value === undefined ? undefined : String(value)
}

export function requiredText(value: unknown, name: string): string {
  const text = textOf(value)
  if (text) return text
  throw new BadEntry(`has no ${name}`)
}

export type HeaderList = [string, string][]

/** Leaves out HTTP/2's pseudo-headers, which browsers list with the rest. */
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/

/** Headers from pairs whose value is one text or a list of them. */
export function headerList(pairs: [unknown, unknown][]): HeaderList {
  return pairs.flatMap(([key, values]) => {
    const name = textOf(key)?.toLowerCase() ?? ''
    if (!HEADER_NAME.test(name)) return []
    // Browsers join repeated headers with line breaks.
    const lines = [values].flat(2).flatMap((value) => textOf(value)?.split(/[\r\n\0]+/) ?? [])
    return lines.map((line): [string, string] => [name, byteString(line.trim())])
  })
}

export const headerMap = (value: unknown): HeaderList => headerList(Object.entries(asMapping(value)))

export function headerValue(headers: HeaderList, name: string): string {
  return headers.flatMap(([key, value]) => (key === name ? [value] : [])).join(', ')
}

/** `fetch` takes header values as one byte a character. */
function byteString(text: string): string {
  return /[^\0-\xff]/.test(text) ? Buffer.from(text).toString('latin1') : text
}

export const EMPTY: Buffer = Buffer.alloc(0)

/** A body stored as text or as binary. An absent one is empty. */
export function storedBody(value: unknown): Buffer {
  if (Buffer.isBuffer(value)) return value
  const text = textOf(value ?? '')
  if (text === undefined) throw new BadEntry('has a body that is neither text nor binary')
  return Buffer.from(text)
}

/** A body that the recorder parsed as JSON. Its original spacing is gone. */
export function parsedBody(value: unknown): Buffer {
  return Buffer.from(JSON.stringify(value))
}

/** `undefined` if the bytes are damaged. */
export function inflatedBody(bytes: Buffer, coding: Coding): Buffer | undefined {
  const plain = inflate(bytes, coding, LIMITS.bodyBytes)
  if (plain !== 'too-big') return plain === 'damaged' ? undefined : plain
  throw new BadEntry(`has a body that decompresses past the limit of ${mebibytes(LIMITS.bodyBytes)}`)
}

export function formBody(fields: [string, unknown][]): Buffer {
  const pairs = fields.flatMap(([name, values]) => [values].flat().map((value) => [name, textOf(value) ?? '']))
  return Buffer.from(new URLSearchParams(pairs as [string, string][]).toString())
}

// `Buffer.from` skips or stops at what it cannot decode, which would turn damage into a wrong body.

export function decodeBase64(text: string): Buffer | undefined {
  const digits = text.replace(/\s+/g, '')
  return digits.length % 4 !== 1 && /^[\w+/-]*={0,2}$/.test(digits) ? Buffer.from(digits, 'base64') : undefined
}

export function isHex(value: unknown): value is string {
  return typeof value === 'string' && value.length % 2 === 0 && !/[^\da-f]/i.test(value)
}

/** A body stored as one encoded string, or as one for each network chunk. */
export function encodedBody(chunks: unknown, encoding: 'hex' | 'base64'): Buffer {
  const decoded = [chunks].flat().map((chunk) => {
    if (encoding === 'hex' && isHex(chunk)) return Buffer.from(chunk, 'hex')
    const bytes = encoding === 'base64' && typeof chunk === 'string' && decodeBase64(chunk)
    if (bytes) return bytes
    throw new BadEntry(`has a body that should be ${encoding} and is not`)
  })
  return Buffer.concat(decoded)
}
