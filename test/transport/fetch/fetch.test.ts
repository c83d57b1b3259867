import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import * as undici from 'undici'
import { expect, onTestFinished, test, vi } from 'vitest'
import { nextMacrotask } from '../../../src/core/clock.ts'
import { fetchThrough } from '../../../src/transport/fetch/fetch.ts'
import { intercept } from '../../../src/transport/intercept.ts'
import { nodeHttp, read } from '../clients.ts'
import { certificate, MODEL, serve } from '../servers.ts'
import { forwardingScope, stubScope } from '../stub-scope.ts'

const through = () => fetchThrough(forwardingScope().handle)
const form = new FormData()
form.set('file', new Blob(['x']), 'x.txt')
const post = (body) => (url) => [url, { method: 'post', body: body(), duplex: 'half' }]

test.each([
  ['no options', (url) => [url]],
  ['a URL with a fragment', (url) => [new URL(`${url}#part`), { method: 'DELETE' }]],
  ['a Request', (url) => [new Request(url, { method: 'PUT', body: 'é', headers: { 'x-a': '1' } })]],
  ['a Request and options', (url) => [new Request(url, { method: 'PUT', body: 'a' }), { headers: [['x-a', '2']] }]],
  ['a string', post(() => 'é')],
  ['an empty string', post(() => '')],
  ['bytes', post(() => new Uint8Array([0, 255]))],
  ['a Blob', post(() => new Blob(['a'], { type: 'text/csv' }))],
  ['URLSearchParams', post(() => new URLSearchParams({ a: 'b c' }))],
  ['FormData', post(() => form)],
  ['a stream', post(() => ReadableStream.from([Buffer.from('a'), Buffer.from('b')]))],
])('%s reaches the server as it does from fetch', async (_, args) => {
  const server = await serve((response) => response.end())
  const urls = []
  for (const send of [fetch, through()]) urls.push((await send(...args(`${server.origin}/a?b`))).clone().url)
  const [direct, handled] = server.requests.map(({ method, url, headers, body }) =>
    [method, url, headers['content-type'], headers['x-a'], body.toString('latin1')].join().replace(/undici-\d+/g, ''),
  )
  expect([handled, urls[1]]).toEqual([direct, urls[0]])
})

test('the headers of a Request reach the server when sockets are intercepted too', async () => {
  const server = await serve((response) => response.end())
  await intercept(forwardingScope(), async () => {
    await read(await nodeHttp(server.origin + MODEL, { body: 'a' }))
    const request = () => new Request(server.origin + MODEL, { method: 'POST', body: 'a', headers: { 'x-a': '1' } })
    expect(new Headers(request().headers).get('x-a')).toBe('1')
    for (const send of [fetch, through()]) {
      await send(request())
      await send(request().url, { method: 'POST', body: 'a', headers: request().headers })
    }
  })
  expect(server.requests.slice(1).map(({ headers }) => headers['x-a'])).toEqual(['1', '1', '1', '1'])
})

test.each([
  ['a relative URL', ['/v1']],
  ['a GET with a body', ['http://127.0.0.1/', { body: 'a' }]],
  ['credentials in the URL', ['http://a:b@127.0.0.1/']],
])('%s is rejected as by fetch', async (_, args) => {
  const scope = stubScope()
  await expect(fetchThrough(scope.handle)(...args)).rejects.toBeInstanceOf(TypeError)
  expect(scope.calls).toEqual([])
})

test('a string body builds no Request and no Headers', async () => {
  const response = new Response('ok')
  onTestFinished(() => void vi.unstubAllGlobals())
  for (const name of ['Request', 'Headers']) vi.stubGlobal(name, undefined)
  const init = { method: 'POST', body: '{}', headers: { a: 'b' } }
  expect(await fetchThrough(async () => response)('http://127.0.0.1/', init)).toBe(response)
})

test('an abort rejects with its reason, before the call or while the body is read', async () => {
  const [scope, controller] = [stubScope(), new AbortController()]
  const send = (init) => fetchThrough(scope.handle)('http://127.0.0.1/', { ...init, signal: controller.signal })
  const pending = send({ method: 'POST', body: new ReadableStream(), duplex: 'half' })
  controller.abort('enough')
  await expect(pending).rejects.toBe('enough')
  await expect(send({})).rejects.toBe('enough')
  expect(scope.calls).toEqual([])
})

test('redirects follow the mode, and credentials stay with their origin', async () => {
  const other = await serve((response) => response.end('there'))
  const server = await serve((response, { url }) =>
    response.writeHead(302, { location: url === '/loop' ? url : `${other.origin}/b` }).end(),
  )
  const init = { method: 'POST', body: 'a', headers: { authorization: 'Bearer dummy', 'x-a': '1' } }
  expect(await through()(server.origin, init)).toMatchObject({ url: `${other.origin}/b`, redirected: true })
  expect(other.requests).toMatchObject([{ method: 'GET', headers: { 'x-a': '1' } }])
  expect(other.requests[0].headers).not.toHaveProperty('authorization')
  expect((await through()(server.origin, { redirect: 'manual' })).status).toBe(302)
  await expect(through()(server.origin, { redirect: 'error' })).rejects.toThrow('fetch failed')
  await expect(through()(`${server.origin}/loop`)).rejects.toHaveProperty('cause.message', 'redirect count exceeded')
})

test('the dispatcher carries the real request', async () => {
  const own = certificate()
  const server = await serve((response) => response.end('secure'), own)
  const dispatcher = new undici.Agent({ connect: { ca: own.cert } })
  expect(await (await through()(server.origin, { dispatcher })).text()).toBe('secure')
})

test('it can stand in for the global fetch', async () => {
  const server = await serve((response) => response.end('live'))
  onTestFinished(() => void vi.unstubAllGlobals())
  vi.stubGlobal('fetch', through())
  expect(await (await fetch(server.origin)).text()).toBe('live')
})

test.each([
  ['the usual arguments', (url, init) => [url, init]],
  ['a Request', (url, init) => [new Request(url, init)]],
])("with %s, a call's headers do not keep its body in memory, also after a redirect", async (_, args) => {
  setFlagsFromString('--expose-gc')
  const [kept, bodies] = [[], []]
  const handle = async (call) => {
    kept.push(call.headers)
    bodies.push(new WeakRef(typeof call.body === 'string' ? call : call.body))
    return new Response(null, { status: kept.length === 1 ? 307 : 200, headers: { location: '/next' } })
  }
  await (async () => {
    const init = { method: 'POST', body: 'text', headers: { 'x-a': '1' } }
    bodies.push(new WeakRef(init))
    await fetchThrough(handle)(...args('http://127.0.0.1/', init))
  })()
  await nextMacrotask()
  runInNewContext('gc')()
  expect(bodies.map((body) => body.deref())).toEqual([undefined, undefined, undefined])
  expect(kept.map((headers) => headers().get('x-a'))).toEqual(['1', '1'])
})
