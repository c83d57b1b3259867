// A request of this run, as the matcher sees it.
import type { Exchange, RecordedRequest } from '../../cassette/log.ts'
import { readRequestBody } from '../../cassette/request-body.ts'
import { asBuffer } from '../../wire/framing/framing.ts'
import type { ModelRequest } from '../../wire/model/request.ts'
import type { Call } from '../call.ts'

export type LiveRequest = HttpRequest | ContentRequest

/** What a client sent. Most replays match on its text, so it is parsed only on demand. */
export interface HttpRequest {
  kind: 'http'
  method: string
  url: string
  /** The body as sent, when that may be compared as text. */
  text?: string | undefined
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

export function httpRequestOf({ method, url: { href: url }, body, headers }: Call): HttpRequest {
  let request: RecordedRequest | undefined
  const text = typeof body === 'string' ? body : body?.[0] === 0x7b ? asBuffer(body).toString() : undefined
  const read = () => (request ??= { method, url, ...readRequestBody(body, headers) })
  return { kind: 'http', method, url, text, read }
}

/** The request in the form that is stored. Content takes the wire of the first of `candidates` that could answer it. */
export function asSent(live: LiveRequest, candidates: readonly Exchange[]): RecordedRequest {
  if (live.kind === 'http') return live.read()
  const sent = candidates.values().map(({ request }) => live.inPlaceOf(request))
  return sent.find(Boolean) ?? { method: 'POST', url: '/' }
}
