// The URL, headers and body of an HTTP message, read the same way by every transport.
import type { IncomingMessage } from 'node:http'
import { RespoolError } from '../../core/errors.ts'
import { LIMITS, mebibytes } from '../../core/limits.ts'
import type { Call } from '../../engine/call.ts'

/** An `http:` or `https:` URL, without its fragment. `null` for anything else. */
export function parseHttpUrl(text: string, base?: URL): URL | null {
  const url = URL.parse(text, base?.href)
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:') return null
  if (url.href.includes('#')) url.hash = ''
  return url
}

/** Whether an `Upgrade` header asks for a WebSocket. */
export const isWebSocket = (upgrade: string | null | undefined): boolean => upgrade?.toLowerCase() === 'websocket'

/** Where to connect for a URL. `https://[::1]/` gives `{ host: '::1', port: 443 }`. */
export function addressOf(url: URL): { host: string; port: number } {
  const host = url.hostname.replace(/^\[|]$/g, '')
  return { host, port: Number(url.port) || (url.protocol === 'https:' ? 443 : 80) }
}

/** A URL as an error shows it. The query and the login are left out, since either may hold a key. */
export const shownUrl = ({ origin, pathname }: URL): string => origin + pathname

/**
 * The `headers` function of a call. The session keeps it until the run ends, so it is made here, in a function of its
 * own: a closure made beside the request's body would keep that body in memory too.
 */
export function lazyHeaders(given: RequestInit['headers'], defaultContentType?: string): Call['headers'] {
  return () => {
    const headers = copyOfHeaders(given)
    if (defaultContentType && !headers.has('content-type')) headers.set('content-type', defaultContentType)
    return headers
  }
}

/**
 * Once MSW intercepts sockets, `new Headers(other)` copies a list that MSW keeps beside `other`. For a `Request` that
 * added its own content type, that list holds nothing else. So a `Headers` is read through its iterator.
 */
export const copyOfHeaders = (given: RequestInit['headers']): Headers =>
  new Headers(given instanceof Headers ? [...given] : given)

/** A copy of `headers` without the names that `isDropped` picks. It gets them in lower case, also under happy-dom. */
export function headersWithout(headers: Headers, isDropped: (name: string) => boolean): Headers {
  return new Headers([...headers].filter(([name]) => !isDropped(name.toLowerCase())))
}

export function headersOf({ headersDistinct }: IncomingMessage, isDropped?: (name: string) => boolean): Headers {
  const headers = new Headers()
  for (const [name, values = []] of Object.entries(headersDistinct)) {
    if (!isDropped?.(name)) for (const value of values) headers.append(name, value)
  }
  return headers
}

/** Passes chunks on until there are too many bytes, and then throws. `state` ends the error's first sentence. */
export async function* upToLimit(
  chunks: AsyncIterable<Uint8Array | string>,
  subject: string,
  state = '',
): AsyncIterable<Uint8Array> {
  let size = 0
  for await (const chunk of chunks) {
    const bytes = typeof chunk === 'string' ? Buffer.from(chunk) : chunk
    size += bytes.length
    if (size > LIMITS.bodyBytes) {
      const problem = `${subject} is over ${mebibytes(LIMITS.bodyBytes)}${state}.`
      throw new RespoolError('unsupported', `${problem} Leave its URL out of the cassette.`)
    }
    yield bytes
  }
}

/** Reads a whole request body, since a request is matched by all of it. */
export async function readBody(chunks: AsyncIterable<Uint8Array | string>, url: URL): Promise<Buffer> {
  const parts: Uint8Array[] = []
  for await (const part of upToLimit(chunks, `The body sent to ${shownUrl(url)}`)) parts.push(part)
  return Buffer.concat(parts)
}

/** A `Request` as a call. Rejects with the signal's reason if that has aborted by the end of the body. */
export async function callOf(request: Request, url: URL, signal: AbortSignal | null): Promise<Call> {
  const body = request.body && (await readBody(untilAborted(request.body, signal), url))
  signal?.throwIfAborted()
  return { method: request.method.toUpperCase(), url, headers: lazyHeaders(request.headers), body, signal }
}

/** A scope is given `null` for an empty body, since only some clients tell the two apart. */
export const withoutEmptyBody = (call: Call): Call => (call.body?.length === 0 ? { ...call, body: null } : call)

/** The chunks of a body, which end early if the signal aborts. */
async function* untilAborted(body: ReadableStream<Uint8Array>, signal: AbortSignal | null): AsyncIterable<Uint8Array> {
  const reader = body.getReader()
  // Cancelling ends a read that is waiting.
  const cancel = () => void reader.cancel(signal?.reason).catch(() => {})
  signal?.addEventListener('abort', cancel)
  try {
    signal?.throwIfAborted()
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value
  } finally {
    signal?.removeEventListener('abort', cancel)
    cancel()
  }
}
