// A loopback port that is bound at once, since `spawn` cannot wait, and whose server is loaded when something first
// connects. Most children never do. Neither the port nor its connections keep the process alive.
import type { Server as HttpServer } from 'node:http'
import { createServer, type Server } from 'node:net'
import { listenNow } from '../private-api/node-children.ts'

/** How many ports stay bound after their owners have been collected. */
const RETIRED_PORTS = 256

const retired: Server[] = []
const retirement = new FinalizationRegistry<Server>((listener) => {
  if (retired.push(listener) > RETIRED_PORTS) retired.shift()?.close()
})

/**
 * Gives the port's origin. It stays bound for a while after `owner` has gone, so that a child which lives on is refused,
 * and does not reach another cassette that was given the same number.
 */
export function lazyPort(owner: WeakRef<object>, serve: (port: number) => Promise<HttpServer>): string {
  let server: Promise<HttpServer> | undefined
  const listener = createServer({ pauseOnConnect: true, noDelay: true, allowHalfOpen: true }, async (socket) => {
    socket.unref().on('error', () => {})
    server ??= serve(port)
    ;(await server).emit('connection', socket)
    socket.resume()
  })
  const port = listenNow(listener.unref())
  retirement.register(owner.deref() as object, listener)
  return `http://127.0.0.1:${port}`
}
