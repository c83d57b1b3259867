import type { Hop } from './fetch-request.ts'

export const MAX_REDIRECTS = 20

const REDIRECTS = new Set([301, 302, 303, 307, 308])
const BODY_HEADERS = ['content-encoding', 'content-language', 'content-length', 'content-location', 'content-type']
const ORIGIN_HEADERS = ['authorization', 'proxy-authorization', 'cookie', 'host']

/** The `location` of a redirect, or `null` for any other response. */
export function locationOf(response: Response): string | null {
  return REDIRECTS.has(response.status) ? response.headers.get('location') : null
}

export function redirectTarget(location: string, from: URL): URL | null {
  const url = URL.parse(location, from.href)
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:') return null
  url.hash = ''
  return url
}

/** The request that follows a redirect: https://fetch.spec.whatwg.org/#http-redirect-fetch */
export function nextHop(hop: Hop, status: number, url: URL): Hop {
  const becomesGet = status === 303 ? hop.method !== 'HEAD' : status <= 302 && hop.method === 'POST'
  const dropped = [...(becomesGet ? BODY_HEADERS : []), ...(url.origin === hop.url.origin ? [] : ORIGIN_HEADERS)]
  const headers = () => {
    const kept = hop.headers()
    for (const name of dropped) kept.delete(name)
    return kept
  }
  return { ...hop, url, input: url, headers, ...(becomesGet && { method: 'GET', body: null }) }
}
