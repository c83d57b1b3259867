// An undici pool with a `connections` limit queues requests. It announces one only as it leaves the queue, in the async
// context of the earlier request that made room. No diagnostics channel sees the queue, so this file relies on:
//
// - The name of the function that empties the queue, the one sign that a request was queued. Should that change, a
//   queued request is taken to have the owner of the earlier one.
// - The handler that a request keeps under a symbol. Without it, a queued request is refused.
// - That the list of headers in `undici:request:create` is the one that is sent. Otherwise the server sees our marker.
import { AsyncResource } from 'node:async_hooks'
import { currentOwner, type RequestOwner } from '../scope.ts'

const { getCallSites } = process.getBuiltinModule('node:util')

/** Marks a request that respool itself sends upstream with `fetch`. It is taken off before anything is written. */
export const UPSTREAM_HEADER = 'x-respool-upstream'

/** Who made the request that undici is announcing now. `'unknown'` for a queued one that shows no sign of its owner. */
export function ownerOfUndiciRequest(request: { headers: unknown }): RequestOwner | 'unknown' {
  if (removeUpstreamHeader(request.headers)) return 'upstream'
  if (!isLeavingQueue()) return currentOwner()
  // The handlers of `request`, `stream` and `pipeline` keep the context that they were made in. That of `fetch` does not.
  const handler = Object.getOwnPropertySymbols(request)
    .map((key) => Reflect.get(request, key))
    .find((member) => member instanceof AsyncResource)
  return handler ? handler.runInAsyncScope(currentOwner) : 'unknown'
}

function removeUpstreamHeader(headers: unknown): boolean {
  if (!Array.isArray(headers) || !headers.includes(UPSTREAM_HEADER)) return false
  headers.splice(headers.indexOf(UPSTREAM_HEADER), 2)
  return true
}

/** The function is `onDrain` or `[kOnDrain]`, depending on the version. */
function isLeavingQueue(): boolean {
  return getCallSites(13, { sourceMap: false }).some(({ functionName }) => /^\[?k?onDrain]?$/i.test(functionName))
}
