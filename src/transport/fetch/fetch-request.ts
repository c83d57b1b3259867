import { RespoolError } from '../../core/errors.ts'
import { LIMITS, mebibytes } from '../../core/limits.ts'

export type FetchInput = Parameters<typeof fetch>[0]

/** One request of a `fetch` call, with its body in memory. A call that is redirected has several. */
export interface Hop {
  url: URL
  method: string
  headers(): Headers
  body: string | Uint8Array | null
  signal: AbortSignal | null
  redirect: Request['redirect']
  /** What to give the real `fetch`, so that options which mean nothing to us, such as `dispatcher`, reach it. */
  input: URL | Request
  init: RequestInit | undefined
}

/** The URL of a `fetch` call. `null` when it is malformed or not HTTP, which the real `fetch` deals with. */
export function httpUrlOf(input: FetchInput): URL | null {
  const url = URL.parse(typeof input === 'object' && 'url' in input ? input.url : String(input))
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:') return null
  if (url.href.includes('#')) url.hash = ''
  return url
}

/** The usual call of an SDK, read without building a `Request` or `Headers`. `undefined` for any other. */
export function plainHop(url: URL, input: FetchInput, init: RequestInit | undefined): Hop | undefined {
  if ((typeof input !== 'string' && !(input instanceof URL)) || url.username || url.password) return undefined
  const method = init?.method?.toUpperCase() ?? 'GET'
  const body = init?.body ?? null
  if (body === null ? method !== 'GET' && method !== 'POST' : method !== 'POST') return undefined
  if (body !== null && typeof body !== 'string') return undefined
  const headers = () => {
    const all = new Headers(init?.headers)
    if (body !== null && !all.has('content-type')) all.set('content-type', 'text/plain;charset=UTF-8')
    return all
  }
  return {
    url,
    method,
    headers,
    body,
    signal: init?.signal ?? null,
    redirect: init?.redirect ?? 'follow',
    input: url,
    init,
  }
}

/** Any call. `Request` checks the arguments and encodes the body exactly as `fetch` would. */
export async function readHop(url: URL, input: FetchInput, init: RequestInit | undefined): Promise<Hop> {
  const request = new Request(input, init)
  // A Request follows its source's signal only until it is collected, which can be sooner than the reply ends.
  const signal = init?.signal === undefined && input instanceof Request ? input.signal : (init?.signal ?? null)
  return {
    url,
    method: request.method.toUpperCase(),
    headers: () => new Headers(request.headers),
    body: await readBody(request),
    signal,
    redirect: request.redirect,
    input: request,
    init,
  }
}

/** Reads a whole request body, since a request is matched by all of it. */
export async function readBody(request: Request): Promise<Uint8Array | null> {
  if (!request.body) return null
  const chunks: Uint8Array[] = []
  let size = 0
  const collect = new WritableStream<Uint8Array | string>({
    write(chunk) {
      const bytes = typeof chunk === 'string' ? Buffer.from(chunk) : chunk
      size += bytes.length
      if (size > LIMITS.bodyBytes) throw tooLarge(request)
      chunks.push(bytes)
    },
  })
  await request.body.pipeTo(collect, { signal: request.signal })
  return Buffer.concat(chunks, size)
}

function tooLarge(request: Request): RespoolError {
  const { origin, pathname } = new URL(request.url)
  return new RespoolError(
    'unsupported',
    `The body sent to ${origin}${pathname} is over ${mebibytes(LIMITS.bodyBytes)}. Leave that URL out of the cassette.`,
  )
}
