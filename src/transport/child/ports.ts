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
import { Routes } from '../proxy/routes.ts'
import { type Scope, sessionBehind } from '../scope.ts'
import type { Environment, Link } from './link.ts'

/** How many ports stay bound after their scopes have been collected. */
const RETIRED_PORTS = 256

const retired: Server[] = []
const retirement = new FinalizationRegistry<Server>((listener) => {
  if (retired.push(listener) > RETIRED_PORTS) retired.shift()?.close()
})

/** A port remembers the async context that opened it, which would keep that test's cassette in memory. */
const outsideTheTest = AsyncLocalStorage.snapshot()

/** Each scope's ports, by their job and the environment that they were opened for. */
const origins = new WeakMap<Scope, Map<string, string>>()

/** The link for a worker, or for a program whose variables lead to a proxy already. `env` is for `HTTPS_PROXY`. */
export function relayLink(scope: Scope, env: Environment): Link {
  const relay = originFor(scope, 'relayServer', env)
  return { relay, variables: {}, offersAll: sessionBehind(scope)?.capture !== undefined }
}

/** The proxy for a program that would have had `env`. Its base URLs are the upstreams. */
export function proxyLink(scope: Scope, env: Environment): { proxy: string; variables: Record<string, string> } {
  const proxy = originFor(scope, 'childProxyServer', env)
  return { proxy, variables: proxyVariables(proxy, new Routes(env), env) }
}

function originFor(scope: Scope, job: 'relayServer' | 'childProxyServer', env: Environment): string {
  const known = origins.get(scope) ?? new Map<string, string>()
  const key = JSON.stringify([job, env])
  const origin = known.get(key) ?? outsideTheTest(open, new WeakRef(scope), job, env)
  origins.set(scope, known.set(key, origin))
  return origin
}

function open(scope: WeakRef<Scope>, job: 'relayServer' | 'childProxyServer', env: Environment): string {
  let server: Promise<HttpServer> | undefined
  const listener = createServer({ pauseOnConnect: true, noDelay: true }, async (socket) => {
    socket.unref().on('error', () => {})
    server ??= import('./servers.ts').then((servers) => servers[job](scope, env, port))
    ;(await server).emit('connection', socket)
    socket.resume()
  })
  const port = listenNow(listener.unref())
  retirement.register(scope.deref() as Scope, listener)
  return `http://127.0.0.1:${port}`
}
