// The loopback ports on which a scope takes its children's requests.
//
// A port is bound at once, since `spawn` cannot wait, and its server is loaded when something first connects. Neither
// keeps the process alive. A port stays bound after its cassette has closed, so that a child which lives on is refused,
// and does not reach another cassette that was given the same number.

import { AsyncLocalStorage } from 'node:async_hooks'
import type { Server as HttpServer } from 'node:http'
import { createServer, type Server } from 'node:net'
import { listenNow } from '../private-api/node-children.ts'
import { proxyVariables } from '../proxy/environment.ts'
import { authority } from '../proxy/https/authority.ts'
import { HttpsProxy } from '../proxy/https/https-proxy.ts'
import { type RouteSettings, Routes } from '../proxy/routes.ts'
import { type Scope, sessionBehind } from '../scope.ts'
import type { Environment, Link } from './link.ts'
import type * as Servers from './servers.ts'

/** How many ports stay bound after their scopes have been collected. */
const RETIRED_PORTS = 256

const retired: Server[] = []
const retirement = new FinalizationRegistry<Server>((listener) => {
  if (retired.push(listener) > RETIRED_PORTS) retired.shift()?.close()
})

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

function openRelay(scope: WeakRef<Scope>, env: Environment): string {
  return open(scope, (servers, port) => servers.relayServer(scope, env, port))
}

function openProxy(scope: WeakRef<Scope>, env: Environment, settings: RouteSettings): ProxyLink {
  const routes = new Routes(env, undefined, settings)
  const https = new HttpsProxy(routes.hosts, env)
  const proxy = open(scope, (servers, port) => servers.childProxyServer(scope, { routes, https, env }, port))
  return { proxy, variables: proxyVariables(proxy, routes, https), certificate: authority().certificate }
}

function open(scope: WeakRef<Scope>, serve: (servers: typeof Servers, port: number) => HttpServer): string {
  let server: Promise<HttpServer> | undefined
  const listener = createServer({ pauseOnConnect: true, noDelay: true, allowHalfOpen: true }, async (socket) => {
    socket.unref().on('error', () => {})
    server ??= import('./servers.ts').then((servers) => serve(servers, port))
    ;(await server).emit('connection', socket)
    socket.resume()
  })
  const port = listenNow(listener.unref())
  retirement.register(scope.deref() as Scope, listener)
  return `http://127.0.0.1:${port}`
}
