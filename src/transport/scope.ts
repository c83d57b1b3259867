// Which cassette a request belongs to. Every transport asks `scopeFor`, and gives the request to that scope's `handle`.

import { AsyncLocalStorage } from 'node:async_hooks'
import { readRequestBody } from '../cassette/request-body.ts'
import { RespoolError } from '../core/errors.ts'
import { processWide } from '../core/realm.ts'
import type { Call, Handle } from '../engine/call.ts'
import type { Session } from '../engine/session.ts'
import type { Sent } from '../wire/model-traffic.ts'
import type { ReceivedLink } from './child/link.ts'
import type { TrustFiles } from './proxy/https/trust.ts'

/** Where intercepted requests go: in practice, one cassette. */
export interface Scope {
  /** Whether the request is the scope's to handle, or may be, as far as it is known. Any other passes through. */
  captures(url: URL, sent?: Sent): boolean
  /** The user's own part of that: `false` for a URL that they have set apart, such as their app's `/api/chat`. */
  capture?: ((url: URL) => boolean | undefined) | undefined
  handle: Handle
  /** Told of a request that could not be intercepted safely. The client gets the same error, but may swallow it. */
  refused?(error: RespoolError): void
  /** `handle` may send calls to the real network. MSW then carries the global `fetch` too, which a replay skips. */
  goesLive: boolean
  /** The user's own MSW server is asked first, even for a model call. */
  lastResort?: boolean
  /** For a scope that only hands requests on, such as a test: the one that takes them now, if any does. */
  delegate?(): Scope | undefined
}

/** The scope that takes this one's requests in the end. */
export function scopeBehind(scope: Scope | undefined): Scope | undefined {
  return scope?.delegate ? scopeBehind(scope.delegate()) : scope
}

/** The same, if that is a cassette's session and not, say, the guard. */
export function sessionBehind(scope: Scope): Session | undefined {
  const last = scopeBehind(scope)
  return last && 'recording' in last ? (last as Session) : undefined
}

/**
 * Who made a request: the code inside a scope, respool itself on the way to the real network (`'upstream'`),
 * or code outside every scope (`undefined`).
 */
export type RequestOwner = Scope | 'upstream' | undefined

interface Interception {
  owner: AsyncLocalStorage<RequestOwner>
  /** One entry for each `intercept` call that is still running. */
  running: Set<{ scope: Scope }>
  /** The URLs that each scope's replies have redirected to, until the client follows. */
  redirects: WeakMap<Scope, string[]>
  /** Takes the requests that are made outside every scope. */
  fallback?: Scope | undefined
  /** In a child process or a worker: the scope that stands for the one it was started in. */
  parent?: { scope: Scope; link: ReceivedLink }
  /** The scopes whose variables `cassette.env()` has given out, by the origin of their proxy. */
  launched: Map<string, WeakRef<Scope>>
  /** The files for children that have no open cassette. They go at exit, or earlier if a runner will kill the process. */
  trustFiles?: TrustFiles
  /** Patches what may have been loaded since the last scope began. */
  beforeScope?: () => void
  installing?: Promise<void>
  installed?: boolean
}

/** The state of interception, of which there is one for the whole process. */
export const interception = processWide<Interception>('interception.3', () => ({
  owner: new AsyncLocalStorage(),
  running: new Set(),
  redirects: new WeakMap(),
  launched: new Map(),
}))

/** The owner of a request that is made now, in this async context. */
export const currentOwner = (): RequestOwner => interception.owner.getStore()

/** Runs `fn` with its requests going to the real network, past every scope. */
export const runAsUpstream = <T>(fn: () => T): T => interception.owner.run('upstream', fn)

/** Whether this async context is inside `runAsUpstream`. */
export const isUpstream = (): boolean => currentOwner() === 'upstream'

/** The scope that is asked about an owner's requests. */
export const scopeOf = (owner: RequestOwner): Scope | undefined =>
  owner === 'upstream' ? undefined : (owner ?? interception.fallback)

/** The scope that takes a request, or `undefined` when it passes through. */
export function scopeFor(owner: RequestOwner, url: URL, head?: Sent): Scope | undefined {
  const scope = scopeOf(owner)
  if (!scope) return undefined
  return scope.captures(url, head) || interception.redirects.get(scope)?.includes(url.href) ? scope : undefined
}

/** Stands for a request whose head and body will not be seen, so that its URL alone decides. */
export const UNSEEN: Sent = { method: 'POST', body: () => ({}) }

/** A request's head, for `scopeFor`. */
export const headOf = ({ method, headers }: Request): Sent => ({ method, headers: () => headers })

/** The whole of a call, for `captures`. */
export function sentOf({ method, headers, body }: Call): Sent {
  return { method, headers, body: () => readRequestBody(body, headers) }
}

/** Whether a request that was taken for its URL and head turns out, by its body, to be the app's own. */
export function isDeclined(scope: Scope, call: Call): boolean {
  const { url, method, headers } = call
  return !scope.captures(url, sentOf(call)) && scope.captures(url, { method, headers })
}

/** The error for a request that cannot be intercepted safely. It fails the scopes even if the client swallows it. */
export function refuse(scopes: Scope[], message: string): RespoolError {
  const error = new RespoolError('unsupported', message)
  for (const scope of scopes) scope.refused?.(error)
  return error
}

/** The target of a captured redirect is captured too, whatever its path, or its replay would need the network. */
export function expectRedirect(scope: Scope, target: URL): void {
  interception.redirects.set(scope, [...(interception.redirects.get(scope) ?? []), target.href])
}

export function forgetRedirect(scope: Scope, url: URL): void {
  const targets = interception.redirects.get(scope) ?? []
  if (targets.includes(url.href)) targets.splice(targets.indexOf(url.href), 1)
}
