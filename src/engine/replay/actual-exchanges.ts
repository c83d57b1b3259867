// A replayed exchange as this run really had it. Filling in the recording would not do, since that has lost whatever is
// masked, ignored or only bookkeeping. So each request is kept as it was sent, and parsed only if somebody asks.
import { type Exchange, isExchange, type RecordedResponse } from '../../cassette/log.ts'
import { SharedParts } from '../../cassette/request-body.ts'
import { parseJson } from '../../core/json/values.ts'
import { type StoredText, TextStore } from '../../core/text/text-store.ts'
import type { LogItem } from '../log.ts'
import { asSent, type LiveRequest } from '../match/live-request.ts'

interface Noted {
  url: string
  /** Only a JSON body is kept, and only if it may differ from the recorded one. */
  body: StoredText | undefined
  response: RecordedResponse
  exchange?: Exchange
}

export class ActualExchanges {
  readonly #noted = new WeakMap<LogItem, Noted>()
  readonly #bodies = new TextStore()
  readonly #parts = new SharedParts()

  /** `item` has answered `live` with `response`. */
  note(item: LogItem, live: LiveRequest, response: RecordedResponse): void {
    const recorded = item.entry as Exchange
    const sentText = () => (live.kind === 'http' && live.text) || JSON.stringify(asSent(live, [recorded]).json ?? null)
    const { json } = recorded.request
    const isAsRecorded = json === undefined || (recorded.verbatim && live.kind === 'http' && live.spells === json)
    this.#noted.set(item, {
      url: live.kind === 'http' ? live.url : recorded.request.url,
      body: isAsRecorded ? undefined : this.#bodies.add(sentText()),
      response,
    })
  }

  /** The exchanges of a log. Those that went live are in it as they really were. */
  of(log: readonly LogItem[]): Exchange[] {
    return log.flatMap((item) => {
      const [{ entry, source }, noted] = [item, this.#noted.get(item)]
      if (!isExchange(entry)) return []
      if (!noted) return entry
      const { url, body, response } = noted
      noted.exchange ??= {
        request: { ...entry.request, url, ...(body && { json: this.#parse(body) }) },
        response,
        accepted: source === 'accepted' || entry.accepted === true,
      }
      return noted.exchange
    })
  }

  #parse(body: StoredText) {
    return this.#parts.share(parseJson(this.#bodies.read(body)) ?? null, () => {})
  }
}
