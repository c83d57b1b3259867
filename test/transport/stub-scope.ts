import { MODEL } from './servers.ts'

/** A scope that captures one path, and lists its calls. With no `handle`, it answers with its name and the body. */
export function stubScope(name = 'stub', handle?) {
  const scope = {
    goesLive: false,
    calls: [],
    refusals: [],
    captures: (url) => url.pathname === MODEL,
    refused: (error) => scope.refusals.push(error),
    async handle(call, upstream) {
      scope.calls.push(call)
      return handle ? handle(call, upstream) : new Response(`${name}:${Buffer.from(call.body ?? '')}`)
    },
  }
  return scope
}

/** A scope that sends its calls on, as a recording does. */
export const forwardingScope = () =>
  Object.assign(
    stubScope('', async (call, upstream) => {
      const response = await upstream(call.signal ?? new AbortController().signal)
      const headers = new Headers(response.headers)
      for (const name of ['content-encoding', 'content-length', 'transfer-encoding']) headers.delete(name)
      return new Response(response.body, { status: response.status, headers })
    }),
    { goesLive: true },
  )
