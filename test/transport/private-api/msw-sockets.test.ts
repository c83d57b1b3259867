import { cpSync, symlinkSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { http } from 'msw/http'
import { setupServer } from 'msw/node'
import { describe, expect, onTestFinished, test } from 'vitest'
import { intercept, setFallbackScope } from '../../../src/transport/intercept.ts'
import { tempDir } from '../../support/temp-dir.ts'
import { CLIENTS, nodeHttp, post as postWith } from '../clients.ts'
import { inNewProcess, REPO } from '../new-process.ts'
import { certificate, MODEL, serve } from '../servers.ts'
import { forwardingScope, stubScope } from '../stub-scope.ts'

function userServer(onUnhandledFrame, ...handlers) {
  const server = setupServer(...handlers)
  server.listen({ onUnhandledFrame })
  onTestFinished(() => server.close())
  return server
}

// The first test starts its server before interception is installed, and the rest start theirs after.
describe.each(['global fetch', 'node:http'])("%s beside the user's own MSW server", (name) => {
  const post = async (url) => postWith(CLIENTS[name], url)

  test('model calls go to the scope and mocks stay in force, until and after the server closes', async () => {
    const { origin } = await serve((response) => response.end('live'))
    const mock = http.post(`${origin}/mocked`, () => new Response('mock'))
    const server = userServer('error', mock)
    const scope = { ...stubScope(), captures: () => true }
    expect(await intercept(scope, () => post(origin + MODEL))).toBe('stub:hi')
    expect(await intercept(scope, () => post(`${origin}/mocked`))).toBe('mock')
    expect(await intercept(forwardingScope(), () => post(origin + MODEL))).toBe('live')
    server.close()
    expect(await intercept(scope, () => post(`${origin}/mocked`))).toBe('stub:hi')
    server.listen()
  })

  test("the cookies of a recorded reply stay out of the server's jar", async () => {
    const { origin } = await serve((response) => response.writeHead(200, { 'set-cookie': 'id=1; Path=/' }).end())
    userServer(
      'bypass',
      http.post(`${origin}/cookies`, ({ cookies }) => Response.json(cookies)),
    )
    await intercept(forwardingScope(), () => post(origin + MODEL))
    expect(await post(`${origin}/cookies`)).toBe('{}')
  })

  test('what the server leaves unanswered goes to the scope', async () => {
    const { origin, connections } = await serve((response) => response.end('live'))
    userServer('bypass')
    expect(await intercept({ ...stubScope(), captures: () => true }, () => post(`${origin}/other`))).toBe('stub:hi')
    expect(connections()).toBe(0)
  })

  test('the fallback gets only the model calls that are not mocked', async () => {
    const [mocked, other] = [await serve(() => {}), await serve(() => {})]
    const mock = http.post(mocked.origin + MODEL, () => new Response('mock'))
    userServer('bypass', mock)
    setFallbackScope(stubScope('fallback'))
    onTestFinished(() => setFallbackScope(undefined))
    expect([await post(mocked.origin + MODEL), await post(other.origin + MODEL)]).toEqual(['mock', 'fallback:hi'])
  })
})

test("beside the user's server, where MSW names no socket, a recording still has the client's TLS options", async () => {
  const own = certificate()
  const { origin } = await serve((response) => response.end('live'), own)
  userServer('error')
  expect(await intercept(forwardingScope(), () => postWith(nodeHttp, origin + MODEL, { ca: own.cert }))).toBe('live')
})

test('the interceptors are pinned exactly, and msw uses the same copy', () => {
  const require = createRequire(import.meta.url)
  const { dependencies } = require('../../../package.json')
  for (const name of ['msw', '@mswjs/interceptors']) expect(dependencies[name]).toMatch(/^\d+\.\d+\.\d+$/)
  const fromMsw = createRequire(require.resolve('msw'))
  expect(fromMsw.resolve('@mswjs/interceptors')).toBe(require.resolve('@mswjs/interceptors'))
})

/** A script that sends a captured request over TLS, and prints the reply or the code of the error. */
const capturedRequest = ({ origin }, before, after = '') => `
  import { intercept } from './src/transport/intercept.ts'
  import { nodeHttp, post } from './test/transport/clients.ts'
  const scope = { captures: () => true, handle: async () => new Response('stub') }
  const send = () => post(nodeHttp, '${origin}', { agent: false, rejectUnauthorized: false })
  ${before}
  const outcome = intercept(scope, async () => {
    ${after}
    return send()
  })
  console.log(await outcome.catch((error) => error.code))`

test.each([
  ['its registry', 'Interceptor.singleton = (Class) => new Class()'],
  ['earlyOn', 'Object.getPrototypeOf(new SocketInterceptor().emitter).earlyOn = undefined'],
  ['its context for real connections', 'delete globalThis.__MSW_INTERNAL_CONNECTION_CONTEXT'],
])('when MSW lacks %s, nothing is sent', async (_, change) => {
  const server = await serve((response) => response.end('live'), certificate())
  const before = `
    const { Interceptor } = await import('@mswjs/interceptors')
    const { SocketInterceptor } = await import('@mswjs/interceptors/net')
    ${change}`
  expect(await inNewProcess(capturedRequest(server, before))).toBe('unsupported')
  expect(server.connections()).toBe(0)
})

test.each(['before', 'after'])(
  'with a second copy of the interceptors started %s ours, nothing is sent',
  async (when) => {
    const [server, dir] = [await serve((response) => response.end('live'), certificate()), tempDir()]
    cpSync(join(REPO, 'node_modules/@mswjs/interceptors'), join(dir, 'copy'), { recursive: true })
    symlinkSync(join(REPO, 'node_modules'), join(dir, 'node_modules'))
    const entry = JSON.stringify(join(dir, 'copy/lib/node/interceptors/http/index.js'))
    const start = `new (await import(${entry})).HttpRequestInterceptor().apply()`
    const script =
      when === 'before' ? capturedRequest(server, start) : capturedRequest(server, '', `await send()\n${start}`)
    expect(await inNewProcess(script)).toBe('unsupported')
    expect(server.requests).toEqual([])
  },
)
