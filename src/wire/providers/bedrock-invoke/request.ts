// The body is Anthropic's, except that the path names the model and asks for the stream.

import { unescape as decodePath } from 'node:querystring'
import type { JsonObject } from '../../../core/json/values.ts'
import type { HttpRequest, Target } from '../../contract.ts'
import { bearer, endpoint } from '../../model/endpoints.ts'
import type { ModelRequest } from '../../model/request.ts'
import { readRequest as readMessagesRequest, writeBody } from '../anthropic/request.ts'
import { INVOKE_PATH } from '../bedrock-converse/path.ts'

export function readRequest(url: URL, body: JsonObject): ModelRequest {
  const [, model, streams] = INVOKE_PATH.exec(url.pathname) ?? []
  return { ...readMessagesRequest(url, body), model: model ? decodePath(model) : null, stream: streams !== undefined }
}

/** `apiKey` is a Bedrock API key. Without one, signing is left to the caller's `fetch`. */
export function writeRequest(request: ModelRequest, { baseUrl, apiKey }: Target): HttpRequest {
  const action = request.stream ? 'invoke-with-response-stream' : 'invoke'
  return {
    url: endpoint(baseUrl, `/model/${encodeURIComponent(request.model ?? '')}/${action}`),
    headers: { 'content-type': 'application/json', ...bearer(apiKey) },
    body: { anthropic_version: 'bedrock-2023-05-31', ...writeBody({ ...request, stream: false }) },
  }
}
