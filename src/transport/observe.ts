// Sees the requests that pass by every cassette, as a wrapped tool's own do. Node announces them, so nothing is patched.
import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import type { ClientRequest } from 'node:http'

type Listener = (target: string, headers: [string, string][]) => void

/** Tells `listener` the path and the headers of what `fetch` and `node:http` send while `fn` runs. */
export async function observingRequests<T>(listener: Listener, fn: () => T): Promise<Awaited<T>> {
  const onFetch = (message: unknown) => {
    // The names and the values alternate.
    const { path, headers } = (message as { request: { path: string; headers: unknown } }).request
    const list = Array.isArray(headers) ? headers.map(String) : []
    listener(
      path,
      list.flatMap((name, i): [string, string][] => (i % 2 === 0 ? [[name, list[i + 1] ?? '']] : [])),
    )
  }
  const onHttp = (message: unknown) => {
    const { request } = message as { request: ClientRequest }
    listener(
      request.path,
      Object.entries(request.getHeaders()).map(([name, value]) => [name, String(value)]),
    )
  }
  subscribe('undici:request:create', onFetch)
  subscribe('http.client.request.start', onHttp)
  try {
    return await fn()
  } finally {
    unsubscribe('undici:request:create', onFetch)
    unsubscribe('http.client.request.start', onHttp)
  }
}
