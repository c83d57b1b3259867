import net from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { fetchThrough } from '../../src/transport/fetch/fetch.ts'
import { installInterception, intercept, setFallbackScope } from '../../src/transport/intercept.ts'
import { CLIENTS, nodeHttp, post, read } from './clients.ts'
import { live, MODEL, serve } from './servers.ts'
import { forwardingScope, stubScope } from './stub-scope.ts'

describe.each(['global fetch', 'a fetch captured earlier', 'node:http', 'undici'])('%s', (name) => {
  const client = CLIENTS[name]

  test('the innermost scope wins, and nothing is dialled', async () => {
    const server = await live()
    const send = () => post(client, server.origin + MODEL)
    const replies = await intercept(stubScope('outer'), async () => [
      await send(),
      await intercept(stubScope('inner'), send),
      await send(),
    ])
    expect(replies).toEqual(['outer:hi', 'inner:hi', 'outer:hi'])
    expect(server.connections()).toBe(0)
  })

  test('a request outside any scope goes to the fallback, or else through', async () => {
    const server = await live()
    setFallbackScope(stubScope('fallback'))
    onTestFinished(() => setFallbackScope(undefined))
    expect(await post(client, server.origin + MODEL)).toBe('fallback:hi')
    expect(await intercept(stubScope(), () => post(client, server.origin + MODEL))).toBe('stub:hi')
    setFallbackScope(undefined)
    expect(await post(client, server.origin + MODEL)).toBe('live')
  })

  test("the app's own server is reached, and streams", async () => {
    const seen = Promise.withResolvers()
    const server = await serve((response) => {
      response.write('a')
      seen.promise.then(() => response.end('b'))
    })
    const scope = stubScope()
    const reply = await intercept(scope, async () => read(await client(`${server.origin}/app`, {}), seen.resolve))
    expect([reply.parts, scope.calls]).toEqual([['a', 'b'], []])
  })

  test('a forwarded request is handled once, and arrives as it was sent', async () => {
    const server = await live()
    const scope = forwardingScope()
    const send = () => post(client, `${server.origin}${MODEL}?a=1`, { headers: { 'x-trace': '7' } })
    expect(await intercept(scope, send)).toBe('live')
    expect(scope.calls).toHaveLength(1)
    expect(server.requests).toMatchObject([
      { url: `${MODEL}?a=1`, headers: { 'x-trace': '7' }, body: Buffer.from('hi') },
    ])
    expect(JSON.stringify(server.requests[0].headers)).not.toContain('respool')
  })

  test('a reply outlives the server that its connection was kept alive with', async () => {
    const server = await live()
    await post(client, `${server.origin}/app`)
    await sleep(5)
    const scope = stubScope('', () => server.stop().then(() => sleep(10, new Response('late'))))
    await intercept(scope, async () => {
      for (let turn = 0; turn < 3; turn++) expect(await post(client, server.origin + MODEL)).toBe('late')
    })
  })

  test('works under fake timers', async () => {
    const server = await live()
    vi.useFakeTimers()
    onTestFinished(() => void vi.useRealTimers())
    expect(await intercept(stubScope(), () => post(client, server.origin + MODEL))).toBe('stub:hi')
    expect(await intercept(forwardingScope(), () => post(client, server.origin + MODEL))).toBe('live')
  })
})

test('a second evaluation of the module shares the first one’s patches', async () => {
  await installInterception()
  const patched = [globalThis.fetch, net.Socket.prototype.connect]
  vi.resetModules()
  const again = await import('../../src/transport/intercept.ts')
  const server = await live()
  expect(again.intercept).not.toBe(intercept)
  expect(await again.intercept(stubScope(), () => post(nodeHttp, server.origin + MODEL))).toBe('stub:hi')
  expect([globalThis.fetch, net.Socket.prototype.connect]).toEqual(patched)
})

test('an injected fetch is not handled again by the scope around it', async () => {
  const [server, around, own] = [await live(), stubScope(), forwardingScope()]
  const response = await intercept(around, () => fetchThrough(own.handle)(server.origin + MODEL))
  expect([await response.text(), own.calls.length, around.calls.length]).toEqual(['live', 1, 0])
})
