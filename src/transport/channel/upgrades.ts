// The WebSockets that come to one of our servers from another process.

import type { IncomingMessage, Server } from 'node:http'
import type { Duplex } from 'node:stream'
import { isWebSocket } from '../http/message.ts'
import { hangUp } from '../proxy/messages.ts'
import type { Upgrade } from './bridge.ts'

/** `accept` says who answers a handshake, or gives the status with which it is rejected. */
export function serveUpgrades(
  server: Server,
  accept: (incoming: IncomingMessage) => Omit<Upgrade, 'socket'> | number,
): void {
  server.on('upgrade', async (incoming: IncomingMessage, socket: Duplex, rest: Buffer) => {
    socket.on('error', () => {}).unshift(rest)
    if (!isWebSocket(incoming.headers.upgrade)) return serveAsHttp(server, incoming, socket)
    const upgrade = accept(incoming)
    if (typeof upgrade === 'number') return hangUp(socket, `${upgrade} WebSocket Rejected`)
    const { serveSocket } = await import('./bridge.ts')
    serveSocket({ ...upgrade, socket, viaProxy: true })
  })
}

/** Any other upgrade, such as curl's to HTTP/2, is only an offer. The server reads the request again without it. */
function serveAsHttp(server: Server, { method, url, headersDistinct }: IncomingMessage, socket: Duplex): void {
  const { upgrade: _, ...headers } = headersDistinct
  const lines = Object.entries(headers).flatMap(([name, values = []]) => values.map((value) => `${name}: ${value}`))
  socket.unshift([`${method} ${url} HTTP/1.1`, ...lines, '', ''].join('\r\n'), 'latin1')
  server.emit('connection', socket)
}
