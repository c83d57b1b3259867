// After a fault, many harnesses ask again without streaming. The recorded exchange is then put into that form:
//
//   recorded   { stream: true, max_tokens: 128000, messages }   message_start, content_block_delta…
//   asked      { max_tokens: 64000, messages }                  { "type": "message", "content": […] }
//
// Only the members that go with streaming may differ. The rest of the request is matched as always.

import type { Exchange, RecordedRequest, RecordedResponse } from '../../../cassette/log.ts'
import { asObject, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import { oncePerObject } from '../../../core/remember.ts'
import { omit } from '../../../wire/model/messages.ts'
import { replyLimitsOf } from '../../../wire/model/reply-limits.ts'
import { wireOf } from '../../../wire/registry.ts'
import { VARIATIONS } from '../../../wire/variations/registry.ts'
import { isJsonEvent } from '../../../wire/variations/stream-edits.ts'
import { eventsOf, parseReply } from './recorded-reply.ts'

/** The recorded request as it would be if it were unstreamed like `asked`. `undefined` if it has no such form. */
export function unstreamedRequest(exchange: Exchange, asked: RecordedRequest): RecordedRequest | undefined {
  const { request, response } = exchange
  const wire = wireOf(request)
  if (!wire || wire !== wireOf(asked) || !isUnstreamed(exchange, asked)) return undefined
  const reply = parseReply(exchange)
  // A stream that was recorded broken has no other form, while an HTTP error is the same in both.
  if (!reply && response.status === 200) return undefined
  const needed = Math.min(reply?.completion.usage?.completion_tokens ?? 0, limitOf(request.json))

  const { members, url, headers } = VARIATIONS[wire.name].unstreamed
  const copy = (body: JsonObject, path: string) => {
    const changed = withMemberOf(body, asObject(asked.json), path.split('.'))
    // A limit that the reply does not fit in stays as it was recorded, and so misses.
    return limitOf(changed) < needed ? body : changed
  }
  return {
    ...request,
    url: url?.(request.url) ?? request.url,
    ...(headers && { headers: { ...request.headers, ...headers } }),
    json: members.reduce(copy, asObject(request.json)),
  }
}

const limitOf = (body: Json | undefined) => replyLimitsOf(body).maxTokens ?? Infinity

/** Whether a streamed call was asked for without streaming. */
export const isUnstreamed = ({ request }: Exchange, asked: RecordedRequest): boolean =>
  streams(request) && !streams(asked)

/** The exchange as it would have been recorded, had it been asked for like `asked`. */
export function unstreamedExchange(exchange: Exchange, asked: RecordedRequest): Exchange {
  const request = unstreamedRequest(exchange, asked)
  if (!request) return exchange
  // A document has no events, so its end waits for all that they waited for.
  const waits = exchange.waits?.map(({ frame: _, ...wait }) => wait)
  return { ...exchange, request, response: unstreamedReply(exchange), ...(waits && { waits }) }
}

/** A successful stream as one JSON document. Any other reply stays as it is. */
export function unstreamedReply({ request, response }: Pick<Exchange, 'request' | 'response'>): RecordedResponse {
  const reply = parseReply({ request, response })
  if (!reply || reply.framing.name === 'whole') return response
  const document = VARIATIONS[reply.wire.name].unstreamed.document(eventsOf(reply).filter(isJsonEvent))
  return {
    ...response,
    headers: { ...response.headers, 'content-type': 'application/json' },
    frames: [Buffer.from(JSON.stringify(document))],
    delays: null,
    end: 'complete',
  }
}

const streams = oncePerObject((request: RecordedRequest): boolean => {
  return wireOf(request)?.readRequest(new URL(request.url), asObject(request.json), request.headers).stream === true
})

/** `body` with what `other` has at a path, or without that member if `other` has none. */
function withMemberOf(body: JsonObject, other: JsonObject, [key = '', ...rest]: string[]): JsonObject {
  const [own, theirs] = [body[key], other[key]]
  if (rest.length === 0) return theirs === undefined ? omit(body, [key]) : { ...body, [key]: theirs }
  if (!isObject(own) && !isObject(theirs)) return body
  const group = withMemberOf(asObject(own), asObject(theirs), rest)
  return theirs === undefined && Object.keys(group).length === 0 ? omit(body, [key]) : { ...body, [key]: group }
}
