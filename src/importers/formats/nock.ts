import { isUtf8 } from 'node:buffer'
import {
  EMPTY,
  encodedBody,
  type Format,
  type HeaderList,
  headerList,
  headerMap,
  headerValue,
  isHex,
  isMapping,
  type Mapping,
  parsedBody,
  requiredText,
  textOf,
} from '../format.ts'

export const nock: Format = {
  name: 'nock',
  entries(root) {
    if (!Array.isArray(root)) return undefined
    // nock.back writes an empty list for a test that made no request.
    return root.length === 0 || root.some((entry) => isMapping(entry) && 'scope' in entry && 'path' in entry)
      ? root
      : undefined
  },
  read(entry) {
    const requestHeaders = headerMap(entry.reqheaders)
    const responseHeaders = headersOf(entry.rawHeaders ?? entry.headers)
    return {
      method: entry.method,
      url: requiredText(entry.scope, 'scope').replace(/\/$/, '') + (textOf(entry.path) ?? ''),
      requestHeaders,
      requestBody: bodyOf(entry.body, requestHeaders),
      // `reply` is the older name, and nock answers 200 when a definition has neither.
      status: entry.status ?? entry.reply ?? 200,
      responseHeaders,
      responseBody: responseBody(entry, responseHeaders),
    }
  },
}

/** Up to version 13 the raw headers are one flat list of names and values. */
function headersOf(raw: unknown): HeaderList {
  if (!Array.isArray(raw)) return headerMap(raw)
  return headerList(raw.flatMap((name, i): [unknown, unknown][] => (i % 2 === 0 ? [[name, raw[i + 1]]] : [])))
}

function responseBody({ response, responseIsBinary }: Mapping, headers: HeaderList): Buffer {
  const isChunked = Array.isArray(response) && headerValue(headers, 'content-encoding') && response.every(isHex)
  if (isChunked || responseIsBinary) return encodedBody(response, 'hex')
  return responseIsBinary === false && typeof response === 'string' ? Buffer.from(response) : bodyOf(response, headers)
}

/** With no flag to say so, hex is told from text by the rule that nock writes it by: only what is not UTF-8. */
function bodyOf(body: unknown, headers: HeaderList): Buffer {
  if (body === undefined) return EMPTY
  if (typeof body !== 'string') return parsedBody(body)
  const mayBeHex = isHex(body) && !headerValue(headers, 'content-type').startsWith('text/')
  const bytes = mayBeHex ? Buffer.from(body, 'hex') : EMPTY
  return isUtf8(bytes) ? Buffer.from(body) : bytes
}
