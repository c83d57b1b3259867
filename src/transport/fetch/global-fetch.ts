// The global `fetch` is served above the socket. That keeps the boundaries of events, is several times faster, and
// works when the test has put a stub of its own in place of the network.
//
//   Replaying:  app → wrapper → scope
//   Recording:  app → wrapper → MSW's FetchInterceptor → `request` event → scope → real fetch
//
// While recording, the reply goes back the same way, through the event's `controller`.
import { AsyncLocalStorage } from 'node:async_hooks'
import { messageOf } from '../../core/errors.ts'
import type { Handle } from '../../engine/call.ts'
import { sendUnrecorded } from '../../engine/side-traffic.ts'
import { callOf } from '../http/message.ts'
import { type FetchEvent, interceptedFetch } from '../private-api/msw-fetch.ts'
import { userServerGoesFirst } from '../private-api/msw-sockets.ts'
import { currentOwner, isDeclined, refuse, type Scope, scopeFor } from '../scope.ts'
import { headOfArguments, httpUrlOf } from './arguments.ts'
import { handleFetch } from './fetch.ts'

export function wrapGlobalFetch(): void {
  const realFetch = globalThis.fetch
  globalThis.fetch = function fetch(input, init) {
    const url = httpUrlOf(input)
    const scope = url && scopeFor(currentOwner(), url, headOfArguments(input, init))
    // What the user's own server leaves unanswered comes back to us at the socket.
    if (!url || !scope || userServerGoesFirst(scope, url)) return realFetch(input, init)
    return handleFetch(handleOfOneFetch(scope), realFetch, url, input, init)
  }
}

/** Redirects go the way that the first request went. */
function handleOfOneFetch(scope: Scope): Handle {
  const ours = scope.goesLive ? throughMsw(scope) : scope.handle.bind(scope)
  let handle: Handle | undefined
  return (call, upstream) => {
    handle ??= isDeclined(scope, call) ? sendUnrecorded : ours
    return handle(call, upstream)
  }
}

/** MSW emits a request in the async context of the `fetch` call, which is how the listener learns whose it is. */
const answerer = new AsyncLocalStorage<(request: Request) => Promise<Response>>()
let loadingMswFetch: Promise<typeof fetch> | undefined

/** Sends a call into MSW's `fetch`. The scope gets it from MSW's event, and the caller gets what MSW resolves with. */
function throughMsw(scope: Scope): Handle {
  return async ({ method, url, headers, body, signal }, upstream) => {
    loadingMswFetch ??= interceptedFetch(onRequest)
    const mswFetch = await loadingMswFetch.catch((error) => Promise.reject(refuse([scope], messageOf(error))))
    // The scope watches the signal. MSW would stop watching it at the head of the reply.
    const answer = async (request: Request) =>
      scope.handle(await callOf(request, new URL(request.url), signal), upstream)
    // `handleFetch` follows redirects. MSW would send the next request without the app's options.
    return answerer.run(answer, mswFetch, url.href, { method, headers: headers(), body, redirect: 'manual' })
  }
}

async function onRequest({ request, controller }: FetchEvent): Promise<void> {
  try {
    const answer = answerer.getStore()
    if (!answer)
      throw refuse([], 'MSW emitted a request outside the async context of its fetch call. Nothing was sent.')
    controller.respondWith(await answer(request))
  } catch (error) {
    // Left to MSW, a thrown error would become a 500.
    controller.errorWith(error)
  }
}
