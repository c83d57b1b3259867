import { handleFetch } from './fetch.ts'
import { httpUrlOf } from './fetch-request.ts'
import { scopeFor, shared } from './scope.ts'

export function install(): void {
  const realFetch = globalThis.fetch
  globalThis.fetch = function fetch(input, init) {
    const url = httpUrlOf(input)
    const scope = url && scopeFor(shared.sender.getStore(), url)
    if (!url || !scope) return realFetch(input, init)
    return handleFetch(scope.handle, realFetch, url, input, init)
  }
}
