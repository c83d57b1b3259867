import type { HttpRequestEvent } from '@mswjs/interceptors'
import { RespoolError } from '../../core/errors.ts'
import { type Author, takeAuthor } from '../private-api/clients.ts'
import { handleOf, userServerGoesFirst } from '../private-api/msw-bridge.ts'
import { type Scope, scopeFor, shared } from '../scope.ts'
import type { Connection } from './connection.ts'

/** Decides who answers a request that MSW has read off a socket. Left unanswered, it passes through. */
export function routeRequest(event: HttpRequestEvent, connection: Connection | undefined): Promise<void> | undefined {
  const { request, controller } = event
  const author = takeAuthor(connection?.socket)
  const isTunnel = request.method === 'CONNECT'
  if (isTunnel && connection) connection.tunnel = { authority: request.url, headers: request.headers }
  if (author === 'upstream') event.stopImmediatePropagation()
  if (request.headers.has('upgrade')) return undefined

  const url = new URL(isTunnel ? `https://${request.url}` : request.url)
  const scope = scopeOf(author, url)
  if (!scope) return undefined
  const answer = async () => {
    // Done during the client's write, a reused socket would emit `close` before the error, which would be lost.
    if (scope instanceof RespoolError) await Promise.resolve().then(() => controller.errorWith(scope))
    else if (isTunnel) await grantTunnel(event, connection)
    else await shared.sender.run(scope, respond, event, scope, connection)
  }
  if (!(scope instanceof RespoolError) && userServerGoesFirst(scope, url)) {
    // MSW calls this once every listener has declined.
    controller.passthrough = answer
    return undefined
  }
  event.stopImmediatePropagation()
  return answer()
}

function scopeOf(author: Author, url: URL): Scope | RespoolError | undefined {
  if (author !== 'lost') return scopeFor(author, url)
  // Even the only open cassette would be a guess: the request may be from a test that has ended, or from none.
  const candidates = Array.from(shared.running, (run) => run.scope).filter((scope) => scopeFor(scope, url))
  if (candidates.length === 0) return scopeFor(undefined, url)
  const error = new RespoolError(
    'unsupported',
    `respool cannot tell which cassette a request to ${url.origin}${url.pathname} belongs to, ` +
      'because an undici pool with a `connections` limit queued it. Nothing was sent. ' +
      'Remove the limit in tests, or pass `cassette.fetch` to the client.',
  )
  for (const scope of candidates) scope.refused?.(error)
  return error
}

/** The proxy is not dialled. A recording opens a tunnel of its own for the requests inside. */
async function grantTunnel({ request, controller }: HttpRequestEvent, connection: Connection | undefined) {
  // MSW crashes on entering a tunnel over a socket whose connect it has only announced, as it does for undici.
  await connection?.establish()
  if (!request.signal.aborted) controller.respondWith(new Response())
}

async function respond({ request, controller }: HttpRequestEvent, scope: Scope, connection: Connection | undefined) {
  // If that server hangs up, this reply must not be cut short. The socket is then fit for no further request.
  const isLast = connection?.ignoreServer()
  try {
    const { answerOnSocket } = await import('./socket-answer.ts')
    if (request.headers.get('expect') === '100-continue') connection?.socket.push('HTTP/1.1 100 Continue\r\n\r\n')
    const response = await answerOnSocket(request, scope, handleOf(scope, 'socket'), connection)
    if (isLast) response.headers.set('connection', 'close')
    if (request.signal.aborted) await response.body?.cancel()
    else controller.respondWith(response)
  } catch (error) {
    if (!request.signal.aborted) controller.errorWith(asSocketError(error))
  }
}

/** The handle fails as `fetch` does. A client on a socket expects the system error underneath, with its code. */
function asSocketError(error: unknown): Error {
  if (error instanceof RespoolError) return error
  const cause = error instanceof Error ? error.cause : undefined
  if (cause instanceof Error && 'code' in cause) return cause
  return Object.assign(new Error('socket hang up', { cause: error }), { code: 'ECONNRESET' })
}
