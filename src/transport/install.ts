import { createRequire } from 'node:module'
import net from 'node:net'
import { noteConnect, watchClients } from './clients.ts'
import { handleFetch } from './fetch.ts'
import { httpUrlOf } from './fetch-request.ts'
import { guardHttp2 } from './http2.ts'
import { handleOf, requestSource, userServerGoesFirst } from './msw-bridge.ts'
import { scopeFor, shared } from './scope.ts'
import { interceptSockets } from './sockets.ts'

export function install(): void {
  wrapFetch()
  guardHttp2()
  watchClients()
  interceptFromFirstConnection()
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
function interceptFromFirstConnection(): void {
  let started = false
  const start = () => {
    started = true
    // `connect` cannot wait for an import.
    const require = createRequire(import.meta.url)
    interceptSockets(require('@mswjs/interceptors/http'), require('@mswjs/interceptors/net'))
  }
  // A server that is listening already would, when it closes, take away any patch made on top of its own.
  if (requestSource()) start()

  const realConnect = net.Socket.prototype.connect
  net.Socket.prototype.connect = function connect(this: net.Socket, ...args: unknown[]) {
    noteConnect(this)
    if (started) return Reflect.apply(realConnect, this, args)
    start()
    return Reflect.apply(net.Socket.prototype.connect, this, args)
  }
}
