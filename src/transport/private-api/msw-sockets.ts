// Relies on these parts of @mswjs/interceptors, whose version is pinned exactly for that reason:
//
// - Its global registry, for the one HTTP parser that our interceptor and a user's `setupServer` both listen to.
//   Nothing public says whether such a server is listening, least of all without loading MSW.
// - The `earlyOn` and `hooks` of its emitters. Public listeners run in the order in which they were added, so a server
//   that started first would see our model calls, and a second `connection` listener misses a client's first write.
// - Its global context for connections that it leaves alone. A recording needs a real socket.
// - That it calls `controller.passthrough()` on whatever nobody has answered. There is no event for that moment.
// - That the server's side of a socket is a proxy for the client's side, which no event names.
// - The `internal:write` event of that side. `data` would encode a request's whole body once more for our listener.
//
// Without the first three, interception refuses to start. A second copy of the package, whose patches would cover or
// remove ours, gets captured requests refused.
import type { Socket } from 'node:net'
import type { HttpRequestEvent, HttpRequestEventMap, Interceptor } from '@mswjs/interceptors'
import type * as MswHttp from '@mswjs/interceptors/http'
import type * as MswNet from '@mswjs/interceptors/net'
import { isModelPath } from '../../wire/registry.ts'
import { interception, type Scope } from '../scope.ts'
import { changedInternal } from './changed.ts'

/** MSW does not export the type of its `connection` event. */
export type ConnectionEvent = Parameters<ReturnType<typeof connectionListeners>[number]>[0]
const connectionListeners = (interceptor: MswNet.SocketInterceptor) => interceptor.listeners('connection')

export interface SocketListeners {
  connection(event: ConnectionEvent): void
  request(event: HttpRequestEvent): Promise<void> | undefined
}

interface Emitter {
  earlyOn?(type: 'request', listener: SocketListeners['request']): void
  hooks?: { on(type: 'beforeEmit', hook: SocketListeners['connection']): void }
}

/** Both are there only once MSW has been loaded. */
const msw = globalThis as {
  __MSW_INTERCEPTORS_REGISTRY?: Map<symbol, Interceptor<HttpRequestEventMap>>
  __MSW_INTERNAL_CONNECTION_CONTEXT?: { run<T>(connect: () => T): T }
}

const emitterOf = (interceptor: object | undefined) => (interceptor as { emitter?: Emitter } | undefined)?.emitter
const httpParser = () => msw.__MSW_INTERCEPTORS_REGISTRY?.get(Symbol.for('node-http-request-source'))
const listenerCount = () => httpParser()?.listenerCount('request') ?? 0

/** The parser that we listen to, and how many of its listeners are ours. */
let own: { parser: object | undefined; listeners: number } | undefined

/** Starts MSW's socket interceptor for the life of the process, with `listeners` ahead of any of the user's. */
export function startMsw(http: typeof MswHttp, { SocketInterceptor }: typeof MswNet, listeners: SocketListeners): void {
  const before = { parser: httpParser(), listeners: listenerCount() }
  const interceptor = new http.HttpRequestInterceptor()
  interceptor.apply()
  const requests = emitterOf(httpParser())
  const connections = emitterOf(SocketInterceptor.singleton(SocketInterceptor))
  if (!requests?.earlyOn || !connections?.hooks || !msw.__MSW_INTERNAL_CONNECTION_CONTEXT) {
    interceptor.dispose()
    throw changedInternal("the internals of MSW's socket interceptor")
  }

  mendHeaders()
  requests.earlyOn('request', listeners.request)
  // The hook runs more than once for an event.
  const seen = new WeakSet<object>()
  connections.hooks.on('beforeEmit', (event) => {
    if (!seen.has(event.controller)) listeners.connection(event)
    seen.add(event.controller)
  })
  // The registry holds one parser. Ours has just pushed out any that another copy of the package had put there.
  const otherCopyListens = before.listeners > 0 && before.parser !== httpParser()
  own = { parser: otherCopyListens ? undefined : httpParser(), listeners: listenerCount() - before.listeners }
}

/**
 * MSW replaces the global `Headers` with one that copies from a list of its own. For a `Request` that has added its
 * own content type, that list holds nothing else, so the app's `new Headers(request.headers)` would lose its key.
 */
function mendHeaders(): void {
  globalThis.Headers = new Proxy(Headers, {
    construct(target, [given], newTarget) {
      const copy: Headers = Reflect.construct(target, [given], newTarget)
      const isWhole = !(given instanceof target) || [...given.keys()].every((it) => copy.get(it) === given.get(it))
      return isWhole ? copy : Reflect.construct(target, [[...given]], newTarget)
    },
  })
}

/** Whether somebody in this process has started one of MSW's socket interceptors. */
export const isMswInUse = (): boolean => httpParser() !== undefined

/** Whether another copy of @mswjs/interceptors has patched sockets too, so that ours may never see a request. */
export const hasSecondCopy = (): boolean => own !== undefined && own.parser !== httpParser()

/**
 * A cassette takes its model calls at once, so that `onUnhandledFrame` never sees them. Anything else is first
 * offered to the user's own MSW server, if one is listening: their mocks stay in force, also for a test with no cassette.
 */
export function userServerGoesFirst(scope: Scope, url: URL): boolean {
  if (listenerCount() <= (own?.listeners ?? 0)) return false
  return scope.lastResort || scope === interception.fallback || !isModelPath(url.pathname)
}

/** Runs `answer` if no other listener answers the request, where MSW would send it to the network. */
export function insteadOfPassthrough({ controller }: HttpRequestEvent, answer: () => Promise<void>): void {
  controller.passthrough = answer
}

/** Asks `mayDial` each time that MSW is about to connect an intercepted socket to its real server. */
export function beforeDial({ controller }: ConnectionEvent, socket: Socket, mayDial: () => boolean): void {
  const passthrough = controller.passthrough.bind(controller)
  controller.passthrough = (...args) => (mayDial() ? passthrough(...args) : socket)
}

/** Listens to what the client writes, and returns the client's own socket, as the proxy's `on` does. */
export function onClientWrite({ socket }: ConnectionEvent, listener: (chunk: string | Uint8Array) => void): Socket {
  return socket.on('internal:write', listener)
}

let isOpeningOwn = false

/** Whether this is inside `unintercepted`. Such a socket is no reason to load MSW. */
export const isUnintercepted = (): boolean => isOpeningOwn

/** Opens a socket that MSW leaves alone. */
export function unintercepted<T>(connect: () => T): T {
  isOpeningOwn = true
  try {
    return msw.__MSW_INTERNAL_CONNECTION_CONTEXT ? msw.__MSW_INTERNAL_CONNECTION_CONTEXT.run(connect) : connect()
  } finally {
    isOpeningOwn = false
  }
}
