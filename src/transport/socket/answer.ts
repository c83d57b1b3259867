import type { Socket } from 'node:net'
import { type Upstream, withHeaders } from '../../engine/call.ts'
import { responseOf } from '../../engine/response-body.ts'
import { sendUnrecorded } from '../../engine/side-traffic.ts'
import { callOf, headersWithout, withoutEmptyBody } from '../http/message.ts'
import { redirectTarget } from '../http/redirect.ts'
import { expectRedirect, forgetRedirect, isDeclined, type Scope, UNSEEN } from '../scope.ts'
import { pacedBody } from './paced-body.ts'
import { type ConnectionSettings, socketUpstream } from './upstream.ts'

/** Gives a scope a request that MSW has read off a socket, and frames the response for MSW to write back. */
export async function answerRequest(
  request: Request,
  scope: Scope,
  connection?: ConnectionSettings & { socket: Socket },
): Promise<Response> {
  const url = new URL(request.url)
  forgetRedirect(scope, url)
  const call = withoutEmptyBody(await callOf(request, url, request.signal))
  const declined = isDeclined(scope, call)
  const upstream: Upstream = (signal, headers) => socketUpstream(withHeaders(call, headers), connection, signal)
  const response = await (declined ? sendUnrecorded(call, upstream) : scope.handle(call, upstream))

  const target = redirectTarget(response, url)
  if (target && !declined && !scope.captures(target, UNSEEN)) expectRedirect(scope, target)

  const headers = headersWithout(response.headers, (name) => name === 'connection')
  // Unframed, a body would end when the socket does, and a reset would look like a clean end.
  const isChunked = response.body !== null && !headers.has('content-length')
  if (isChunked) headers.set('transfer-encoding', 'chunked')
  const { status, statusText } = response
  // Clients drop a redirect's socket once they have its head, which must not be recorded as an abort.
  const reply =
    response.body &&
    (target ? await response.arrayBuffer() : pacedBody(response.body, isChunked ? connection?.socket : undefined))
  return responseOf(reply, { status, statusText, headers })
}
