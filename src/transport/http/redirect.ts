// Redirects, for the transports that follow them on the client's behalf: `fetch` and the proxy. Each request of a
// chain is a call of its own, as it is for a client that is intercepted at the socket, so all write the same cassette.
import type { Call } from '../../engine/call.ts'
import { headersWithout, lazyHeaders, parseHttpUrl } from './message.ts'

export const MAX_REDIRECTS = 20

const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308])
const BODY_HEADERS = ['content-encoding', 'content-language', 'content-length', 'content-location', 'content-type']
const ORIGIN_HEADERS = ['authorization', 'proxy-authorization', 'cookie', 'host']

/** The last call of a chain with its response, or why the chain was broken off. */
type Outcome =
  | { stopped?: undefined; call: Call; response: Response }
  | { stopped: 'invalid-url' | 'too-many' }
  | { stopped: 'not-allowed'; target: URL }

/** Sends `first`, and then each request that a redirect calls for, as long as `mayFollow` allows it. */
export async function followRedirects(
  first: Call,
  send: (call: Call) => Promise<Response>,
  mayFollow: (target: URL, from: URL) => boolean,
): Promise<Outcome> {
  for (let call = first, redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await send(call)
    const target = redirectTarget(response, call.url)
    if (target === undefined) return { call, response }
    // Nobody needs this body, but cancelling it would be recorded as an abort.
    await response.arrayBuffer().catch(() => {})
    if (target === null) return { stopped: 'invalid-url' }
    if (!mayFollow(target, call.url)) return { stopped: 'not-allowed', target }
    call = redirectedCall(call, response.status, target)
  }
  return { stopped: 'too-many' }
}

/** Where a response redirects to. `undefined` if it is no redirect, and `null` if its target is no HTTP URL. */
export function redirectTarget(response: Response, from: URL): URL | null | undefined {
  const location = REDIRECT_STATUSES.has(response.status) ? response.headers.get('location') : null
  return location === null ? undefined : parseHttpUrl(location, from)
}

/** The request that follows a redirect: https://fetch.spec.whatwg.org/#http-redirect-fetch */
function redirectedCall(call: Call, status: number, url: URL): Call {
  const becomesGet = status === 303 ? call.method !== 'HEAD' : status <= 302 && call.method === 'POST'
  const dropped = [...(becomesGet ? BODY_HEADERS : []), ...(url.origin === call.url.origin ? [] : ORIGIN_HEADERS)]
  const headers = lazyHeaders(headersWithout(call.headers(), (name) => dropped.includes(name)))
  return { ...call, url, headers, ...(becomesGet && { method: 'GET', body: null }) }
}
