import { AsyncLocalStorage } from 'node:async_hooks'
import type { RespoolError } from '../core/errors.ts'
import type { Handle } from '../engine/call.ts'

/** Where intercepted requests go: in practice, one cassette. */
export interface Scope {
  /** Whether the request is the scope's to handle. Any other passes through. */
  captures(url: URL): boolean
  handle: Handle
  /** Told of a request that could not be intercepted safely. The client gets the same error, but may swallow it. */
  refused?(error: RespoolError): void
  /** Sends the global `fetch` through MSW's handler chain, which a replay skips for speed. */
  goesLive?: boolean
  /** The user's own MSW server is asked first, even for a model call. */
  lastResort?: boolean
}

/** Who made a request: a scope's code, respool itself on the way to the real network, or nobody that we know. */
export type Sender = Scope | 'upstream' | undefined

interface Shared {
  sender: AsyncLocalStorage<Sender>
  /** One entry for each `intercept` call that is still running. */
  running: Set<{ scope: Scope }>
  /** Where each scope's replies have redirected to, until the client follows. */
  redirects: WeakMap<Scope, string[]>
  fallback?: Scope | undefined
  installing?: Promise<void>
  installed?: boolean
}

// The patches last as long as the process, while a test runner may evaluate this module again for every file.
const KEY = Symbol.for('respool.interception.1')
const holder = globalThis as { [KEY]?: Shared }
holder[KEY] ??= { sender: new AsyncLocalStorage(), running: new Set(), redirects: new WeakMap() }
export const shared: Shared = holder[KEY]

/** The scope that takes a request, or `undefined` when it passes through. */
export function scopeFor(sender: Sender, url: URL): Scope | undefined {
  if (sender === 'upstream') return undefined
  const scope = sender ?? shared.fallback
  return scope?.captures(url) || (scope && shared.redirects.get(scope)?.includes(url.href)) ? scope : undefined
}

/** The target of a captured redirect is captured too, whatever its path, or its replay would need the network. */
export function expectRedirect(scope: Scope, target: URL): void {
  shared.redirects.set(scope, [...(shared.redirects.get(scope) ?? []), target.href])
}

export function forgetRedirect(scope: Scope, url: URL): void {
  const targets = shared.redirects.get(scope) ?? []
  if (targets.includes(url.href)) targets.splice(targets.indexOf(url.href), 1)
}
