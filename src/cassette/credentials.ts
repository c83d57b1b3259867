// Shows the parts of a run's entries to the search for credentials, in the order in which they happened.
import type { Json } from '../core/json/values.ts'
import { searchable } from '../values/edit/rewrite.ts'
import { credentialsInSignedUrls, credentialsInUrl } from '../values/secrets/credentials.ts'
import type { Secrets } from '../values/secrets/secrets.ts'
import { framingOf, searchableBody } from '../wire/framing/body-splitter.ts'
import { batchesOf } from '../wire/framing/framing.ts'
import { wireOf } from '../wire/registry.ts'
import { EventParser } from '../wire/reply/event-parser.ts'
import { type Entry, type Exchange, isExchange, type RecordedRequest } from './log.ts'
import { rewriteResponse } from './rewrite.ts'

export function learnFromRequest(
  secrets: Secrets,
  request: RecordedRequest,
  headers: Iterable<[string, string]>,
): void {
  const url = URL.parse(request.url)
  secrets.learnRequestHeaders(headers)
  if (url) secrets.learn(credentialsInUrl(url))
  if (request.bytes) secrets.learnBody(searchable(request.bytes).text, 'field')
  // A model call is mostly what was read and said, where another request's fields are the app's own.
  if (request.json !== undefined) secrets.learnJson(request.json, wireOf(request) ? 'text' : 'field')
}

export function learnFromArguments(secrets: Secrets, args: Json[]): void {
  secrets.learnJson(args, 'field')
}

/** The finished entries that have been searched, and for whom. */
const searched = new WeakMap<Entry, Secrets>()

export function learnFromOutcome(secrets: Secrets, entry: Entry): void {
  if (searched.get(entry) === secrets) return
  if (isExchange(entry) ? entry.response.end !== 'open' : !entry.unfinished) searched.set(entry, secrets)
  if (isExchange(entry)) learnFromReply(secrets, entry)
  else secrets.learnJson([entry.result ?? null, entry.error ?? null], 'text')
}

function learnFromReply(secrets: Secrets, exchange: Exchange): void {
  const { statusText = '', headers, frames } = exchange.response
  secrets.learnJson(Object.values(headers), 'text')
  secrets.learnJson(statusText, 'text')
  if (wireOf(exchange.request)) {
    // What a model says is never taken for a credential, but its provider may hand out a link to a file.
    const maySign = (frames: Uint8Array[]) => SIGNATURE.test(searchableBody({ headers, frames }).toString('latin1'))
    if (batchesOf(frames).some(maySign)) secrets.learn(textsOfReply(exchange).flatMap(credentialsInSignedUrls))
    noteModelReply(secrets, exchange)
  } else if (frames.length > 1) {
    const [framing, parser] = [framingOf(headers['content-type'], frames, false), new EventParser()]
    for (const batch of batchesOf(frames)) {
      const events = batch.flatMap((frame) => framing.read(frame)).map(({ data }) => parser.parse(data) ?? data)
      secrets.learnJson(events, 'text')
    }
  } else secrets.learnBody(searchable(searchableBody(exchange.response)).text, 'text')
}

const SIGNATURE = /sig(?:nature)?=/i

/** Takes note of what a model said, so that what it made up is not taken for a secret later. */
export function noteModelReply(secrets: Secrets, exchange: Exchange): void {
  secrets.origins.modelSaid(() => (wireOf(exchange.request) ? textsOfReply(exchange) : []))
}

/** With a stream's fragments joined. */
function textsOfReply(exchange: Exchange): string[] {
  const texts: string[] = []
  rewriteResponse(exchange, (text, place) => {
    if (place !== 'json') texts.push(text)
    return []
  })
  return texts
}
