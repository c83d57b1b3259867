// The loopback ports on which a scope takes its children's requests.

import { AsyncLocalStorage } from 'node:async_hooks'
import { proxyVariables } from '../proxy/environment.ts'
import { HttpsProxy } from '../proxy/https/https-proxy.ts'
import { type RouteSettings, Routes } from '../proxy/routes.ts'
import { type Scope, sessionBehind } from '../scope.ts'
import { lazyPort } from './lazy-port.ts'
import type { Environment, Link } from './link.ts'

/** A port remembers the async context that opened it, which would keep that test's cassette in memory. */
const outsideTheTest = AsyncLocalStorage.snapshot()

/** What a scope's children need that was made for one environment. */
interface Ports {
  relay?: string
  proxy?: ProxyLink & { env: Environment }
}

/** The origin of a proxy, the variables that lead there, and the certificate that a program has to trust. */
export interface ProxyLink {
  proxy: string
  variables: Record<string, string>
  certificate: string
}

/** Each scope's ports, by the environment that they were opened for. */
const opened = new WeakMap<Scope, Map<string, Ports>>()

/** The link for a worker, or for a program whose variables lead to a proxy already. `env` is for `HTTPS_PROXY`. */
export function relayLink(scope: Scope, given: Environment, { hosts = [] }: RouteSettings): Link {
  // With the variables of `cassette.env()`, the way onward would lead back to the cassette.
  const isInUse = ({ proxy }: Ports) => proxy !== undefined && proxy.variables.HTTPS_PROXY === given.HTTPS_PROXY
  const env = [...(opened.get(scope)?.values() ?? [])].find(isInUse)?.proxy?.env ?? given
  const ports = portsOf(scope, env)
  ports.relay ??= outsideTheTest(openRelay, new WeakRef(scope), env)
  return { relay: ports.relay, variables: {}, hosts, offersAll: sessionBehind(scope)?.capture !== undefined }
}

/** The proxy for a program that would have had `env`. Its base URLs are the upstreams. */
export function proxyLink(scope: Scope, env: Environment, settings: RouteSettings): ProxyLink {
  const ports = portsOf(scope, env, settings)
  ports.proxy ??= { ...outsideTheTest(openProxy, new WeakRef(scope), env, settings), env }
  const { proxy, variables, certificate } = ports.proxy
  return { proxy, variables, certificate }
}

function portsOf(scope: Scope, ...madeFor: object[]): Ports {
  const known = opened.get(scope) ?? new Map<string, Ports>()
  const key = JSON.stringify(madeFor)
  const ports = known.get(key) ?? {}
  opened.set(scope, known.set(key, ports))
  return ports
}

const servers = () => import('./servers.ts')

function openRelay(scope: WeakRef<Scope>, env: Environment): string {
  return lazyPort(scope, async (port) => (await servers()).relayServer(scope, env, port))
}

function openProxy(scope: WeakRef<Scope>, env: Environment, settings: RouteSettings): ProxyLink {
  const routes = new Routes(env, undefined, settings)
  const https = new HttpsProxy(routes.hosts, env)
  const proxy = lazyPort(scope, async (port) => (await servers()).childProxyServer(scope, { routes, https, env }, port))
  return proxyLinkTo(proxy, routes, https)
}

export function proxyLinkTo(proxy: string, routes: Routes, https: HttpsProxy): ProxyLink {
  return { proxy, variables: proxyVariables(proxy, routes, https), certificate: https.certificate }
}
