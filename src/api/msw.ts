import { type HttpHandler, http } from 'msw/http'
import { passthrough } from 'msw/utils/passthrough'
import { sessionOf } from '../engine/session-of.ts'
import { headOf, isUpstream, scopeFor } from '../transport/scope.ts'
import { answerRequest } from '../transport/socket/answer.ts'
import type { Cassette } from './cassette.ts'

/**
 * Request handlers that record to a cassette, or replay from it, inside your own MSW server.
 * What the cassette does not capture is left to the handlers that come after them.
 *
 * @example
 * const cassette = await openCassette('cassettes/hello.yaml', { mode: 'missing' })
 * const server = setupServer(...handlers(cassette))
 * server.listen()
 * await runMyAgent()
 * server.close()
 * await cassette.close()
 */
export function handlers(cassette: Cassette): HttpHandler[] {
  const scope = sessionOf(cassette, 'handlers')
  const captured = ({ request }: { request: Request }) =>
    request.method !== 'CONNECT' &&
    !request.headers.has('upgrade') &&
    scopeFor(scope, new URL(request.url), headOf(request)) !== undefined
  return [
    http.all(captured, ({ request }) => {
      // `cassette.fetch` has handled this one already, and is now sending it for real.
      if (isUpstream()) return passthrough()
      // MSW would turn a thrown error into a 500.
      return answerRequest(request, scope).catch(() => Response.error())
    }),
  ]
}
