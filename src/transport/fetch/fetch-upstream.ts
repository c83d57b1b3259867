import { shared } from '../scope.ts'
import type { Hop } from './fetch-request.ts'

/**
 * Marks our own requests, whose async context is lost when a capped pool queues them.
 * It is taken off again before anything is written: see `clients.ts`.
 */
export const UPSTREAM_HEADER = 'x-respool-upstream'

/** Sends one hop to the real network, past any interception. */
export async function fetchUpstream(realFetch: typeof fetch, hop: Hop, signal: AbortSignal): Promise<Response> {
  const headers = hop.headers()
  if (shared.installed) headers.set(UPSTREAM_HEADER, '1')
  const init: RequestInit = { ...hop.init, method: hop.method, headers, body: hop.body, redirect: 'manual', signal }
  const response = await shared.sender.run('upstream', realFetch, hop.input, init)
  if (!response.body || response.headers.get('content-encoding') !== 'zstd') return response
  const { decodedBody } = await import('../socket/decode.ts')
  return new Response(decodedBody(response.body, 'zstd', signal), response)
}
