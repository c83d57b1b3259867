import { parseJson } from '../core/json/values.ts'
import { searchable } from '../values/edit/rewrite.ts'
import { credentialsInJson, credentialsInText, credentialsInUrl } from '../values/secrets/credentials.ts'
import type { Secrets } from '../values/secrets/secrets.ts'
import { wireOf } from '../wire/registry.ts'
import { type Entry, type Exchange, isExchange, type RecordedRequest } from './log.ts'

/** Deep enough for the settings of a server-side tool, and not for the arguments in a conversation's history. */
const MODEL_CALL_LEVELS = 5
const OTHER_LEVELS = 6

export function learnFromRequest(
  secrets: Secrets,
  request: RecordedRequest,
  headers: Iterable<[string, string]>,
): void {
  const url = URL.parse(request.url)
  secrets.learnRequestHeaders(headers)
  if (url) secrets.learn(credentialsInUrl(url))
  if (request.bytes) secrets.learn(credentialsInText(searchable(request.bytes).text))
  secrets.learn(credentialsInJson(request.json, wireOf(request) ? MODEL_CALL_LEVELS : OTHER_LEVELS))
}

/** A token exchange answers with credentials, also inside a wrapped tool. What a model says is never taken for one. */
export function learnFromOutcome(secrets: Secrets, entry: Entry): void {
  secrets.learn(
    isExchange(entry) ? credentialsInResponse(entry) : credentialsInJson(entry.error ?? entry.result, OTHER_LEVELS),
  )
}

function credentialsInResponse({ request, response }: Exchange): string[] {
  const [body] = response.frames
  if (!body || response.frames.length > 1 || wireOf(request)) return []
  const { text } = searchable(body)
  const json = parseJson(text)
  return json === undefined ? credentialsInText(text) : credentialsInJson(json, OTHER_LEVELS)
}
