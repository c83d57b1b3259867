import {
  asMapping,
  BadEntry,
  encodedBody,
  type Format,
  headerMap,
  isMapping,
  requestAndResponse,
  storedBody,
  textOf,
} from '../format.ts'

export const rubyVcr: Format = {
  name: 'Ruby VCR',
  entries(root) {
    const { http_interactions } = asMapping(root)
    return Array.isArray(http_interactions) ? http_interactions : undefined
  },
  closingKey: () => 'recorded_with',
  read(entry) {
    const { request, response } = requestAndResponse(entry)
    // VCR requires it and writes it after the body, so without it the body may be only a part.
    if (!entry.recorded_at) throw new BadEntry('has no recorded_at, which ends every entry')
    return {
      // A method may be written as a Ruby symbol.
      method: textOf(request.method)?.replace(/^:/, ''),
      url: request.uri,
      requestHeaders: headerMap(request.headers),
      requestBody: bodyOf(request.body),
      status: asMapping(response.status).code,
      responseHeaders: headerMap(response.headers),
      responseBody: bodyOf(response.body),
    }
  },
}

function bodyOf(body: unknown): Buffer {
  if (!isMapping(body)) return storedBody(body)
  if (body.base64_string) return encodedBody(textOf(body.base64_string), 'base64')
  // The file is UTF-8, and `encoding` says what the text was on the network.
  if (body.encoding === 'ISO-8859-1' && typeof body.string === 'string') return Buffer.from(body.string, 'latin1')
  return storedBody(body.string)
}
