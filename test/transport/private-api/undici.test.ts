import { AsyncResource } from 'node:async_hooks'
import * as undici from 'undici'
import { describe, expect, test } from 'vitest'
import { intercept } from '../../../src/transport/intercept.ts'
import { CLIENTS, post, undiciRequest } from '../clients.ts'
import { inNewProcess } from '../new-process.ts'
import { live, MODEL } from '../servers.ts'
import { forwardingScope, stubScope } from '../stub-scope.ts'

describe('an undici pool with a `connections` limit', () => {
  const inScopes = (scopes, send) => Promise.allSettled(scopes.map((scope) => intercept(scope, send)))

  test('keeps scopes apart, and a request from outside them out of all', async () => {
    const [server, dispatcher] = [await live(), new undici.Agent({ connections: 2 })]
    const send = () => post(undiciRequest, server.origin + MODEL, { dispatcher })
    const results = await inScopes(
      [...'abc'].map((name) => stubScope(name)),
      send,
    )
    expect(results.map((result) => result.value)).toEqual(['a:hi', 'b:hi', 'c:hi'])

    const sendFromOutside = AsyncResource.bind(send)
    const replies = await intercept(stubScope(), () => Promise.all([send(), send(), sendFromOutside(), send()]))
    expect(replies).toEqual(['stub:hi', 'stub:hi', 'live', 'stub:hi'])
  })

  test('refuses a fetch that it queued, even with one scope open', async () => {
    const [server, dispatcher, scope] = [await live(), new undici.Agent({ connections: 2 }), stubScope()]
    const send = () => post(CLIENTS['a fetch captured earlier'], server.origin + MODEL, { dispatcher })
    const [first, , queued] = await intercept(scope, () => Promise.allSettled([send(), send(), send()]))
    expect(first.value).toBe('stub:hi')
    expect(queued.reason.cause.message).toContain('`connections` limit')
    expect(scope.refusals[0].code).toBe('unsupported')
    expect([scope.calls.length, server.connections()]).toEqual([2, 0])
  })

  test('serves the only scope', async () => {
    const [server, dispatcher] = [await live(), new undici.Agent({ connections: 2 })]
    const send = (body) => post(undiciRequest, server.origin + MODEL, { dispatcher, body })
    expect(await intercept(stubScope(), () => Promise.all([...'123'].map(send)))).toEqual([
      'stub:1',
      'stub:2',
      'stub:3',
    ])
  })

  test('given to the global fetch forwards each call once', async () => {
    const [server, dispatcher] = [await live(), new undici.Agent({ connections: 2 })]
    const scopes = [forwardingScope(), forwardingScope(), forwardingScope()]
    const results = await inScopes(scopes, () => post(CLIENTS['global fetch'], server.origin + MODEL, { dispatcher }))
    expect(results.map((result) => result.value ?? result.reason)).toEqual(['live', 'live', 'live'])
    expect(scopes.map((scope) => scope.calls.length)).toEqual([1, 1, 1])
  })
})

test("the pool of Node's own undici is seen to queue, too", async () => {
  const server = await live()
  const script = `
    import { intercept } from './src/transport/intercept.ts'
    const earlierFetch = fetch
    await fetch('data:,')
    const { constructor: Agent } = globalThis[Symbol.for('undici.globalDispatcher.2')] ?? globalThis[Symbol.for('undici.globalDispatcher.1')]
    const dispatcher = new Agent({ connections: 2 })
    const send = async () => (await earlierFetch('${server.origin}', { dispatcher })).text()
    const scope = { captures: () => true, handle: async () => new Response('stub') }
    const results = await intercept(scope, () => Promise.allSettled([send(), send(), send()]))
    console.log(results.map(({ value, reason }) => value ?? reason.cause.code).join())
    await dispatcher.destroy()`
  expect(await inNewProcess(script)).toBe('stub,stub,unsupported')
})
