// `fetch`, with a `Handle` in place of the network. It serves `cassette.fetch` and the global `fetch`.
import { type Call, type Handle, withHeaders } from '../../engine/call.ts'
import { responseOf, withMembers } from '../../engine/response-body.ts'
import { withoutEmptyBody } from '../http/message.ts'
import { followRedirects } from '../http/redirect.ts'
import { UPSTREAM_HEADER } from '../private-api/undici.ts'
import { interception, runAsUpstream } from '../scope.ts'
import { type FetchInput, httpUrlOf, readArguments, readUsualArguments } from './arguments.ts'

// Taken at import: a test may go on to make `cassette.fetch` the global one, which must not then call itself.
const { fetch: importedFetch } = globalThis

/** The causes that Node's own `fetch` gives. */
const REDIRECT_FAILURES = {
  'not-allowed': 'unexpected redirect',
  'too-many': 'redirect count exceeded',
  'invalid-url': 'redirect to a URL that is not HTTP(S)',
}

/** A `fetch` that gives every request to `handle`, once. Its upstream is the real network. */
export function fetchThrough(handle: Handle): typeof fetch {
  return (input, init) => {
    const url = httpUrlOf(input)
    return url ? handleFetch(handle, importedFetch, url, input, init) : importedFetch(input, init)
  }
}

/** Does what `fetch(input, init)` does, but gives each request to `handle`, whose upstream is `realFetch`. */
export async function handleFetch(
  handle: Handle,
  realFetch: typeof fetch,
  url: URL,
  input: FetchInput,
  init: RequestInit | undefined,
): Promise<Response> {
  const first = readUsualArguments(url, input, init) ?? (await readArguments(url, input, init))
  const send = (call: Call) => {
    call.signal?.throwIfAborted()
    const target = call === first.call ? first.input : call.url
    return handle(withoutEmptyBody(call), (signal, headers) =>
      fetchUpstream(realFetch, withHeaders(call, headers), target, { ...init, signal }),
    )
  }
  if (first.redirect === 'manual')
    return asFetched(await send(first.call), { url: url.href, redirected: false, type: 'basic' })

  let type: Response['type'] = 'basic'
  const last = await followRedirects(first.call, send, (target) => {
    if (target.origin !== url.origin) type = 'cors'
    return first.redirect !== 'error'
  })
  if (last.stopped) throw new TypeError('fetch failed', { cause: new Error(REDIRECT_FAILURES[last.stopped]) })
  return asFetched(last.response, { url: last.call.url.href, redirected: last.call !== first.call, type })
}

/** Sends one call to the real network. The app's own `init` goes along, for options such as `dispatcher`. */
async function fetchUpstream(
  realFetch: typeof fetch,
  call: Call,
  input: URL | Request,
  init: RequestInit & { signal: AbortSignal },
): Promise<Response> {
  const { method, body } = call
  const headers = call.headers()
  if (interception.installed) headers.set(UPSTREAM_HEADER, '1')
  const options: RequestInit = { ...init, method, headers, body, redirect: 'manual' }
  // The `fetch` of happy-dom ignores its options when it is given a Request, so they go into that too.
  const target = input instanceof Request ? new Request(input, options) : input
  const response = await runAsUpstream(() => realFetch(target, options))
  if (!response.body || response.headers.get('content-encoding') !== 'zstd') return response
  // Older versions of `fetch` leave zstd as it came.
  const { decodedBody } = await import('../http/decode.ts')
  return responseOf(decodedBody(response.body, 'zstd', init.signal), response)
}

const refusesChange = {
  value() {
    throw new TypeError('immutable')
  },
  configurable: true,
  writable: true,
}
const IMMUTABLE = { append: refusesChange, delete: refusesChange, set: refusesChange }

/** Gives a response what only `fetch` can: its URL, its type, and headers that cannot be changed. */
function asFetched(response: Response, members: Pick<Response, 'url' | 'redirected' | 'type'>): Response {
  return withMembers(response, members, ({ headers }) => Object.defineProperties(headers, IMMUTABLE))
}
