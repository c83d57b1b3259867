import { AsyncResource } from 'node:async_hooks'
import { subscribe } from 'node:diagnostics_channel'
import type { ClientRequest } from 'node:http'
import net from 'node:net'
import { UPSTREAM_HEADER } from '../fetch/fetch-upstream.ts'
import { type Sender, scopeFor, shared } from '../scope.ts'
import { divert } from './stale-socket.ts'

/** `lost` when a capped undici pool queued the request, and later sent it in the async context of another. */
export type Author = Sender | 'lost'

const NOTES = Symbol('respool')

/** What is known of a client's socket. A property, so that it shows through the proxies of MSW and node:http2. */
export interface SocketNotes {
  /** It was opened after interception began. */
  intercepted?: boolean
  /** It belongs to an HTTP client, so a request will come, however late. */
  http?: boolean
  /** Who made the request that is about to be written. The context of the write is not to be trusted. */
  next?: { author: Author } | undefined
  /** The intercepted socket that carries this one's traffic. */
  twin?: net.Socket
}

export function notesOf(socket: object): SocketNotes {
  const noted = socket as { [NOTES]?: SocketNotes }
  noted[NOTES] ??= {}
  return noted[NOTES]
}

/** Who made the request now being written. Each note serves one request. */
export function takeAuthor(socket: object | undefined): Author {
  const notes = socket ? notesOf(socket) : {}
  const { next } = notes
  notes.next = undefined
  return next ? next.author : shared.sender.getStore()
}

/** The socket that a TLS socket is layered over, as in a proxy's tunnel. */
export function carrierOf(socket: net.Socket): net.Socket | undefined {
  return Reflect.get(socket, '_parent') ?? undefined
}

let undiciIsConnecting = false

export function noteConnect(socket: net.Socket): void {
  const notes = notesOf(socket)
  notes.intercepted = true
  notes.http ||= undiciIsConnecting
  undiciIsConnecting = false
}

/** Follows each request of node:http and of every copy of undici from its author to the socket that it is given. */
export function watchClients(): void {
  // Importing node:http would read its WebSocket getter, and so load undici into tests that never fetch.
  const http = process.getBuiltinModule('node:http')
  const { onSocket } = http.ClientRequest.prototype
  // An agent calls this in the request's own async context, also after queueing it.
  http.ClientRequest.prototype.onSocket = function (this: ClientRequest, socket, ...rest) {
    if (socket) assign(socket, shared.sender.getStore(), `${this.protocol}//${this.getHeader('host')}`, this.path)
    Reflect.apply(onSocket, this, [socket, ...rest])
  }
  watchUndici()
}

interface UndiciMessage {
  request: { origin: string | URL; path: string; headers: unknown }
  socket: net.Socket
}

function watchUndici(): void {
  const authors = new WeakMap<object, Author>()
  const on = (name: string, listener: (message: UndiciMessage) => void) =>
    subscribe(`undici:${name}`, (message) => listener(message as UndiciMessage))

  on('request:create', ({ request }) => {
    if (removeUpstreamHeader(request.headers)) authors.set(request, 'upstream')
    else authors.set(request, isDrainingPool() ? authorOfQueued(request) : shared.sender.getStore())
  })
  on('client:beforeConnect', () => {
    undiciIsConnecting = true
    queueMicrotask(() => {
      undiciIsConnecting = false
    })
  })
  on('client:connected', ({ socket }) => {
    notesOf(socket).http = true
  })
  on('client:sendHeaders', ({ request, socket }) => assign(socket, authors.get(request), request.origin, request.path))
}

function assign(socket: net.Socket, author: Author, origin: string | URL, path: string): void {
  const notes = notesOf(socket)
  if (!notes.twin && isStale(socket)) {
    const url = URL.parse(path, String(origin))
    if (url && (author === 'lost' || scopeFor(author, url))) notes.twin = divert(socket, url)
  }
  Object.assign(notesOf(notes.twin ?? socket), { http: true, next: { author } })
}

/** A kept-alive HTTP/1 socket from before interception, whose writes would go straight to the network. */
function isStale(socket: net.Socket): boolean {
  if (!(socket instanceof net.Socket) || Reflect.get(socket, 'alpnProtocol') === 'h2') return false
  return !notesOf(carrierOf(socket) ?? socket).intercepted
}

function removeUpstreamHeader(headers: unknown): boolean {
  if (!Array.isArray(headers) || !headers.includes(UPSTREAM_HEADER)) return false
  headers.splice(headers.indexOf(UPSTREAM_HEADER), 2)
  return true
}

/** The handlers of `request`, `stream` and `pipeline` keep the context that they were made in. That of `fetch` does not. */
function authorOfQueued(request: object): Author {
  const handler = Object.getOwnPropertySymbols(request)
    .map((key) => Reflect.get(request, key))
    .find((member) => member instanceof AsyncResource)
  return handler ? handler.runInAsyncScope(() => shared.sender.getStore()) : 'lost'
}

/** undici announces a queued request only as it leaves the queue, and nothing but the stack tells that apart. */
function isDrainingPool(): boolean {
  const { prepareStackTrace, stackTraceLimit } = Error
  Error.stackTraceLimit = 12
  Error.prepareStackTrace = (_, frames) =>
    frames.some((frame) => /^\[?k?onDrain]?$/i.test(frame.getFunctionName() ?? ''))
  try {
    return (new Error().stack as unknown) === true
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit })
  }
}
