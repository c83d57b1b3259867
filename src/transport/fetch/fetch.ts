import type { Handle } from '../../engine/call.ts'
import { type FetchInput, type Hop, httpUrlOf, plainHop, readHop } from './fetch-request.ts'
import { fetchUpstream } from './fetch-upstream.ts'
import { locationOf, MAX_REDIRECTS, nextHop, redirectTarget } from './redirect.ts'

// Taken at import: a test may go on to make `cassette.fetch` the global one, which must not then call itself.
const { fetch: importedFetch } = globalThis

/** A `fetch` that gives every request to `handle`, once. Its upstream is the real network. */
export function fetchThrough(handle: Handle): typeof fetch {
  return (input, init) => {
    const url = httpUrlOf(input)
    return url ? handleFetch(handle, importedFetch, url, input, init) : importedFetch(input, init)
  }
}

/**
 * Does what `fetch` does, with `handle` in place of the network. Each hop of a redirect is a call of its own,
 * as it is for a client that is intercepted at the socket, so that both make the same cassette.
 */
export async function handleFetch(
  handle: Handle,
  realFetch: typeof fetch,
  url: URL,
  input: FetchInput,
  init: RequestInit | undefined,
): Promise<Response> {
  let hop = plainHop(url, input, init) ?? (await readHop(url, input, init))
  for (let redirects = 0; ; redirects++) {
    const response = await send(handle, realFetch, hop)
    const location = hop.redirect === 'manual' ? null : locationOf(response)
    if (location === null) return located(response, hop.url.href, redirects > 0)
    // Read to the end, since cancelling would be recorded as an abort. Nobody needs this body, whole or not.
    await response.arrayBuffer().catch(() => {})
    if (hop.redirect === 'error') throw failure('unexpected redirect')
    if (redirects === MAX_REDIRECTS) throw failure('redirect count exceeded')
    const target = redirectTarget(location, hop.url)
    if (!target) throw failure('redirect to a URL that is not HTTP(S)')
    hop = nextHop(hop, response.status, target)
  }
}

function send(handle: Handle, realFetch: typeof fetch, hop: Hop): Promise<Response> {
  const { method, url, headers, body, signal } = hop
  signal?.throwIfAborted()
  const call = { method, url, headers, body: body?.length ? body : null, signal }
  return handle(call, (stop) => fetchUpstream(realFetch, hop, stop))
}

/** The `Response` constructor cannot set these. */
function located(response: Response, url: string, redirected: boolean): Response {
  const clone = () => located(Response.prototype.clone.call(response), url, redirected)
  return Object.defineProperties(response, {
    url: { value: url, configurable: true },
    redirected: { value: redirected, configurable: true },
    clone: { value: clone, configurable: true, writable: true },
  })
}

const failure = (reason: string) => new TypeError('fetch failed', { cause: new Error(reason) })
