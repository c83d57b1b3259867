// Follows each request of node:http, and of every copy of undici, from the code that made it to its socket.
//
// A request belongs to the scope in whose async context it was made. MSW sees it only later, as bytes on a socket, and
// by then the context may be that of whoever used the socket before. So the owner is read when the client creates the
// request, and noted on the socket when the client picks one. For two tests that share one undici `Client`:
//
//   1. Test A creates a request (owner: A) and gets the socket. The socket's note says A.
//   2. Test B creates a request (owner: B), which waits.
//   3. MSW reads A's request. `takeOwner` takes the note, and A's cassette replies.
//   4. That reply ends, so in A's async context undici writes B's request to the socket. The note says B.
//   5. MSW reads B's request, still in A's context. The note sends it to B's cassette.

import { subscribe } from 'node:diagnostics_channel'
import type { ClientRequest, IncomingMessage } from 'node:http'
import { Socket } from 'node:net'
import type { Sent } from '../../wire/model-traffic.ts'
import { shownUrl } from '../http/message.ts'
import { hasSecondCopy } from '../private-api/msw-sockets.ts'
import { replaceSocket, underlyingSocketOf } from '../private-api/node-sockets.ts'
import { ownerOfUndiciRequest } from '../private-api/undici.ts'
import { currentOwner, interception, type RequestOwner, refuse, type Scope, scopeFor } from '../scope.ts'
import { notesOf } from './socket-notes.ts'

type Owner = RequestOwner | 'unknown'

interface UndiciMessage {
  request: { origin: string | URL; path: string; headers: unknown }
  socket: Socket
}

/** undici announces that it is about to connect, but names the socket only once that has connected. */
let undiciIsConnecting = false

/** To be called as any socket begins to connect. */
export function noteConnect(socket: Socket): void {
  const notes = notesOf(socket)
  notes.intercepted = true
  notes.isHttp ||= undiciIsConnecting
  undiciIsConnecting = false
}

/** Subscribes to the clients' diagnostics channels, for the life of the process. */
export function followRequestsToSockets(): void {
  subscribe('http.client.request.created', (message) => {
    const { request } = message as { request: ClientRequest }
    const owner = currentOwner()
    request.prependOnceListener('socket', (socket) =>
      assignSocket(socket, owner, `${request.protocol}//${request.getHeader('host') ?? request.host}`, request.path),
    )
  })
  subscribe('http.client.response.finish', (message) => {
    const { response } = message as { response: IncomingMessage }
    notesOf(response.socket).response = response
  })

  const owners = new WeakMap<object, Owner>()
  const onUndici = (name: string, listener: (message: UndiciMessage) => void) =>
    subscribe(`undici:${name}`, (message) => listener(message as UndiciMessage))
  onUndici('request:create', ({ request }) => owners.set(request, ownerOfUndiciRequest(request)))
  onUndici('client:beforeConnect', () => {
    undiciIsConnecting = true
    queueMicrotask(() => {
      undiciIsConnecting = false
    })
  })
  onUndici('client:connected', ({ socket }) => {
    notesOf(socket).isHttp = true
  })
  onUndici('client:sendHeaders', ({ request, socket }) =>
    assignSocket(socket, owners.get(request), String(request.origin), request.path),
  )
}

/** The scopes that would capture a request. One whose owner is unknown may be from any open scope, or from none. */
export function candidateScopes(owner: Owner, url: URL, head?: Sent): Scope[] {
  const owners = owner === 'unknown' ? [...Array.from(interception.running, (run) => run.scope), undefined] : [owner]
  return owners.flatMap((each) => scopeFor(each, url, head) ?? [])
}

/** Notes the owner on the socket that a request is about to be written to, and sees to it that MSW will read it there. */
function assignSocket(socket: Socket, owner: Owner, origin: string, path: string): void {
  const notes = notesOf(socket)
  const isUnseen = () => hasSecondCopy() || bypassesMsw(socket)
  const url = isUnseen() ? URL.parse(path, origin) : null
  const scopes = url ? candidateScopes(owner, url) : []
  if (url && scopes.length > 0) {
    if (bypassesMsw(socket)) notes.replacementSocket ??= replaceSocket(socket, url)
    if (isUnseen()) socket.destroy(refuseUnseen(scopes, url))
  }
  Object.assign(notesOf(notes.replacementSocket ?? socket), { isHttp: true, nextRequest: { owner } })
}

/** Whether writes to an HTTP/1 socket go straight to the network, as on one kept alive from before interception. */
function bypassesMsw(socket: Socket): boolean {
  if (!(socket instanceof Socket) || Reflect.get(socket, 'alpnProtocol') === 'h2') return false
  return !notesOf(notesOf(socket).replacementSocket ?? underlyingSocketOf(socket) ?? socket).intercepted
}

function refuseUnseen(scopes: Scope[], url: URL): Error {
  return refuse(
    scopes,
    `respool cannot intercept a request to ${shownUrl(url)}, because another library has covered or removed its patch ` +
      'of sockets. Nothing was sent. If `npm ls @mswjs/interceptors` shows two versions, make your msw use the one ' +
      'that respool does. Or pass `cassette.fetch` to the client.',
  )
}
