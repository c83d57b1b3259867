// Decides who answers a request that MSW has read off a socket: a scope, the user's own MSW server, or the network.

import type { Socket } from 'node:net'
import type { HttpRequestEvent } from '@mswjs/interceptors'
import { OPEN } from '../../wire/sockets/messages.ts'
import { isWebSocket, shownUrl } from '../http/message.ts'
import { insteadOfPassthrough, userServerGoesFirst } from '../private-api/msw-sockets.ts'
import { headOf, interception, refuse, type Scope } from '../scope.ts'
import { candidateScopes } from './request-owner.ts'
import { asSocketError } from './socket-error.ts'
import { takeOwner } from './socket-notes.ts'
import type { ConnectionSettings } from './upstream.ts'

/** An intercepted socket. */
export interface Connection extends ConnectionSettings {
  socket: Socket
  /** Completes the mocked connect, and leaves the request unanswered. */
  completeConnect(): Promise<void>
  /** Takes the socket from MSW for good, and gives the server's side of it. */
  claim(): Promise<Socket>
  /** Stops listening to the real server that an earlier request passed through to. False if there is none. */
  ignoreServer(): boolean
}

/** A request that this leaves unanswered goes on to the user's own server, if any, and then to the network. */
export function routeRequest(event: HttpRequestEvent, connection: Connection | undefined): Promise<void> | undefined {
  const { request } = event
  const owner = takeOwner(connection?.socket)
  const isTunnel = request.method === 'CONNECT'
  if (isTunnel && connection) connection.tunnel = { authority: request.url, headers: request.headers }
  if (owner === 'upstream') event.stopImmediatePropagation()
  const isSocket = isWebSocket(request.headers.get('upgrade'))
  if (request.headers.has('upgrade') && !isSocket) return undefined

  const url = new URL(isTunnel ? `https://${request.url}` : request.url)
  const scopes = candidateScopes(owner, url, { ...headOf(request), ...(isSocket && { method: OPEN }) })
  // Even the only open cassette would be a guess: the request may be from a test that has ended, or from none.
  const guessed = owner === 'unknown' ? scopes.filter((scope) => scope !== interception.fallback) : []
  if (guessed.length > 0) return refuseQueued(event, guessed, url)

  const [scope] = scopes
  if (!scope) return undefined
  const answer = () =>
    isTunnel
      ? grantTunnel(event, connection)
      : interception.owner.run(scope, isSocket ? upgrade : respond, event, scope, connection)
  if (userServerGoesFirst(scope, url)) return void insteadOfPassthrough(event, answer)
  event.stopImmediatePropagation()
  return answer()
}

async function refuseQueued(event: HttpRequestEvent, candidates: Scope[], url: URL): Promise<void> {
  event.stopImmediatePropagation()
  const error = refuse(
    candidates,
    `respool cannot tell which cassette a request to ${shownUrl(url)} belongs to, ` +
      'because an undici pool with a `connections` limit queued it. Nothing was sent. ' +
      'Remove the limit in tests, or pass `cassette.fetch` to the client.',
  )
  // Destroyed during the client's write, a reused socket would emit `close` before the error, which would be lost.
  await Promise.resolve()
  event.controller.errorWith(error)
}

/** The proxy is not dialled. A recording opens a tunnel of its own for the requests inside. */
async function grantTunnel({ request, controller }: HttpRequestEvent, connection: Connection | undefined) {
  // MSW crashes on entering a tunnel over a socket whose connect it has only announced, as it does for undici.
  await connection?.completeConnect()
  if (!request.signal.aborted) controller.respondWith(new Response())
}

/** Resolves only if it fails, since MSW would send a request that is left unanswered to the network. */
async function upgrade({ request, controller }: HttpRequestEvent, scope: Scope, connection: Connection | undefined) {
  if (!connection) {
    return controller.errorWith(
      refuse([scope], `respool cannot find the socket of ${shownUrl(new URL(request.url))}. Nothing was sent.`),
    )
  }
  connection.ignoreServer()
  const { answerUpgrade } = await import('../channel/in-process.ts')
  const server = await connection.claim()
  if (!connection.socket.destroyed) answerUpgrade(request, { client: connection.socket, server }, scope, connection)
  await new Promise(() => {})
}

/** Even an `import()` of a loaded module takes time. */
let answering: Promise<typeof import('./answer.ts')> | undefined

async function respond({ request, controller }: HttpRequestEvent, scope: Scope, connection: Connection | undefined) {
  // An earlier request may have passed through on this socket. If its server hangs up, this reply must not be cut short.
  const ignoresServer = connection?.ignoreServer()
  try {
    answering ??= import('./answer.ts')
    const { answerRequest } = await answering
    if (request.headers.get('expect') === '100-continue') connection?.socket.push('HTTP/1.1 100 Continue\r\n\r\n')
    const response = await answerRequest(request, scope, connection)
    // A socket that no longer hears its server is of no use for a further request.
    if (ignoresServer) response.headers.set('connection', 'close')
    if (request.signal.aborted) await response.body?.cancel()
    else controller.respondWith(response)
  } catch (error) {
    if (!request.signal.aborted) controller.errorWith(asSocketError(error))
  }
}
