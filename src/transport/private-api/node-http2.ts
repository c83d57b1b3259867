// node:http2 writes below the reach of MSW, so a request that a scope captures has to be refused before it is written.
// Its diagnostics channels tell of a request only once that is on its way. So this file relies on:
//
// - The prototype of a client's session, whose class is not exported.
// - The symbols under which a session keeps its scheme and authority.
// - The name of the `close` listener that a session adds to its socket, its only sign there before it connects.
//
// All three are tried on a session that never connects. If one fails, interception refuses to start.
import http2 from 'node:http2'
import { Duplex } from 'node:stream'
import type { RespoolError } from '../../core/errors.ts'
import { shownUrl } from '../http/message.ts'
import { refuse, type Scope, scopeFor, UNSEEN } from '../scope.ts'
import { takeOwner } from '../socket/socket-notes.ts'
import { changedInternal } from './changed.ts'
import { privateSymbol } from './node-sockets.ts'

export function refuseHttp2(scope: Scope, url: URL): RespoolError {
  return refuse(
    [scope],
    `respool cannot record or replay HTTP/2, which a client used for ${shownUrl(url)}. Nothing was sent. ` +
      'Switch that client to HTTP/1.1. For an AWS SDK client such as BedrockRuntimeClient, add the option ' +
      "`requestHandler: new NodeHttpHandler()`, from '@smithy/node-http-handler'.",
  )
}

export function carriesHttp2(socket: Duplex): boolean {
  return socket.listeners('close').some((listener) => listener.name === 'socketOnClose')
}

/** Makes `session.request` throw for a request that a scope captures, also on sessions that are already open. */
export function guardHttp2(): void {
  const prototype = sessionPrototype()
  const realRequest = prototype.request
  prototype.request = function request(this: http2.ClientHttp2Session, ...args: Parameters<typeof realRequest>) {
    const url = urlOf(this, args[0])
    const owner = takeOwner(this.destroyed ? undefined : this.socket)
    const scope = url && scopeFor(owner === 'unknown' ? undefined : owner, url, UNSEEN)
    if (!url || !scope) return realRequest.apply(this, args)
    if (this.connecting) this.destroy()
    throw refuseHttp2(scope, url)
  }
}

function sessionPrototype(): http2.ClientHttp2Session {
  const neverConnects = Object.assign(new Duplex({ read() {}, write() {} }), { connecting: true })
  const session = http2.connect('http://localhost:1', { createConnection: () => neverConnects })
  const prototype = Object.getPrototypeOf(session)
  const works =
    session.request === prototype.request &&
    urlOf(session)?.href === 'http://localhost:1/' &&
    carriesHttp2(session.socket)
  session.destroy()
  if (!works) throw changedInternal('the internals of node:http2')
  return prototype
}

function urlOf(
  session: http2.ClientHttp2Session,
  given: http2.OutgoingHttpHeaders | readonly string[] = {},
): URL | null {
  const header = (name: string) =>
    Array.isArray(given) ? given.find((_, index) => given[index - 1] === name) : Reflect.get(given, name)
  const scheme = privateSymbol(session, 'protocol')
  return URL.parse(`${scheme}//${privateSymbol(session, 'authority')}${header(':path') ?? '/'}`)
}
