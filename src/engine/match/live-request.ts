// A request of this run, as the matcher sees it.

import type { Exchange, RecordedRequest } from '../../cassette/log.ts'
import { readRequestBody } from '../../cassette/request-body.ts'
import type { Json } from '../../core/json/values.ts'
import { asBuffer } from '../../wire/framing/framing.ts'
import { steeringHeaders } from '../../wire/model/protocol.ts'
import type { ModelRequest } from '../../wire/model/request.ts'
import { isModelPath } from '../../wire/registry.ts'
import type { Call } from '../call.ts'

export type LiveRequest = HttpRequest | ContentRequest

/** What a client sent. Most replays match on its text, so it is parsed only on demand. */
export interface HttpRequest {
  kind: 'http'
  method: string
  url: string
  /** The body as sent, when that may be compared as text. */
  text?: string | undefined
  /** The recorded body that `text` has turned out to spell, once its placeholders are filled. */
  spells?: Json | undefined
  /** The client is another process. */
  viaProxy?: boolean | undefined
  /** The indexes of the only exchanges that it may match, the likeliest first. */
  candidates?: number[] | undefined
  /** Those that are compared. */
  headers(): Record<string, string>
  read(): RecordedRequest
}

/** What `replayProvider` was asked: a system prompt, messages and tools, with no wire, model or options of its own. */
export interface ContentRequest {
  kind: 'content'
  /** The content on the wire of a recorded request. `undefined` if that one cannot answer it. */
  inPlaceOf(recorded: RecordedRequest): RecordedRequest | undefined
  /** The part of either side that is compared. */
  compared(request: ModelRequest): ModelRequest
  /** The recorded request with this system prompt and these tools, and all else as it was. */
  takenInto(recorded: RecordedRequest): RecordedRequest
}

/** Where a call stands on its WebSocket. */
export interface SocketPlace extends Pick<HttpRequest, 'candidates'> {
  socket: number
}

export const mayMatch = (live: LiveRequest, index: number): boolean =>
  live.kind === 'content' || (live.candidates?.includes(index) ?? true)

export function httpRequestOf(call: Call, place?: SocketPlace): HttpRequest {
  const { method, body } = call
  const url = call.url.href
  const text = typeof body === 'string' ? body : body?.[0] === 0x7b ? asBuffer(body).toString() : undefined
  let steering: Record<string, string> | undefined
  const headers = () => (steering ??= steeringHeaders(call.headers()))
  let request: RecordedRequest | undefined
  const read = () => {
    request ??= {
      method,
      url,
      ...(place && { socket: place.socket }),
      ...(isModelPath(call.url.pathname) && { headers: headers() }),
      ...readRequestBody(body, call.headers),
    }
    return request
  }
  return { kind: 'http', method, url, text, viaProxy: call.viaProxy, candidates: place?.candidates, headers, read }
}

/** The request in the form that is stored. Content takes the wire of the first of `candidates` that could answer it. */
export function asSent(live: LiveRequest, candidates: readonly Exchange[]): RecordedRequest {
  if (live.kind === 'http') return live.read()
  const sent = candidates.values().map(({ request }) => live.inPlaceOf(request))
  return sent.find(Boolean) ?? { method: 'POST', url: '/' }
}
