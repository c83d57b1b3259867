// Sees the requests that pass by every cassette, as a wrapped tool's own do, and can stop one before it is written.
// Node announces them, so this works whether or not the process has been patched.
import { AsyncResource } from 'node:async_hooks'
import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import type { ClientRequest } from 'node:http'
import type { Socket } from 'node:net'

/** Gets a request's path and headers. If it gives an error, the request fails with that, and nothing of it is sent. */
type Listener = (target: string, headers: [string, string][]) => Error | undefined

interface UndiciMessage {
  request: { path: string; headers: unknown }
  socket: Socket
}

/** Shows `listener` each request that `fetch` or `node:http` makes while `fn` runs. */
export async function observingRequests<T>(listener: Listener, fn: () => T): Promise<Awaited<T>> {
  const onFetch = (message: unknown) => checkFetch((message as UndiciMessage).request, listener)
  const onHttp = (message: unknown) => checkHttp((message as { request: ClientRequest }).request, listener)
  subscribe('undici:request:create', onFetch)
  subscribe('http.client.request.created', onHttp)
  try {
    return await fn()
  } finally {
    unsubscribe('undici:request:create', onFetch)
    unsubscribe('http.client.request.created', onHttp)
  }
}

/** undici names the socket just before it writes a request's head to it. */
function checkFetch(request: UndiciMessage['request'], listener: Listener): void {
  // The names and the values alternate.
  const list = Array.isArray(request.headers) ? request.headers.map(String) : []
  const headers = list.flatMap((name, i): [string, string][] => (i % 2 === 0 ? [[name, list[i + 1] ?? '']] : []))
  const error = listener(request.path, headers)
  if (!error) return
  subscribe('undici:client:sendHeaders', function stop(message) {
    const { request: sending, socket } = message as UndiciMessage
    if (sending !== request) return
    socket.destroy(error)
    // Taken off at once, this would make the channel skip its next subscriber.
    queueMicrotask(() => unsubscribe('undici:client:sendHeaders', stop))
  })
}

/** A request's headers can change until the first call that writes its head. */
function checkHttp(request: ClientRequest, listener: Listener): void {
  const check = AsyncResource.bind(() => {
    const headers = Object.entries(request.getHeaders()).map(([name, value]): [string, string] => [name, `${value}`])
    const error = listener(request.path, headers)
    if (error) request.destroy(error)
  })
  // With `Expect: 100-continue`, the head is queued as the request is made.
  if (request.headersSent) check()
  for (const name of ['write', 'end', 'flushHeaders'] as const) {
    const method = request[name]
    request[name] = (...args: unknown[]) => {
      if (!request.headersSent) check()
      return Reflect.apply(method, request, args)
    }
  }
}
