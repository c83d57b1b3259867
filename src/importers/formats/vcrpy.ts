import {
  asMapping,
  BadEntry,
  EMPTY,
  encodedBody,
  type Format,
  formBody,
  type HeaderList,
  headerMap,
  headerValue,
  isMapping,
  type Mapping,
  parsedBody,
  requestAndResponse,
  storedBody,
  textOf,
} from '../format.ts'
import { OpaqueObject } from '../parse-yaml.ts'

export const vcrpy: Format = {
  name: 'VCR.py',
  entries(root) {
    const { interactions, requests, responses } = asMapping(root)
    if (Array.isArray(interactions)) {
      // Other files have interactions too, such as Pact's contracts. An entry that was cut has no response yet.
      const { request, response } = asMapping(interactions[0])
      return response && !('uri' in asMapping(request)) ? undefined : interactions
    }
    // LangChain's persister dumps VCR.py's two lists as they are in memory.
    if (!Array.isArray(requests) || !asMapping(requests[0]).uri) return undefined
    const replies: unknown[] = Array.isArray(responses) ? responses : []
    const length = Math.max(requests.length, replies.length)
    return Array.from({ length }, (_, i) => ({ request: requests[i], response: replies[i] }))
  },
  closingKey: (root) => ('interactions' in root ? 'version' : undefined),
  read(entry) {
    const { request, response } = requestAndResponse(entry)
    const requestHeaders = headerMap(request.headers)
    return {
      method: request.method,
      url: request.uri,
      requestHeaders,
      requestBody: requestBody(request, requestHeaders),
      // Before version 6, httpx responses had a shape of their own: `status_code` and `content`.
      status: response.status_code ?? (isMapping(response.status) ? response.status.code : response.status),
      responseHeaders: headerMap(response.headers),
      responseBody: responseBody(response),
    }
  },
}

function requestBody({ body, parsed_body }: Mapping, headers: HeaderList): Buffer | null {
  if (parsed_body !== undefined) return parsedBody(parsed_body)
  if (body instanceof OpaqueObject) return null
  if (isTyped(body)) return typedBody(body)
  if (!isMapping(body) && !Array.isArray(body)) return storedBody(body)
  // The aiohttp stub stores the `json=` or `data=` argument as it was passed.
  const isForm = headerValue(headers, 'content-type').includes('x-www-form-urlencoded')
  return isForm ? formBody(Object.entries(body)) : parsedBody(body)
}

function responseBody({ body, content, parsed_body }: Mapping): Buffer {
  if (parsed_body !== undefined) return parsedBody(parsed_body)
  if (content !== undefined) return storedBody(content)
  if (body === undefined) throw new BadEntry('has no response body')
  if (isTyped(body)) return typedBody(body)
  // aiohttp's empty body is an empty mapping. Any other without `string` is a custom serialiser's.
  const isWrapped =
    isMapping(body) && !(body instanceof OpaqueObject) && ('string' in body || !Object.keys(body).length)
  return storedBody(isWrapped ? body.string : body)
}

/** Cassetter keeps VCR.py's layout, and stores each body as `{ type, content }`. */
function isTyped(body: unknown): body is Mapping {
  const { type, content: _, ...others } = asMapping(body)
  return ['json', 'text', 'binary', 'none'].includes(type as string) && Object.keys(others).length === 0
}

function typedBody({ type, content }: Mapping): Buffer {
  if (type === 'none') return EMPTY
  if (type === 'json') return parsedBody(content ?? null)
  return type === 'binary' ? encodedBody(textOf(content), 'hex') : storedBody(content)
}
