import http2 from 'node:http2'
import { Duplex } from 'node:stream'
import { RespoolError } from '../../core/errors.ts'
import { type Scope, scopeFor } from '../scope.ts'
import { ownSymbol } from '../socket/connection.ts'
import { takeAuthor } from './clients.ts'

/** Tells the scope, so that the test fails even if the client swallows the error that this returns. */
export function refuseHttp2(scope: Scope, url: URL): RespoolError {
  const error = new RespoolError(
    'unsupported',
    `respool cannot record or replay HTTP/2, which a client used for ${url.origin}${url.pathname}. Nothing was sent. ` +
      'Switch that client to HTTP/1.1. For an AWS SDK client such as BedrockRuntimeClient, add the option ' +
      "`requestHandler: new NodeHttpHandler()`, from '@smithy/node-http-handler'.",
  )
  scope.refused?.(error)
  return error
}

/** Before it connects, the one sign of a session on a socket is the listener that node:http2 has added. */
export function carriesHttp2(socket: Duplex): boolean {
  return socket.listeners('close').some((listener) => listener.name === 'socketOnClose')
}

/** node:http2 writes below the reach of MSW, so a request that a scope captures is refused before it is written. */
export function guardHttp2(): void {
  const prototype = sessionPrototype()
  const realRequest = prototype.request
  prototype.request = function request(this: http2.ClientHttp2Session, ...args: Parameters<typeof realRequest>) {
    const url = urlOf(this, args[0])
    const author = takeAuthor(this.destroyed ? undefined : this.socket)
    const scope = url && scopeFor(author === 'lost' ? undefined : author, url)
    if (!url || !scope) return realRequest.apply(this, args)
    if (this.connecting) this.destroy()
    throw refuseHttp2(scope, url)
  }
}

/** The class is not exported. Patching it, and not `connect`, also covers the sessions that are already open. */
function sessionPrototype(): http2.ClientHttp2Session {
  const neverConnects = Object.assign(new Duplex({ read() {}, write() {} }), { connecting: true })
  const session = http2.connect('http://localhost', { createConnection: () => neverConnects })
  session.destroy()
  return Object.getPrototypeOf(session)
}

function urlOf(
  session: http2.ClientHttp2Session,
  given: http2.OutgoingHttpHeaders | readonly string[] = {},
): URL | null {
  const header = (name: string) =>
    Array.isArray(given) ? given.find((_, index) => given[index - 1] === name) : Reflect.get(given, name)
  const scheme = ownSymbol(session, 'protocol') ?? 'https:'
  return URL.parse(`${scheme}//${ownSymbol(session, 'authority')}${header(':path') ?? '/'}`)
}
