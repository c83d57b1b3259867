import { nextMacrotask } from '../../core/clock.ts'
import { type Upstream, withHeaders } from '../../engine/call.ts'
import { responseOf } from '../../engine/response-body.ts'
import { sendUnrecorded } from '../../engine/side-traffic.ts'
import { callOf, headersWithout, withoutEmptyBody } from '../http/message.ts'
import { redirectTarget } from '../http/redirect.ts'
import { expectRedirect, forgetRedirect, isDeclined, type Scope, UNSEEN } from '../scope.ts'
import { type ConnectionSettings, socketUpstream } from './upstream.ts'

/** Gives a scope a request that MSW has read off a socket, and frames the response for MSW to write back. */
export async function answerRequest(request: Request, scope: Scope, settings?: ConnectionSettings): Promise<Response> {
  const url = new URL(request.url)
  forgetRedirect(scope, url)
  const call = withoutEmptyBody(await callOf(request, url, request.signal))
  const declined = isDeclined(scope, call)
  const upstream: Upstream = (signal, headers) => socketUpstream(withHeaders(call, headers), settings, signal)
  const response = await (declined ? sendUnrecorded(call, upstream) : scope.handle(call, upstream))

  const target = redirectTarget(response, url)
  if (target && !declined && !scope.captures(target, UNSEEN)) expectRedirect(scope, target)

  const headers = headersWithout(response.headers, (name) => name === 'connection')
  // Unframed, a body would end when the socket does, and a reset would look like a clean end.
  if (response.body && !headers.has('content-length')) headers.set('transfer-encoding', 'chunked')
  const { status, statusText } = response
  // Clients drop a redirect's socket once they have its head, which must not be recorded as an abort.
  const reply = response.body && (target ? await response.arrayBuffer() : oneChunkPerTurn(response.body))
  return responseOf(reply, { status, statusText, headers })
}

/** Gives one chunk in each turn of the event loop. Pushed all at once, events would merge, and be lost if a reset follows. */
function oneChunkPerTurn(body: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
  const reader = body.getReader()
  return new ReadableStream(
    {
      // An empty chunk flushes the head, which MSW would otherwise do on a timer that a test may have faked.
      start: (controller) => controller.enqueue(new Uint8Array()),
      async pull(controller) {
        await nextMacrotask()
        const { done, value } = await reader.read()
        if (done) controller.close()
        else controller.enqueue(value)
      },
      cancel: (reason) => reader.cancel(reason),
    },
    { highWaterMark: 0 },
  )
}
