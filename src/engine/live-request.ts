import type { RecordedRequest } from '../cassette/exchange.ts'
import { readRequestBody } from '../cassette/request-body.ts'
import { asBuffer } from '../wire/framing/framing.ts'
import type { Call } from './handler.ts'

/** A request of this run. Most replays match on its text, so it is parsed only on demand. */
export interface LiveRequest {
  method: string
  url: string
  /** The body as sent, when that may be compared as text. */
  text?: string | undefined
  read(): RecordedRequest
}

export function liveCall({ method, url: { href: url }, body, headers }: Call): LiveRequest {
  let request: RecordedRequest | undefined
  const text = typeof body === 'string' ? body : body?.[0] === 0x7b ? asBuffer(body).toString() : undefined
  return { method, url, text, read: () => (request ??= { method, url, ...readRequestBody(body, headers) }) }
}

export function liveRequest(request: RecordedRequest): LiveRequest {
  return { method: request.method, url: request.url, read: () => request }
}
