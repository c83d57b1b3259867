// Traffic that goes on beside the agent's work, and differs from run to run though the agent does not.
//
//                                        is stored           on replay
//   telemetry   a trace export           no                  gets the reply that its client expects
//   marked      by `sideTraffic`         without its body    gets the reply that was recorded for its URL
//   lookup      a model list, a token    yes                 is compared, and may be repeated
//
// All of these may go unused. So may a call that the agent abandoned, and the upkeep of an MCP connection.

import { decodedHeaders } from '../cassette/headers.ts'
import {
  type Entry,
  type Exchange,
  exchangesOf,
  isExchange,
  type RecordedRequest,
  type RecordedResponse,
} from '../cassette/log.ts'
import { isAnsweredElsewhere } from '../wire/mcp/messages.ts'
import { dispensableIn, isMcpLookup } from '../wire/mcp/traffic.ts'
import { isModelPath, wireOf } from '../wire/registry.ts'
import { isLookup, isTelemetry, type SideRequest } from '../wire/side-traffic.ts'
import { OPEN } from '../wire/sockets/messages.ts'
import { protocolOf } from '../wire/sockets/protocols.ts'
import type { Call, Upstream } from './call.ts'
import { begunByEndIn } from './order/steps.ts'
import { hasBody, responseOf } from './response-body.ts'

export type SideKind = 'telemetry' | 'marked' | 'lookup'

/** A host, a path from its first slash, or both, as in `*.example.com/v1/events`. */
const PATTERN = /^(?:https?:\/\/)?(?=[\w*]|\/[^/])([\w.*-]+)?(?::\d+)?(\/[^\s?#]*)?$/

export const isSideTrafficPattern = (text: string): boolean => PATTERN.test(text)

/** Tells side traffic from the agent's own. */
export class SideTraffic {
  readonly #marks: RegExp[]
  /** Most entries of a recording go to one such URL, which is then parsed once. */
  readonly #modelUrls = new Set<string>()

  /** `patterns` name the user's own. Each takes in the paths below it, and `*` stands for any text without a slash. */
  constructor(patterns: readonly string[] = []) {
    this.#marks = patterns.flatMap((pattern) => {
      const [whole, host = '*', path = ''] = PATTERN.exec(pattern) ?? []
      const literal = (host.toLowerCase() + path.replace(/\/$/, '')).replace(/[^\w*]/g, '\\$&')
      return whole ? new RegExp(`^${literal.replace(/\*+/g, '[^/]*')}(?:/|$)`) : []
    })
  }

  /** A model call is never side traffic, even on a host that is marked. */
  kindOf(request: SideRequest & { url: URL }): SideKind | undefined {
    const { hostname, pathname } = request.url
    // How often a client connects for its calls is no more its behaviour over WebSocket than over HTTP.
    if (request.method === OPEN && protocolOf(request)?.calls) return 'lookup'
    if (isModelPath(pathname) || protocolOf(request)) return undefined
    if (isTelemetry(request)) return 'telemetry'
    if (this.#marks.some((mark) => mark.test(hostname + pathname))) return 'marked'
    return isLookup(request) ? 'lookup' : undefined
  }

  kindOfRecorded(request: RecordedRequest, response?: RecordedResponse): SideKind | undefined {
    if (this.#modelUrls.has(request.url) && request.method !== OPEN) return undefined
    const url = URL.parse(request.url)
    if (url && isModelPath(url.pathname)) this.#modelUrls.add(request.url)
    const kind = url ? this.kindOf({ method: request.method, url, body: () => request }) : undefined
    const isLookedUp = isMcpLookup(request) && !(response && isAnsweredElsewhere({ request, response }))
    return kind ?? (isLookedUp ? 'lookup' : undefined)
  }

  includes(entry: Entry): entry is Exchange {
    return isExchange(entry) && this.kindOfRecorded(entry.request, entry.response) !== undefined
  }

  /** The entries that a replay need not ask for. */
  optionalIn(entries: readonly Entry[]): Set<Entry> {
    const aside = new Set([
      ...entries.filter((entry) => this.includes(entry)),
      ...dispensableIn(exchangesOf({ entries }), begunByEndIn(entries)),
    ])
    const own = entries.filter((entry) => !aside.has(entry as Exchange))
    return new Set([...aside, ...abandonedIn(entries, own)])
  }
}

/**
 * The calls among `own` that the agent left, and went on without. One that it hung up on as the last thing it did is
 * not among them: a run that lacks that call has stopped early.
 */
function abandonedIn(entries: readonly Entry[], own: Entry[]): Entry[] {
  const finished = own.filter((entry) => !wasLeft(entry))
  if (finished.length === own.length || finished.length === 0) return []
  const places = new Map(entries.map((entry, i) => [entry, i]))
  const placeOfId = new Map(entries.map(({ id }, i) => [id, i]))
  // The last entry that had begun by the time the agent had all that it waited for.
  const last = finished
    .flatMap((entry) => [places.get(entry), ...(entry.waits ?? []).map((wait) => placeOfId.get(wait.entry))])
    .reduce((most: number, place) => Math.max(most, place ?? 0), 0)
  return own.filter((entry) => wasLeft(entry) && ((places.get(entry) as number) <= last || wasNeverAwaited(entry)))
}

/** An unread reply counts only from a model, since another request may be made for its effect alone. */
function wasLeft(entry: Entry): boolean {
  if (!isExchange(entry)) return entry.unfinished === true
  const { end, unread } = entry.response
  return end === 'aborted' || end === 'open' || (unread === true && wireOf(entry.request) !== undefined)
}

/** The run ended while nothing of the reply had come. */
const wasNeverAwaited = (entry: Entry) =>
  isExchange(entry) && entry.response.end === 'open' && entry.response.frames.length === 0

/** Sends a call for real, and keeps nothing of it. */
export async function sendUnrecorded({ method, signal }: Call, upstream: Upstream): Promise<Response> {
  const { status, statusText, headers, body } = await upstream(signal ?? new AbortController().signal)
  const withBody = hasBody(method, status)
  return responseOf(withBody ? body : null, { status, statusText, headers: decodedHeaders(headers, withBody) })
}
