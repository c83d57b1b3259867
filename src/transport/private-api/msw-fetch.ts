// Relies on: the `fetch` that MSW's FetchInterceptor puts in place still emits `request` events once the interceptor
// has been disposed of, and has put the global `fetch` back.
//
// Why: MSW hands out that function only by making it the global one. Left there, it would take every replay too, miss
// the clients that have kept our wrapper, and be dropped when a user's own server closes and restores its own patch.
import type { RequestController } from '@mswjs/interceptors'
import { changedInternal } from './changed.ts'

/** A `request` event. MSW declares its classes anew for each build, so `HttpRequestEvent` does not fit this one. */
export interface FetchEvent {
  request: Request
  controller: Pick<RequestController, 'respondWith' | 'errorWith'>
}

/** A `fetch` whose every request MSW gives to `listener`. The global `fetch` is left as it was. */
export async function interceptedFetch(listener: (event: FetchEvent) => Promise<void>): Promise<typeof fetch> {
  // The `/node` version works at the socket, so it never sees a request that a stub or a mock dispatcher answers.
  const { FetchInterceptor } = await import('@mswjs/interceptors/fetch/web')
  const interceptor = new FetchInterceptor()
  interceptor.apply()
  const mswFetch = globalThis.fetch
  interceptor.dispose()

  // If nothing answers it, a `data:` URL still reaches no network.
  const probe = new Response()
  interceptor.once('request', ({ controller }) => controller.respondWith(probe))
  const reply = await mswFetch('data:,').catch(() => undefined)
  if (reply !== probe) throw changedInternal("the events of MSW's FetchInterceptor")

  interceptor.on('request', listener)
  return mswFetch
}
