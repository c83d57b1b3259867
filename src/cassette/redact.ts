// Takes secrets and this run's values out of entries, and leaves placeholders in their place:
//
//   sent     { "content": "Key sk-Zq8x…, in /home/me/app" }
//   stored   { "content": "Key {{secret.OPENAI_API_KEY}}, in {{root}}" }
//
// It runs once, over a whole log, so a secret that only the last call reveals is hidden in the first call too.

import type { Bindings } from '../values/bindings.ts'
import type { Ignored } from '../values/rules.ts'
import { messagesReceived } from '../wire/mcp/messages.ts'
import { wireOf, withoutBookkeeping } from '../wire/registry.ts'
import { learnFromOutcome } from './credentials.ts'
import { type Entry, type Exchange, isExchange, type RecordedRequest, type Recording } from './log.ts'
import { entryRewriter, rewriteResponse } from './rewrite.ts'
import { JoinedSockets } from './sockets.ts'

/** Turns what really went by into what may be stored. */
export function redact(live: readonly Entry[], bindings: Bindings): Recording {
  const redactor = new Redactor(live, bindings)
  return redactor.recordingOf(live.map((entry) => redactor.redact(entry)))
}

export class Redactor {
  readonly #bindings: Bindings
  readonly #sockets: JoinedSockets
  readonly #rewrite: (entry: Entry) => Entry
  /** The temporary folders that each request is the first to name, grouped by the rest of that request. */
  readonly #firstNamed = new Map<string, string[][]>()
  /** By an entry's id, what there is to do once it has been redacted. */
  readonly #afterwards = new Map<Entry['id'], (() => void)[]>()

  /** `live` holds every entry that will be redacted. */
  constructor(live: readonly Entry[], bindings: Bindings) {
    const { secrets, hideInRequest: request, hideInReply: reply, hideInResult: result } = bindings
    secrets.catchUp()
    for (const entry of live) learnFromOutcome(secrets, entry)
    if (live.length > 0) bindings.markTopFolders()
    this.#bindings = bindings
    this.#sockets = new JoinedSockets(live, bindings.run)
    this.#rewrite = entryRewriter({ request, reply, result })
  }

  /** Call it on each entry in turn, since values are numbered as they appear. */
  redact(entry: Entry): Entry {
    const before = this.#bindings.numbered('tmp').length
    const { ignored } = this.#bindings.run
    const whole = isExchange(entry) ? this.#sockets.joined(entry) : entry
    const stored = this.#rewrite(isExchange(whole) ? { ...whole, request: blanked(whole.request, ignored) } : whole)
    const names = this.#bindings.numbered('tmp').slice(before)
    if (names.length > 0) {
      const text = JSON.stringify(isExchange(stored) ? [stored.request.url, stored.request.json] : stored.args)
      const rest = names.reduce((it, name, i) => it.replaceAll(new RegExp(`\\{\\{${name}\\b`, 'g'), `{{new${i}`), text)
      if (!this.#firstNamed.get(rest)?.push(names)) this.#firstNamed.set(rest, [names])
    }
    for (const redactLater of this.#afterwards.get(entry.id) ?? []) redactLater()
    return isExchange(entry) && isExchange(stored) ? this.#withLaterMessages(entry, stored) : stored
  }

  /**
   * A reply hides only the values that a request has shown, and an MCP server's stream goes on while more requests are
   * made. So each part of one is redacted again, after the last request that came before it.
   */
  #withLaterMessages(live: Exchange, stored: Exchange): Exchange {
    const waits = (live.waits ?? []).filter(({ frame, until }) => frame !== undefined && until === 'began')
    if (
      waits.length === 0 ||
      live.request.socket ||
      wireOf(live.request) ||
      messagesReceived(live.response).length === 0
    )
      return stored
    const frames = [...stored.response.frames]
    for (const [i, { frame: from = 0, entry: id }] of waits.entries()) {
      const response = { ...live.response, frames: live.response.frames.slice(from, waits[i + 1]?.frame) }
      const redactLater = () => {
        const part = rewriteResponse({ ...live, response }, this.#bindings.hideInReply)
        for (const [j, frame] of part.frames.entries()) frames[from + j] = frame
      }
      this.#afterwards.set(id, [...(this.#afterwards.get(id) ?? []), redactLater])
    }
    return { ...stored, response: { ...stored.response, frames } }
  }

  /** The recording of these entries, with what must be known of their placeholders. */
  recordingOf(entries: Entry[]): Recording {
    const bindings = this.#bindings
    // Requests that differ only by their folders may come in another order, and then only the folders tell them apart.
    for (const twins of this.#firstNamed.values()) {
      const names = twins.length > 1 ? twins.flat() : []
      const folders = names.map((name) => bindings.boundTo(name)?.identity as string)
      const traitsOf = bindings.run.temporary.traitsAmong(folders)
      for (const [i, name] of names.entries()) bindings.addMarks(name, traitsOf(folders[i] as string))
    }
    const { rules } = bindings.run
    const kept = entries.filter((entry) => !this.#sockets.isAbsorbed(entry))
    return { ...(Object.keys(rules).length > 0 && { rules }), entries: kept, variables: bindings.variables }
  }
}

/** A request without the values that are ignored, or that are only bookkeeping. */
export function blanked(request: RecordedRequest, ignored: Ignored): RecordedRequest {
  const { url, headers, json } = request
  return {
    ...request,
    url: ignored.blankedUrl(url),
    ...(headers && { headers: ignored.otherHeaders(headers) }),
    ...(json !== undefined && { json: ignored.blanked(withoutBookkeeping(request, json)) }),
  }
}
