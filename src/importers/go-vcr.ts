import { storedBody } from './bodies.ts'
import type { Format } from './format.ts'
import { headerMap } from './headers.ts'
import { optionalFields, requiredFields } from './tree.ts'

export const goVcr: Format = {
  name: 'go-vcr',
  entries(root) {
    const { interactions } = optionalFields(root)
    if (!Array.isArray(interactions)) return undefined
    // VCR.py has the same top level, and calls the address `uri`.
    return 'url' in optionalFields(optionalFields(interactions[0]).request) ? interactions : undefined
  },
  read(entry) {
    const request = requiredFields(entry.request, 'request')
    const response = requiredFields(entry.response, 'response')
    return {
      method: request.method,
      url: request.url,
      requestHeaders: headerMap(request.headers),
      requestBody: storedBody(request.body),
      status: response.code,
      responseHeaders: headerMap(response.headers),
      responseBody: storedBody(response.body),
    }
  },
}
