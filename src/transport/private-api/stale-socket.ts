import net from 'node:net'
import tls from 'node:tls'
import { addressOf, ownSymbol } from '../socket/connection.ts'

type Done = (error?: Error | null) => void

/**
 * Moves a socket's traffic to a new connection, which is intercepted, and returns that one.
 * Closing the socket would be simpler, but its client has already chosen it for a request, which would then fail.
 */
export function divert(socket: net.Socket, url: URL): net.Socket {
  const tlsOptions = ownSymbol(socket, 'connect-options') as tls.ConnectionOptions | undefined
  const twin = tlsOptions
    ? tls.connect({ ...tlsOptions, socket: undefined, session: undefined, ...addressOf(url) })
    : net.connect(addressOf(url))

  // The old server may hang up at any time, and the client must not hear of it.
  Reflect.get(socket, '_handle')?.readStop()
  socket._read = () => twin.resume()
  socket._write = (chunk, encoding, done: Done) => twin.write(chunk, encoding, done)
  socket._writev = (writes, done: Done) => {
    for (const { chunk, encoding } of writes) twin.write(chunk, encoding)
    done()
  }
  // Clients unref an idle socket so that the process can exit.
  for (const method of ['ref', 'unref'] as const) {
    socket[method] = () => {
      twin[method]()
      return net.Socket.prototype[method].call(socket)
    }
  }
  twin.on('data', (chunk) => socket.push(chunk) || twin.pause())
  twin.on('end', () => socket.push(null))
  twin.on('error', (error) => socket.destroy(error))
  twin.on('close', () => twin.readableEnded || socket.destroy())
  socket.on('close', () => twin.destroy())
  return twin
}
