import {
  asMapping,
  BadEntry,
  decodeBase64,
  EMPTY,
  encodedBody,
  type Format,
  type HeaderList,
  headerMap,
  headerValue,
  inflatedBody,
  isMapping,
  NO_RESPONSE_BODY,
  requestAndResponse,
  storedBody,
  textOf,
} from '../format.ts'

export const rVcr: Format = {
  name: 'R vcr',
  entries(root) {
    const { http_interactions: entries, recorded_with } = asMapping(root)
    if (!Array.isArray(entries)) return undefined
    const { status } = asMapping(asMapping(entries[0]).response)
    const hasOwnStatus = typeof status === 'number' || 'status_code' in asMapping(status)
    return hasOwnStatus || /\bvcr\/\d/.test(textOf(recorded_with) ?? '') ? entries : undefined
  },
  // Version 1 signs each entry instead.
  closingKey: ({ http_interactions: entries }) =>
    'recorded_with' in asMapping((entries as unknown[])[0]) ? undefined : 'recorded_with',
  read(entry) {
    const { request, response } = requestAndResponse(entry)
    if (!entry.recorded_at) throw new BadEntry('has no recorded_at, which ends every entry')
    const requestHeaders = headerMap(request.headers)
    const responseHeaders = headerMap(response.headers)
    const responseBody = bodyOf(response.body, responseHeaders)
    if (!responseBody) return NO_RESPONSE_BODY
    // Version 2 saves a request's body only if the cassette matches on it.
    const isUnsaved = !('body' in request) && /^(post|put|patch)$/i.test(textOf(request.method) ?? '')
    return {
      method: request.method,
      url: request.uri,
      requestHeaders,
      requestBody: isUnsaved ? null : bodyOf(request.body, requestHeaders),
      status: isMapping(response.status) ? response.status.status_code : response.status,
      responseHeaders,
      responseBody,
    }
  },
}

/** `null` for a body that is kept in another file, or as the fields of a multipart form. */
function bodyOf(body: unknown, headers: HeaderList): Buffer | null {
  if (Array.isArray(body) && body.length === 0) return EMPTY
  if (!isMapping(body)) return storedBody(body)
  const { string, raw_gzip, base64_string } = body
  if ('on_disk' in body || 'fields' in body || body.file === true) return null
  if (raw_gzip) return unpacked(encodedBody(textOf(raw_gzip), 'base64'))
  if (base64_string) return encodedBody(textOf(base64_string), 'base64')
  // Version 1 writes `false` for no body, and an empty list for R's NULL.
  if (string === false || (typeof string === 'object' && Object.keys(string ?? {}).length === 0)) return EMPTY
  return ('encoding' in body && preservedBytes(string, headers)) || storedBody(string)
}

/** Despite the name, R's `memCompress(type = "gzip")` writes the zlib format. */
function unpacked(bytes: Buffer): Buffer {
  const plain = inflatedBody(bytes, 'deflate')
  if (plain) return plain
  throw new BadEntry('has a raw_gzip body that does not decompress')
}

/**
 * With `preserve_exact_body_bytes`, version 1 puts base64 in `string` and does not say so. It is told from text by the
 * content type: JSON, markup and events all have characters that base64 lacks.
 */
function preservedBytes(string: unknown, headers: HeaderList): Buffer | undefined {
  if (typeof string !== 'string' || !/^[\da-z+/\n]+=*\n?$/i.test(string)) return undefined
  if (string.replaceAll('\n', '').length % 4 !== 0 || /^(\d+|true|null)\n?$/.test(string)) return undefined
  return /^(text\/plain|$)/.test(headerValue(headers, 'content-type')) ? undefined : decodeBase64(string)
}
