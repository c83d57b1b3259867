// The proxy's side of HTTP: which requests it takes, how it reads them, and how it writes replies and errors.
import { once } from 'node:events'
import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Duplex } from 'node:stream'
import { HOP_BY_HOP } from '../../cassette/headers.ts'
import { RespoolError } from '../../core/errors.ts'
import type { Call } from '../../engine/call.ts'
import { batchReader } from '../../engine/response-body.ts'
import { decoded } from '../../values/secrets/credentials.ts'
import { chunked, LAST_CHUNK } from '../http/chunked.ts'
import { headersOf, lazyHeaders, readBody, withoutEmptyBody } from '../http/message.ts'

type Rejection = [status: number, reason: string]

/** Why a request is rejected, if it is. The proxy holds the user's conversations, and a recording spends their money. */
export function whyRejected(
  { url = '', headers }: Pick<IncomingMessage, 'url' | 'headers'>,
  port: number,
): Rejection | undefined {
  const isOurs = (origin: string) =>
    ['127.0.0.1', 'localhost', '[::1]'].some((name) => origin.toLowerCase() === `http://${name}:${port}`)
  // A web page can reach loopback, under a name of its own or across origins.
  if (!isOurs(`http://${headers.host}`)) return [403, `the Host header must be 127.0.0.1:${port} or localhost:${port}.`]
  if ((headers.origin !== undefined && !isOurs(headers.origin)) || /-site$/.test(`${headers['sec-fetch-site']}`)) {
    return [403, 'requests from a web page on another origin are refused.']
  }
  return whyUnserved({ url })
}

/** Why a request cannot be served, whoever sent it. */
export function whyUnserved({ url = '' }: Pick<IncomingMessage, 'url'>): Rejection | undefined {
  if (!/^\/(?![/\\])/.test(url))
    return [400, 'this is a base URL, not a general proxy. Ask for a path, such as /v1/models.']
  if (/(?:^|[/\\])\.\.(?:[/\\;#]|$)/.test(decoded(url.replace(/\?.*/, '')))) return [400, 'a path may not hold "..".']
  return undefined
}

/** A request's headers, without those that were meant for the proxy itself. An intercepted one names its real host. */
export function forwardedHeaders(incoming: IncomingMessage, { isIntercepted = false } = {}): Headers {
  const ours = isIntercepted ? [] : ['host', 'origin']
  const dropped = [...ours, ...(incoming.headers.connection ?? '').toLowerCase().split(/\s*,\s*/)]
  return headersOf(incoming, (name) => HOP_BY_HOP.test(name) || dropped.includes(name))
}

/** Writes each event as it comes, as a chunk of its own. Rejects if the body breaks or the client leaves. */
export async function sendResponse(response: Response, outgoing: ServerResponse, gone: AbortSignal): Promise<void> {
  const headers = [...response.headers].filter(([name]) => !HOP_BY_HOP.test(name))
  const statusText = response.statusText.replace(/[^\t -~\x80-\xff]/g, '?')
  // An empty write sends the head at once. `flushHeaders` would too, but as UTF-8, which changes any byte past ASCII.
  outgoing.writeHead(response.status, statusText, headers.flat()).write(new Uint8Array())
  if (!response.body) return void outgoing.end()
  const reader = batchReader(response.body)
  // Node has chosen the framing, and is now told to leave it to us.
  const isChunked = outgoing.chunkedEncoding
  outgoing.chunkedEncoding = false
  for (let events = await reader.read(); events.length > 0; events = await reader.read()) {
    const bytes = isChunked ? chunked(events) : Buffer.concat(events)
    if (!outgoing.write(bytes)) await once(outgoing, 'drain', { signal: gone })
  }
  outgoing.end(isChunked ? LAST_CHUNK : undefined)
}

/** Reads a request's body, and gives the call that another process has made with it. */
export async function readCall(
  incoming: IncomingMessage,
  url: URL,
  headers: Headers,
  signal: AbortSignal,
): Promise<Call> {
  // The socket has to outlive a body that is too large, or the client would not get the error.
  const body = await readBody(incoming.iterator({ destroyOnReturn: false }), url).finally(() => incoming.resume())
  const { method = 'GET' } = incoming
  return withoutEmptyBody({ method, url, headers: lazyHeaders(headers), body, signal, viaProxy: true })
}

/**
 * Runs `answer` with a signal for the client's leaving. An error of ours goes to `refused`, and to the client if
 * nothing has been written yet. Any other breaks the connection.
 */
export async function answering(
  outgoing: ServerResponse,
  refused: (error: RespoolError) => void,
  answer: (gone: AbortSignal) => Promise<void>,
): Promise<void> {
  const gone = new AbortController()
  outgoing.once('close', () => outgoing.writableEnded || gone.abort())
  try {
    await answer(gone.signal)
  } catch (error) {
    if (error instanceof RespoolError) refused(error)
    if (error instanceof RespoolError && !outgoing.headersSent) sendError(outgoing, 400, error.message)
    else breakOff(outgoing)
    gone.abort()
  }
}

/** Ends the connection after what has been written, and without the last chunk, so that the client sees a break. */
function breakOff({ socket }: ServerResponse): void {
  // Node 26 holds a response's writes back from its socket until the next tick.
  process.nextTick(() => socket?.destroySoon())
}

/** Answers on a connection that the HTTP server has let go of, and ends it. */
export function hangUp(socket: Duplex, status: string, ...headers: string[]): void {
  const head = [`HTTP/1.1 ${status}`, ...headers, 'content-length: 0', 'connection: close'].join('\r\n')
  socket.on('error', () => {}).end(`${head}\r\n\r\n`, () => socket.destroy())
}

const ERROR_HEADERS = { 'content-type': 'application/json', 'x-should-retry': 'false' }

/** In the shape that SDKs show to their caller. */
const errorBody = (reason: string) =>
  JSON.stringify({ type: 'error', error: { type: 'invalid_request_error', message: `respool proxy: ${reason}` } })

export function sendError(outgoing: ServerResponse, status: number, reason: string): void {
  outgoing.writeHead(status, ERROR_HEADERS).end(errorBody(reason))
}

export const errorResponse = (status: number, reason: string): Response =>
  new Response(errorBody(reason), { status, headers: ERROR_HEADERS })
