import { parseJson } from '../../core/json/values.ts'
import {
  asMapping,
  EMPTY,
  encodedBody,
  type Format,
  formBody,
  type HeaderList,
  headerList,
  headerValue,
  isHex,
  isMapping,
  type Mapping,
  NO_RESPONSE_BODY,
  requiredMapping,
  storedBody,
  textOf,
} from '../format.ts'
import { whyNoExchange } from '../traffic.ts'

export const har: Format = {
  name: 'HAR',
  entries(root) {
    const { entries } = asMapping(asMapping(root).log)
    if (!Array.isArray(entries)) return undefined
    // The standard leaves sorting to the reader, and equal requests replay in order.
    const timed = entries.map((entry) => ({ entry, at: Date.parse(textOf(entry?.startedDateTime) ?? '') }))
    if (timed.some(({ at }) => Number.isNaN(at))) return entries
    return timed.sort((a, b) => a.at - b.at).map(({ entry }) => entry)
  },
  read(entry, root) {
    const request = requiredMapping(entry.request, 'request')
    const response = asMapping(entry.response)
    const content = asMapping(response.content)
    const url = textOf(request.url) ?? ''
    // Chrome and Firefox write 0, Playwright -1, and some tools no response at all.
    const leftOut = whyNoExchange(url, response.status ?? 0)
    if (leftOut) return leftOut
    if (isBodyMissing(request, response, content)) return NO_RESPONSE_BODY

    const responseHeaders = headerList(pairsOf(response.headers))
    if (!headerValue(responseHeaders, 'content-type') && content.mimeType !== 'x-unknown' && content.mimeType) {
      responseHeaders.push(...headerList([['content-type', content.mimeType]]))
    }
    const byPolly = asMapping(asMapping(root.log).creator).name === 'Polly.JS'
    return {
      method: request.method,
      url,
      requestHeaders: headerList(pairsOf(request.headers)),
      requestBody: requestBody(request),
      status: response.status,
      responseHeaders,
      responseBody: responseBody(content, responseHeaders, byPolly),
    }
  },
}

function pairsOf(list: unknown): [string, unknown][] {
  return Array.isArray(list) ? list.filter(isMapping).map(({ name, value }) => [textOf(name) ?? '', value]) : []
}

/** A browser drops bodies that it has evicted, or that were not asked for. Nobody reads a redirect's. */
function isBodyMissing(request: Mapping, response: Mapping, content: Mapping): boolean {
  const isRedirect = Math.floor(Number(textOf(response.status)) / 100) === 3
  if (content.text || isRedirect || request.method === 'HEAD' || response.status === 204) return false
  return Number(textOf(content.size)) > 0 || content._file !== undefined
}

function requestBody({ postData, bodySize }: Mapping): Buffer | null {
  const { text, encoding, params, mimeType } = asMapping(postData)
  if (text) return encoding === 'base64' ? encodedBody(text, 'base64') : storedBody(text)
  const fields = pairsOf(params)
  if (fields.length > 0) return textOf(mimeType)?.includes('x-www-form-urlencoded') ? formBody(fields) : null
  return Number(textOf(bodySize)) > 0 ? null : EMPTY
}

/** Polly stores a compressed body as a JSON list of its chunks: base64 since version 6, and hex before. */
function responseBody({ text, encoding, _isBinary }: Mapping, headers: HeaderList, byPolly: boolean): Buffer {
  if (typeof text !== 'string') return storedBody(text)
  const chunks = /^\[\s*("|\]$)/.test(text) ? parseJson(text) : undefined
  if (encoding === 'base64') return encodedBody(chunks ?? text, 'base64')
  if (_isBinary) return encodedBody(chunks ?? text, 'hex')
  const isHexList = Array.isArray(chunks) && chunks.length > 0 && chunks.every(isHex)
  return byPolly && isHexList && headerValue(headers, 'content-encoding')
    ? encodedBody(chunks, 'hex')
    : storedBody(text)
}
