// The proxy as a program's `HTTPS_PROXY`, for programs whose host is built in. The program asks for a tunnel with
// `CONNECT api.openai.com:443`. For an intercepted host the tunnel ends here, under a certificate from the run's
// authority, and the requests inside it go to the cassette. For any other host the bytes are passed on unread.
import { randomBytes, timingSafeEqual } from 'node:crypto'
import type { IncomingMessage, Server } from 'node:http'
import type { Duplex } from 'node:stream'
import type { Server as TlsServer } from 'node:tls'
import { messageOf } from '../../../core/errors.ts'
import { addressOf } from '../../http/message.ts'
import { hangUp } from '../messages.ts'
import { type Authority, issue, newAuthority } from './certificates.ts'
import type { Hosts } from './hosts.ts'

const USER = 'respool'
const ESTABLISHED = 'HTTP/1.1 200 Connection Established\r\n\r\n'

/** Where the HTTPS proxy reports to. */
interface Listeners {
  /** Told why a client could not be served. */
  refused(message: string): void
  warn?: ((message: string) => void) | undefined
}

/** What a proxy and its clients know each other by. */
export interface Credentials {
  /** A tunnel can lead anywhere, so only a program that was given this may open one. */
  token: string
  authority: Authority
}

/** That of this process. Its key exists only in memory. */
let authority: Authority | undefined

function newCredentials(): Credentials {
  authority ??= newAuthority()
  return { token: randomBytes(16).toString('hex'), authority }
}

export class HttpsProxy {
  readonly credentials: Credentials
  readonly #hosts: Hosts
  readonly #env: NodeJS.ProcessEnv
  /** One for each intercepted origin. None of them listens. */
  readonly #servers = new Map<string, TlsServer>()
  readonly #origins = new WeakMap<Duplex, string>()
  readonly #sockets = new Set<Duplex>()

  /** `env` is the environment that the program would have had, with any proxy of the user's own. */
  constructor(hosts: Hosts, env: NodeJS.ProcessEnv, credentials = newCredentials()) {
    this.credentials = credentials
    this.#hosts = hosts
    this.#env = env
  }

  /** The certificate that a program has to trust, in PEM. */
  get certificate(): string {
    return this.credentials.authority.certificate
  }

  /** The variables that make the proxy at `origin` a program's HTTPS proxy. */
  variables(origin: string): Record<string, string> {
    const url = origin.replace('//', `//${USER}:${this.credentials.token}@`)
    return { HTTPS_PROXY: url, https_proxy: url, ...exemptions(this.#env, this.#hosts) }
  }

  /** Answers the `CONNECT` requests of `server`, and gives it each intercepted connection, decrypted. */
  attachTo(server: Server, listeners: Listeners): void {
    server.on('connect', (request: IncomingMessage, socket: Duplex, head: Buffer) => {
      if (!this.#hasToken(request)) {
        return hangUp(socket, '407 Proxy Authentication Required', 'proxy-authenticate: Basic realm="respool"')
      }
      const target = /^[^\s/\\?#@]+:\d+$/.test(request.url ?? '') ? URL.parse(`https://${request.url}`) : null
      if (!target) return hangUp(socket, '400 Bad Request')
      this.#track(socket).unshift(head)
      if (!this.#hosts.has(target)) return void this.#passOn(socket, target, listeners)

      const decrypting = this.#servers.get(target.origin) ?? this.#decrypt(target, server, listeners)
      this.#servers.set(target.origin, decrypting)
      socket.write(ESTABLISHED)
      decrypting.emit('connection', socket)
    })
  }

  /** The origins that have been intercepted so far. */
  get intercepted(): string[] {
    return [...this.#servers.keys()]
  }

  /** The origin that a connection was meant for, if it was intercepted. */
  originOf(socket: Duplex): string | undefined {
    return this.#origins.get(socket)
  }

  /** Breaks the tunnels that are still open. */
  close(): void {
    for (const socket of this.#sockets) socket.destroy()
  }

  #hasToken({ headers }: IncomingMessage): boolean {
    const given = Buffer.from(headers['proxy-authorization']?.replace(/^basic +/i, '') ?? '', 'base64')
    const expected = Buffer.from(`${USER}:${this.credentials.token}`)
    return given.length === expected.length && timingSafeEqual(given, expected)
  }

  #track(socket: Duplex): Duplex {
    this.#sockets.add(socket)
    return socket.on('error', () => {}).once('close', () => this.#sockets.delete(socket))
  }

  #decrypt(target: URL, server: Server, { refused }: Listeners): TlsServer {
    return process
      .getBuiltinModule('node:tls')
      .createServer({ ...issue(this.credentials.authority, addressOf(target).host), ALPNProtocols: ['http/1.1'] })
      .on('secureConnection', (socket) => {
        this.#origins.set(socket, target.origin)
        server.emit('connection', socket)
      })
      .on('tlsClientError', (error) => {
        const reason = whyHandshakeFailed(error, target.host)
        if (reason) refused(reason)
      })
  }

  async #passOn(client: Duplex, target: URL, { warn }: Listeners): Promise<void> {
    const gone = new AbortController()
    client.once('close', () => gone.abort())
    try {
      const { openTunnel } = await import('../upstream.ts')
      // A child that lives on must not keep the test's process alive through its tunnel.
      const server = this.#track((await openTunnel(target, this.#env, gone.signal)).unref())
      client.write(ESTABLISHED)
      client.on('error', () => server.destroy()).pipe(server)
      server.on('error', () => client.destroy()).pipe(client)
    } catch (error) {
      // The client sees only the status, where it would have seen the cause.
      if (!gone.signal.aborted) warn?.(`No connection to ${target.host}: ${messageOf(error)}`)
      hangUp(client, '502 Bad Gateway')
    }
  }
}

/** Nothing for a client that only went away. */
function whyHandshakeFailed({ code = '' }: NodeJS.ErrnoException, host: string): string | undefined {
  if (code.endsWith('NO_APPLICATION_PROTOCOL')) {
    return `A client wanted HTTP/2 for ${host}, and the proxy speaks HTTP/1.1. Switch that client to HTTP/1.1.`
  }
  if (!/ALERT_(?:UNKNOWN_CA|BAD_CERTIFICATE|CERTIFICATE_UNKNOWN)$/.test(code)) return undefined
  return `A client did not trust the proxy's certificate for ${host}. Have it trust the file in SSL_CERT_FILE, or take its base URL from RESPOOL_URL.`
}

/**
 * The user's `NO_PROXY`, less the entries that would let an intercepted host past the proxy. Those still hold for the
 * onward connection. Loopback is added, since many clients would send even that to a proxy.
 */
function exemptions(env: NodeJS.ProcessEnv, hosts: Hosts): Record<string, string> {
  const given = (env.no_proxy || env.NO_PROXY || '').split(/[\s,]+/).filter(Boolean)
  const kept = [...new Set([...given, '127.0.0.1', 'localhost', '::1'])].filter((entry) => !hosts.anyUnder(entry))
  const variables = { NO_PROXY: kept.join(','), no_proxy: kept.join(',') }
  // `*` had switched the user's proxy off for plain HTTP too.
  const others = given.includes('*') ? Object.keys(env).filter((name) => /^(?:http|all)_proxy$/i.test(name)) : []
  return { ...variables, ...Object.fromEntries(others.map((name) => [name, ''])) }
}
