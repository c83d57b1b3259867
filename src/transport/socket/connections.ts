// Starts MSW's socket interceptor, and decides for each new connection whether it waits for a request.
//
// MSW holds every socket back from the network until somebody answers on it or passes it through. A connection that may
// carry HTTP stays held, so that a replay dials nothing, and each request on it goes to `routeRequest`. Any other,
// such as a database client's, is connected to its real server at once.
import { METHODS } from 'node:http'
import { createRequire } from 'node:module'
import { Socket } from 'node:net'
import { TLSSocket } from 'node:tls'
import type { HttpRequestEvent } from '@mswjs/interceptors'
import { nextMacrotask } from '../../core/clock.ts'
import { RespoolError } from '../../core/errors.ts'
import {
  beforeDial,
  type ConnectionEvent,
  isMswInUse,
  isUnintercepted,
  onClientWrite,
  startMsw,
} from '../private-api/msw-sockets.ts'
import { carriesHttp2, refuseHttp2 } from '../private-api/node-http2.ts'
import { underlyingSocketOf } from '../private-api/node-sockets.ts'
import { currentOwner, interception, scopeFor } from '../scope.ts'
import { noteConnect } from './request-owner.ts'
import { type Connection, routeRequest } from './route-request.ts'
import { notesOf } from './socket-notes.ts'

/** The `readyState` of a socket's controller while nobody has answered on it or passed it through. */
const PENDING = 0

/** Each connection, under both the client's and the server's side of its socket. */
const connections = new WeakMap<object, Connection>()
let lastWritten: WeakRef<Connection> | undefined

export type MswModules = [http: Parameters<typeof startMsw>[0], net: Parameters<typeof startMsw>[1]]

/** Loading MSW takes longer than most replays, which open no socket. So as a rule it waits until something connects. */
export function isMswNeededNow(): boolean {
  // A server that is listening already would, when it closes, take away any patch made on top of its own.
  return isMswInUse() || !canRequireWhileImporting()
}

export async function importMsw(): Promise<MswModules> {
  return [await import('@mswjs/interceptors/http'), await import('@mswjs/interceptors/net')]
}

export function requireMsw(): MswModules {
  const require = createRequire(import.meta.url)
  return [require('@mswjs/interceptors/http'), require('@mswjs/interceptors/net')]
}

/** Starts MSW now if it is given, and otherwise when something connects. */
export function interceptSockets(msw: MswModules | undefined): void {
  const listeners = { connection: onConnection, request: onRequest }
  let started = msw !== undefined
  if (msw) startMsw(...msw, listeners)

  const realConnect = Socket.prototype.connect
  Socket.prototype.connect = function connect(this: Socket, ...args: unknown[]) {
    noteConnect(this)
    if (started || isUnintercepted()) return Reflect.apply(realConnect, this, args)
    try {
      // `connect` cannot wait for an import.
      startMsw(...requireMsw(), listeners)
    } catch (error) {
      if (error instanceof RespoolError) for (const { scope } of interception.running) scope.refused?.(error)
      throw error
    }
    started = true
    // MSW's patch is now on top of this one.
    return Reflect.apply(Socket.prototype.connect, this, args)
  }
}

/** Older versions of Node fail to `require` a module that an `import` elsewhere has only half linked. */
function canRequireWhileImporting(): boolean {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number)
  return major >= 26 || (major === 24 && minor >= 16)
}

function onRequest(event: HttpRequestEvent): Promise<void> | undefined {
  // Beside a user's own server, `initiator` is a request and not the socket. The socket is then the one last written
  // to, because MSW announces a request during the write that completes its head.
  return routeRequest(event, connections.get(event.initiator as object) ?? lastWritten?.deref())
}

function onConnection(event: ConnectionEvent): void {
  const { controller, connectionOptions } = event
  let written = false
  let dialled = false
  const passThrough = () => controller.readyState === PENDING && !socket.destroyed && controller.passthrough()
  const socket = onClientWrite(event, (chunk) => {
    lastWritten = reference
    // MSW would pass another protocol through on a timer, which a test may have faked.
    if (!written && !startsLikeHttp(chunk)) nextMacrotask().then(passThrough)
    written = true
  })
  const underlyingSocket = underlyingSocketOf(socket)
  // Under MSW a TLS socket no longer closes the one beneath it, which would keep the process alive.
  if (underlyingSocket) socket.once('close', () => underlyingSocket.destroy())

  const connection: Connection = {
    socket,
    secure: socket instanceof TLSSocket,
    options: { ...connectionOptions } as Connection['options'],
    underlying: underlyingSocket && connections.get(underlyingSocket),
    async completeConnect() {
      controller.claim()
      await nextMacrotask()
      controller.reset()
    },
    async claim() {
      // Only a reset keeps MSW from taking the next write for a new request.
      await connection.completeConnect()
      controller.claim()
      return event.socket
    },
    ignoreServer() {
      if (dialled) controller.corkReads()
      return dialled
    },
  }
  const reference = new WeakRef(connection)
  connections.set(socket, connection).set(event.socket, connection)

  // MSW takes a silent client for one that waits for its server to speak, and dials. An HTTP client is only slow.
  beforeDial(event, socket, () => {
    dialled ||= written || !notesOf(socket).isHttp
    return dialled
  })

  if (carriesHttp2(socket)) {
    if (!refuseCapturedOrigin(connection)) passThrough()
  } else if (!mayCarryHttp(connection)) {
    // Left pending, a database client or a port probe would be told that it has connected when nothing listens.
    // node:http gives a request its new socket one tick after this event, so the question is asked again then.
    process.nextTick(() => mayCarryHttp(connection) || passThrough())
  }
}

const startsLikeHttp = (chunk: string | Uint8Array) =>
  METHODS.includes(Buffer.from(chunk.slice(0, 16)).toString().split(' ')[0] ?? '')

function mayCarryHttp({ socket, options, underlying }: Connection): boolean {
  if (notesOf(socket).isHttp || socket.bytesWritten > 0 || underlying?.tunnel) return true
  return [80, 443].includes(Number(options.port)) || String(options.ALPNProtocols).includes('http/1.1')
}

/** An HTTP/2 session with a host that is captured whatever the path is not even dialled. */
function refuseCapturedOrigin({ socket, secure, options }: Connection): boolean {
  const origin = URL.parse(`${secure ? 'https' : 'http'}://${options.host}:${options.port}`)
  const scope = origin && scopeFor(currentOwner(), origin)
  if (origin && scope) socket.destroy(refuseHttp2(scope, origin))
  return Boolean(scope)
}
