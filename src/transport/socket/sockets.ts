import type { Socket } from 'node:net'
import { TLSSocket } from 'node:tls'
import type { HttpRequestEvent } from '@mswjs/interceptors'
import type * as MswHttp from '@mswjs/interceptors/http'
import type * as MswNet from '@mswjs/interceptors/net'
import { nextMacrotask } from '../../core/clock.ts'
import { carrierOf, notesOf } from '../private-api/clients.ts'
import { carriesHttp2, refuseHttp2 } from '../private-api/http2.ts'
import { listenAsRespool, requestSource } from '../private-api/msw-bridge.ts'
import { scopeFor, shared } from '../scope.ts'
import type { Connection } from './connection.ts'
import { routeRequest } from './socket-request.ts'

type ConnectionEvent = Parameters<ReturnType<typeof connectionListeners>[number]>[0]
const connectionListeners = (interceptor: MswNet.SocketInterceptor) => interceptor.listeners('connection')

/** The parts of an interceptor's emitter that let us go before a user's server, whichever of us started first. */
interface Emitter {
  earlyOn(type: 'request', listener: (event: HttpRequestEvent) => unknown): void
  hooks: { on(type: 'beforeEmit', hook: (event: ConnectionEvent) => void): void }
}
const emitterOf = (interceptor: object | undefined) => (interceptor as { emitter: Emitter }).emitter

const { METHODS } = process.getBuiltinModule('node:http')
const PENDING = 0
const connections = new WeakMap<Socket, Connection>()

/** MSW announces a request during the write that completes its head, but does not say on which socket. */
let writing: WeakRef<Connection> | undefined

/** Starts MSW's socket interceptor, for the life of the process. */
export function interceptSockets(
  { HttpRequestInterceptor }: typeof MswHttp,
  { SocketInterceptor }: typeof MswNet,
): void {
  listenAsRespool(() => {
    new HttpRequestInterceptor().apply()
    emitterOf(requestSource()).earlyOn('request', (event) => routeRequest(event, writing?.deref()))
  })
  // A hook, because a second listener would run too late for what a client writes as it connects.
  const seen = new WeakSet<object>()
  emitterOf(SocketInterceptor.singleton(SocketInterceptor)).hooks.on('beforeEmit', (event) => {
    if (!seen.has(event.controller)) onConnection(event)
    seen.add(event.controller)
  })
}

function onConnection({ socket: serverSide, controller, connectionOptions }: ConnectionEvent): void {
  let written = false
  let dialled = false
  const passThrough = () => controller.readyState === PENDING && !socket.destroyed && controller.passthrough()
  // The server side is a proxy, whose `on` returns the client's own socket.
  const socket: Socket = serverSide.on('data', (chunk: Buffer) => {
    writing = reference
    // MSW would do this on a timer, which a test may have faked.
    if (!written && !METHODS.includes(chunk.toString('latin1', 0, 16).split(' ')[0] ?? ''))
      nextMacrotask().then(passThrough)
    written = true
  })
  const carrier = carrierOf(socket)
  // Under MSW a TLS socket no longer closes the one beneath it, which would keep the process alive.
  if (carrier) socket.once('close', () => carrier.destroy())
  const connection: Connection = {
    socket,
    secure: socket instanceof TLSSocket,
    options: { ...connectionOptions } as Connection['options'],
    carrier: carrier && connections.get(carrier),
    async establish() {
      controller.claim()
      await nextMacrotask()
      controller.reset()
    },
    ignoreServer() {
      if (dialled) controller.corkReads()
      return dialled
    },
  }
  const reference = new WeakRef(connection)
  connections.set(socket, connection)

  // MSW takes a silent client for one that waits for its server to speak, and dials. A replay must not.
  const realPassthrough = controller.passthrough.bind(controller)
  controller.passthrough = (...args) => {
    if (!written && notesOf(socket).http) return socket
    dialled = true
    return realPassthrough(...args)
  }

  if (carriesHttp2(socket)) refuseCapturedOrigin(connection) || passThrough()
  // Left pending, a database client or a port probe would be told that it has connected when nothing listens.
  else if (!mayCarryHttp(connection)) passThrough()
}

function mayCarryHttp({ socket, options, carrier }: Connection): boolean {
  if (notesOf(socket).http || socket.bytesWritten > 0 || carrier?.tunnel) return true
  return [80, 443].includes(Number(options.port)) || String(options.ALPNProtocols).includes('http/1.1')
}

/** An HTTP/2 session with a host that is captured whatever the path is not even dialled. */
function refuseCapturedOrigin({ socket, secure, options }: Connection): boolean {
  const origin = URL.parse(`${secure ? 'https' : 'http'}://${options.host}:${options.port}`)
  const scope = origin && scopeFor(shared.sender.getStore(), origin)
  if (origin && scope) socket.destroy(refuseHttp2(scope, origin))
  return Boolean(scope)
}
