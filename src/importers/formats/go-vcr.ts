import { asMapping, type Format, headerMap, requestAndResponse, storedBody } from '../format.ts'

export const goVcr: Format = {
  name: 'go-vcr',
  entries(root) {
    const { interactions } = asMapping(root)
    if (!Array.isArray(interactions)) return undefined
    // VCR.py has the same top level, and calls the address `uri`.
    return 'url' in asMapping(asMapping(interactions[0]).request) ? interactions : undefined
  },
  read(entry) {
    const { request, response } = requestAndResponse(entry)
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
