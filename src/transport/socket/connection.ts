import type { Socket } from 'node:net'
import type { ConnectionOptions } from 'node:tls'

/** How a client meant to reach its server, so that a recording can go the same way. */
export interface Route {
  secure: boolean
  /** As given to `net.connect` or `tls.connect`: the address, and any certificate authority or client certificate. */
  options: ConnectionOptions
  /** Set once the client has asked the proxy at the other end for a tunnel. */
  tunnel?: { authority: string; headers: Headers }
  /** The route that this TLS connection is layered over. */
  carrier?: Route | undefined
}

/** An intercepted socket. */
export interface Connection extends Route {
  socket: Socket
  /** Completes the mocked connect, and leaves the request unanswered. */
  establish(): Promise<void>
  /** Stops listening to the real server that an earlier request passed through to. False if there is none. */
  ignoreServer(): boolean
}

export function addressOf(url: URL): { host: string; port: number } {
  const host = url.hostname.replace(/^\[|]$/g, '')
  return { host, port: Number(url.port) || (url.protocol === 'https:' ? 443 : 80) }
}

/** Reads what Node keeps under a private symbol. */
export function ownSymbol(owner: object, description: string): unknown {
  const key = Object.getOwnPropertySymbols(owner).find((symbol) => symbol.description === description)
  return key && Reflect.get(owner, key)
}
