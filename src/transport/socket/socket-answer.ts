import { nextMacrotask } from '../../core/clock.ts'
import type { Handle } from '../../engine/call.ts'
import { readBody } from '../fetch/fetch-request.ts'
import { locationOf, redirectTarget } from '../fetch/redirect.ts'
import { expectRedirect, forgetRedirect, type Scope } from '../scope.ts'
import type { Route } from './connection.ts'
import { socketUpstream } from './socket-upstream.ts'

/** Handles a request that MSW has read off a socket, and frames the response for MSW to write back. */
export async function answerOnSocket(request: Request, scope: Scope, handle: Handle, route?: Route): Promise<Response> {
  const url = new URL(request.url)
  forgetRedirect(scope, url)
  const body = await readBody(request)
  const { method, signal } = request
  const call = { method, url, headers: () => new Headers(request.headers), body: body?.length ? body : null, signal }
  const response = await handle(call, (stop) => socketUpstream(call, route, stop))

  const location = locationOf(response)
  const target = location === null ? null : redirectTarget(location, url)
  if (target && !scope.captures(target)) expectRedirect(scope, target)

  const headers = new Headers(response.headers)
  headers.delete('connection')
  // Unframed, a body would end when the socket does, and a reset would look like a clean end.
  if (response.body) headers.set('transfer-encoding', 'chunked')
  else headers.set('content-length', '0')
  const { status, statusText } = response
  // Clients drop a redirect's socket once they have its head, which must not be recorded as an abort.
  const reply = response.body && (target ? await response.arrayBuffer() : paced(response.body))
  return new Response(reply, { status, statusText, headers })
}

/** One chunk per turn of the event loop. Pushed all at once, events would merge, and be lost if a reset follows. */
function paced(body: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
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
