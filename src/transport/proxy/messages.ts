// Between node:http's messages and the engine's.
import { once } from 'node:events'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { RespoolError } from '../../core/errors.ts'
import { LIMITS, mebibytes } from '../../core/limits.ts'

/** These describe one connection, and end with it. */
const HOP_BY_HOP = /^(?:connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings|alt-svc)$/

export function headersOf({ headersDistinct, headers: { connection = '' } }: IncomingMessage): Headers {
  const dropped = ['host', 'origin', ...connection.toLowerCase().split(/\s*,\s*/)]
  const headers = new Headers()
  for (const [name, values = []] of Object.entries(headersDistinct)) {
    if (!HOP_BY_HOP.test(name) && !dropped.includes(name)) for (const value of values) headers.append(name, value)
  }
  return headers
}

export async function bodyOf(incoming: IncomingMessage): Promise<Buffer | null> {
  const chunks: Buffer[] = []
  let size = 0
  incoming.on('data', (chunk: Buffer) => {
    size += chunk.length
    if (size <= LIMITS.bodyBytes) chunks.push(chunk)
  })
  await once(incoming, 'end')
  if (size <= LIMITS.bodyBytes) return size === 0 ? null : Buffer.concat(chunks, size)
  throw new RespoolError('refused', `A request is over the limit of ${mebibytes(LIMITS.bodyBytes)}. Nothing was sent.`)
}

/** Writes each event as it comes, as a chunk of its own. Rejects if the body breaks or the client leaves. */
export async function send(response: Response, outgoing: ServerResponse, gone: AbortSignal): Promise<void> {
  const headers = [...response.headers].filter(([name]) => !HOP_BY_HOP.test(name))
  outgoing.writeHead(response.status, headers.flat()).flushHeaders()
  const reader = response.body?.getReader()
  for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) {
    if (!outgoing.write(next.value)) await once(outgoing, 'drain', { signal: gone })
  }
  outgoing.end()
}

/** Ends the connection after what has been written, and without the last chunk, so that the client sees a break. */
export function breakOff({ socket }: ServerResponse): void {
  socket?.destroySoon()
}

/** In the shape that SDKs show to their caller. */
export function sendError(outgoing: ServerResponse, status: number, reason: string): void {
  const error = { type: 'invalid_request_error', message: `respool proxy: ${reason}` }
  outgoing.writeHead(status, { 'content-type': 'application/json', 'x-should-retry': 'false' })
  outgoing.end(JSON.stringify({ type: 'error', error }))
}
