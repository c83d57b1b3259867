// Shows the parts of a run's entries to the search for credentials, in the order in which they happened.
import { type Json, parseJson } from '../core/json/values.ts'
import { searchable } from '../values/edit/rewrite.ts'
import { credentialsInSignedUrls, credentialsInUrl } from '../values/secrets/credentials.ts'
import type { Secrets } from '../values/secrets/secrets.ts'
import { framingOf, searchableBody } from '../wire/framing/body-splitter.ts'
import { wireOf } from '../wire/registry.ts'
import { type Entry, type Exchange, isExchange, type RecordedRequest, type RecordedResponse } from './log.ts'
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

export function learnFromOutcome(secrets: Secrets, entry: Entry): void {
  if (!isExchange(entry)) {
    secrets.learnJson([entry.result ?? null, entry.error ?? null], 'text')
    return
  }
  const { statusText = '', headers, frames } = entry.response
  secrets.learnJson([statusText, ...Object.values(headers)], 'text')
  if (wireOf(entry.request)) {
    // What a model says is never taken for a credential, but its provider may hand out a link to a file.
    if (maySign(entry.response)) secrets.learn(textsOfReply(entry).flatMap(credentialsInSignedUrls))
    noteModelReply(secrets, entry)
  } else if (frames.length > 1) {
    const framing = framingOf(headers['content-type'], frames, false)
    const events = frames.flatMap((frame) => framing.read(frame))
    secrets.learnJson(
      events.map(({ data }) => parseJson(data) ?? data),
      'text',
    )
  } else secrets.learnBody(searchable(searchableBody(entry.response)).text, 'text')
}

/** So many frames are searched at a time, so that a long stream is not copied whole. */
const BATCH = 200

function maySign({ headers, frames }: RecordedResponse): boolean {
  for (let from = 0; from < frames.length; from += BATCH) {
    const body = searchableBody({ headers, frames: frames.slice(from, from + BATCH) })
    if (/sig(?:nature)?=/i.test(body.toString('latin1'))) return true
  }
  return false
}

/** Takes note of what a model said, so that what it made up is not taken for a secret later. */
export function noteModelReply(secrets: Secrets, exchange: Exchange): void {
  secrets.origins.modelSaid(() => (wireOf(exchange.request) ? textsOfReply(exchange) : []))
}

/** With a stream's fragments joined. */
function textsOfReply(exchange: Exchange): string[] {
  const texts: string[] = []
  rewriteResponse(exchange, (text) => {
    texts.push(text)
    return []
  })
  return texts
}
