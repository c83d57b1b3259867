// Takes secrets and this run's values out of entries, and leaves placeholders in their place:
//
//   sent     { "content": "Key sk-Zq8x…, in /home/me/app" }
//   stored   { "content": "Key {{secret}}, in {{root}}" }
//
// It runs once, over a whole log, so a secret that only the last call reveals is hidden in the first call too.
import { lineAt } from '../core/files.ts'
import { parseJson } from '../core/json/values.ts'
import type { Bindings } from '../values/bindings.ts'
import { winners } from '../values/edit/edits.ts'
import { searchable } from '../values/edit/rewrite.ts'
import {
  credentialsInHeaders,
  credentialsInJson,
  credentialsInText,
  credentialsInUrl,
} from '../values/secrets/credentials.ts'
import type { Secrets } from '../values/secrets/secrets.ts'
import { wireOf } from '../wire/registry.ts'
import { type Entry, type Exchange, isExchange, type RecordedRequest, type Recording } from './log.ts'
import { entryRewriter } from './rewrite.ts'

/** Deep enough for the settings of a server-side tool, and not for the arguments in a conversation's history. */
const MODEL_CALL_LEVELS = 5
const OTHER_LEVELS = 6

export function learnFromRequest(
  secrets: Secrets,
  request: RecordedRequest,
  headers: Iterable<[string, string]>,
): void {
  const url = URL.parse(request.url)
  secrets.learn(credentialsInHeaders(headers))
  if (url) secrets.learn(credentialsInUrl(url))
  if (request.bytes) secrets.learn(credentialsInText(searchable(request.bytes).text))
  secrets.learn(credentialsInJson(request.json, wireOf(request) ? MODEL_CALL_LEVELS : OTHER_LEVELS))
}

/** A token exchange answers with credentials, also inside a wrapped tool. What a model says is never taken for one. */
function learnFromOutcome(secrets: Secrets, entry: Entry): void {
  secrets.learn(isExchange(entry) ? credentialsInResponse(entry) : credentialsInJson(entry.result, OTHER_LEVELS))
}

function credentialsInResponse({ request, response }: Exchange): string[] {
  const [body] = response.frames
  if (!body || response.frames.length > 1 || wireOf(request)) return []
  const { text } = searchable(body)
  const json = parseJson(text)
  return json === undefined ? credentialsInText(text) : credentialsInJson(json, OTHER_LEVELS)
}

/** Gives the function that redacts the `live` entries. Call it on each in turn, since folders are numbered as they appear. */
export function redactor(live: readonly Entry[], bindings: Bindings): (entry: Entry) => Entry {
  const { secrets, hideInRequest: request, hideInReply: reply, hideInResult: result } = bindings
  secrets.catchUp()
  for (const entry of live) learnFromOutcome(secrets, entry)
  return entryRewriter({ request, reply, result }, secrets)
}

/** Turns what really went by into what may be stored. */
export function redact(live: readonly Entry[], bindings: Bindings): Recording {
  return { entries: live.map(redactor(live, bindings)), variables: bindings.variables }
}

/** For an entry that is stored already: hides a secret that was edited in, or has become known since. */
export function secretHider(secrets: Secrets): (entry: Entry) => Entry {
  const { find } = secrets
  return entryRewriter({ request: find, reply: find, result: find }, secrets)
}

/** The first entry that holds a value now known to be secret, or one that looks like a key, even across fragments. */
export function firstWithSecret({ entries }: Recording, secrets: Secrets): Entry | undefined {
  const hide = secretHider(secrets)
  return entries.find((entry) => hide(entry) !== entry)
}

/** Lines that may hold a signed blob, in which a key's prefix can stand by chance. `firstWithSecret` reads those. */
const MAY_BE_OPAQUE = /¶|^\s*[\d-]+ \d+ |^\s*[\w+/=-]{72,}\s*$|signature|encrypted|redacted|\bdata\b/i

/** The first line of a cassette's text with a secret on it. This sees what reading skips: comments, and unknown keys. */
export function lineWithSecret(text: string, secrets: Secrets): number | undefined {
  const lineAround = (at: number) => /.*/.exec(text.slice(text.lastIndexOf('\n', at) + 1))?.[0] ?? ''
  const found = winners(secrets.find(text, 'text')).find(({ start }) => !MAY_BE_OPAQUE.test(lineAround(start)))
  return found && lineAt(text, found.start)
}
