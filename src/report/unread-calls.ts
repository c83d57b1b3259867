// The model calls that no wire reads: embeddings, images, batches. The answer to some is fetched afterwards:
//
//   POST /batches            → { id: "batch_1" }
//   GET  /batches/batch_1    → { status: "in_progress" }, and later { status: "completed", output_file_id: "file-2" }
//   GET  /files/file-2/content
//
// A GET belongs to a call when its path has an id that the call's replies gave. So all of these are one call, whose
// answer is the last reply from each path, however many polls that took.
import type { Exchange } from '../cassette/log.ts'
import { isChatBody, isModelCall } from '../wire/model-traffic.ts'
import { type OtherReply, readOtherReply } from '../wire/other-calls.ts'
import { TOKEN_COUNT_PATH } from '../wire/paid-endpoints.ts'
import { succeeded } from './schema/usage.ts'

export interface UnreadCall {
  /** The last good reply from each path, starting with the call's own. */
  replies: Map<string, OtherReply>
  /** The GETs that belong to it. */
  fetches: Exchange[]
}

/** Counting tokens is free and has no effect. */
export const countsTokens = ({ request }: Exchange): boolean =>
  TOKEN_COUNT_PATH.test(URL.parse(request.url)?.pathname ?? '')

/** Whether an exchange is a call that a model was paid for, on a wire or not. */
export function isPaidCall(exchange: Exchange): boolean {
  const { request } = exchange
  const url = request.method === 'POST' && !countsTokens(exchange) && URL.parse(request.url)
  return Boolean(url && (isModelCall(url, { method: 'POST', body: () => request }) || isChatBody(request.json)))
}

/** The model calls among exchanges that no wire has read, by the exchange that made each. */
export function unreadCallsIn(exchanges: Exchange[]): Map<Exchange, UnreadCall> {
  const calls = new Map<Exchange, UnreadCall>()
  const byId = new Map<string, UnreadCall>()
  for (const exchange of exchanges) {
    const { request, response } = exchange
    const url = URL.parse(request.url)
    if (!url) continue
    let call: UnreadCall | undefined
    if (isPaidCall(exchange)) {
      call = { replies: new Map(), fetches: [] }
      calls.set(exchange, call)
    } else if (request.method === 'GET') {
      // The innermost id is the most specific: that of the run, in /threads/thread_1/runs/run_2.
      const segments = url.pathname.split(/[/:]/).map((segment) => byId.get(`${url.host} ${segment}`))
      call = segments.findLast(Boolean)
      call?.fetches.push(exchange)
    }
    if (!call || (call.replies.size > 0 && !succeeded(response))) continue
    const reply = readOtherReply(url.pathname, request.json, response)
    call.replies.set(`${request.method} ${url.pathname}`, reply)
    for (const id of reply.ids) byId.set(`${url.host} ${id}`, call)
  }
  return calls
}
