import { createRequire } from 'node:module'
import net from 'node:net'
import { handleFetch } from './fetch/fetch.ts'
import { httpUrlOf } from './fetch/fetch-request.ts'
import { noteConnect, watchClients } from './private-api/clients.ts'
import { guardHttp2 } from './private-api/http2.ts'
import { handleOf, requestSource, userServerGoesFirst } from './private-api/msw-bridge.ts'
import { scopeFor, shared } from './scope.ts'
import { interceptSockets } from './socket/sockets.ts'

export async function install(): Promise<void> {
  await interceptFromFirstConnection()
  wrapFetch()
  guardHttp2()
  watchClients()
  shared.installed = true
}

/** The global `fetch` is served above the socket, which keeps event boundaries and is several times faster. */
function wrapFetch(): void {
  const realFetch = globalThis.fetch
  globalThis.fetch = function fetch(input, init) {
    const url = httpUrlOf(input)
    const scope = url && scopeFor(shared.sender.getStore(), url)
    // What the user's own server leaves unanswered comes back to us at the socket.
    if (!url || !scope || userServerGoesFirst(scope, url)) return realFetch(input, init)
    return handleFetch(handleOf(scope, 'fetch'), realFetch, url, input, init)
  }
}

/** Loading MSW takes longer than most replays, which open no socket. So it waits until something connects. */
async function interceptFromFirstConnection(): Promise<void> {
  let started = false
  // A server that is listening already would, when it closes, take away any patch made on top of its own.
  if (requestSource() || !canRequireWhileImporting()) {
    interceptSockets(await import('@mswjs/interceptors/http'), await import('@mswjs/interceptors/net'))
    started = true
  }

  const realConnect = net.Socket.prototype.connect
  net.Socket.prototype.connect = function connect(this: net.Socket, ...args: unknown[]) {
    noteConnect(this)
    if (started) return Reflect.apply(realConnect, this, args)
    // `connect` cannot wait for an import.
    const require = createRequire(import.meta.url)
    interceptSockets(require('@mswjs/interceptors/http'), require('@mswjs/interceptors/net'))
    started = true
    return Reflect.apply(net.Socket.prototype.connect, this, args)
  }
}

/** Older versions of Node fail to `require` a module that an `import` elsewhere has only half linked. */
function canRequireWhileImporting(): boolean {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number)
  return major >= 26 || (major === 24 && minor >= 16)
}
