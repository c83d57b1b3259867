// Relies on these parts of Node's sockets, for none of which there is a getter:
//
// - `_parent`, the socket under a TLS socket. Without it, a recording cannot follow a client through its proxy.
// - The `connect-options` symbol of a TLS socket. Without it, a replacement socket has Node's default TLS options.
// - `_handle.readStop`. Without it, a server that hangs up on a replaced socket breaks the reply on the new one.
// - A readable stream's list of `pipes`. Without it, a reply's events may reach the end of a pipe joined.
//
// None of these lets a request out. That rests on `_write` and `_writev`, through which every stream is documented
// to write.
import net from 'node:net'
import type { Readable } from 'node:stream'
import tls from 'node:tls'
import { addressOf } from '../http/message.ts'

type Done = (error?: Error | null) => void

/** Reads what Node keeps under a private symbol. */
export function privateSymbol(owner: object, description: string): unknown {
  const key = Object.getOwnPropertySymbols(owner).find((symbol) => symbol.description === description)
  return key && Reflect.get(owner, key)
}

export const isPiped = (stream: Readable): boolean => Reflect.get(stream, '_readableState')?.pipes?.length > 0

/** The socket that a TLS socket is layered over, as in a proxy's tunnel. */
export function underlyingSocketOf(socket: net.Socket): net.Socket | undefined {
  return Reflect.get(socket, '_parent') ?? undefined
}

/**
 * Moves all further traffic of `socket` to a new connection to `url`, and returns that one.
 * Closing the socket would be simpler, but its client has already chosen it for a request, which would then fail.
 */
export function replaceSocket(socket: net.Socket, url: URL): net.Socket {
  const tlsOptions = privateSymbol(socket, 'connect-options') as tls.ConnectionOptions | undefined
  const replacement =
    socket instanceof tls.TLSSocket
      ? tls.connect({ ...tlsOptions, socket: undefined, session: undefined, ...addressOf(url) })
      : net.connect(addressOf(url))

  // The old server may hang up at any time, and the client must not hear of it.
  Reflect.get(socket, '_handle')?.readStop?.()
  socket._read = () => replacement.resume()
  socket._write = (chunk, encoding, done: Done) => replacement.write(chunk, encoding, done)
  socket._writev = (writes, done: Done) => {
    for (const { chunk, encoding } of writes) replacement.write(chunk, encoding)
    done()
  }
  // Clients unref an idle socket so that the process can exit.
  for (const method of ['ref', 'unref'] as const) {
    socket[method] = () => {
      replacement[method]()
      return net.Socket.prototype[method].call(socket)
    }
  }
  replacement.on('data', (chunk) => socket.push(chunk) || replacement.pause())
  replacement.on('end', () => socket.push(null))
  replacement.on('error', (error) => socket.destroy(error))
  replacement.on('close', () => replacement.readableEnded || socket.destroy())
  socket.on('close', () => replacement.destroy())
  return replacement
}
