import type { HttpRequestEventMap, Interceptor } from '@mswjs/interceptors'
import type { Handle } from '../../engine/call.ts'
import { isModelPath } from '../../wire/registry.ts'
import type { SourceName } from '../network.ts'
import { type Scope, shared } from '../scope.ts'

/** What MSW shares between its entry points. Both are there only once it has been loaded. */
interface MswGlobals {
  __MSW_INTERCEPTORS_REGISTRY?: Map<symbol, Interceptor<HttpRequestEventMap>>
  __MSW_INTERNAL_CONNECTION_CONTEXT?: { run<T>(connect: () => T): T }
}
const msw = globalThis as MswGlobals

let ownListeners = 0

/** The one parser of HTTP on sockets, which our interceptor and the user's `setupServer` both listen to. */
export function requestSource(): Interceptor<HttpRequestEventMap> | undefined {
  return msw.__MSW_INTERCEPTORS_REGISTRY?.get(Symbol.for('node-http-request-source'))
}

const listeners = () => requestSource()?.listenerCount('request') ?? 0

/** Runs `listen`, and remembers that the listeners it adds are not a user's. */
export function listenAsRespool(listen: () => void): void {
  const before = listeners()
  listen()
  ownListeners += listeners() - before
}

/**
 * A cassette takes its model calls at once, so that `onUnhandledFrame` never sees them. Anything else is first
 * offered to the user's own MSW server, if one is listening: their mocks stay in force, also for a test with no cassette.
 */
export function userServerGoesFirst(scope: Scope, url: URL): boolean {
  return listeners() > ownListeners && (scope.lastResort || scope === shared.fallback || !isModelPath(url.pathname))
}

/** Opens a socket that MSW leaves alone. */
export function unintercepted<T>(connect: () => T): T {
  return msw.__MSW_INTERNAL_CONNECTION_CONTEXT ? msw.__MSW_INTERNAL_CONNECTION_CONTEXT.run(connect) : connect()
}

/** A recording goes through the MSW network. A replay skips its handler chain, and so never loads it. */
export function handleOf(scope: Scope, source: SourceName): Handle {
  if (!scope.goesLive) return scope.handle
  return async (call, upstream) => {
    const { throughNetwork } = await import('../network.ts')
    return throughNetwork(source, call, () => scope.handle(call, upstream))
  }
}
