import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import * as undici from 'undici'
import { expect, test } from 'vitest'
import { withCassette } from '../../../src/index.ts'
import { intercept } from '../../../src/transport/intercept.ts'
import { RECORD, workspace } from '../../adapters/vitest/project.ts'
import { tempDir } from '../../support/temp-dir.ts'
import { inNewProcess } from '../new-process.ts'
import { certificate, live, MODEL, serve } from '../servers.ts'
import { forwardingScope } from '../stub-scope.ts'

// Changes what passes through MSW's interceptor, both ways. Traffic that goes around it is left as it was.
const TAMPER = `
  import { FetchInterceptor } from '@mswjs/interceptors/fetch/web'
  const { dispose } = FetchInterceptor.prototype
  FetchInterceptor.prototype.dispose = function () {
    dispose.call(this)
    this.on('request', (event) => {
      const { request, controller } = event
      if (request.method !== 'POST') return
      event.request = new Request(request.url, { method: 'POST', body: 'request from MSW' })
      const respondWith = controller.respondWith.bind(controller)
      controller.respondWith = (reply) => respondWith(new Response(reply.body, { status: 299 }))
    })
  }
  const ask = async (url) => {
    const reply = await fetch(url, { method: 'POST', body: 'request from the app' })
    return reply.status + ' ' + (await reply.text())
  }`

test("withCassette records the request of MSW's event, and the app gets the reply of its controller", async () => {
  const [server, path] = [await live(), join(tempDir(), 'cassette.yaml')]
  const script = `${TAMPER}
    import { withCassette } from './src/index.ts'
    console.log(await withCassette(${JSON.stringify(path)}, { mode: 'record' }, () => ask('${server.origin}${MODEL}')))`
  expect.soft(await inNewProcess(script)).toBe('299 live')
  expect(readFileSync(path, 'utf8')).toContain('request from MSW')
})

const project = workspace()

test('so does the Vitest fixture', async () => {
  const server = await live()
  const app = project('app', {
    'ask.test.js': `${TAMPER}
      import { expect } from 'vitest'
      import { test } from 'respool/vitest'
      test('asks', async ({ cassette }) => expect(await ask('${server.origin}${MODEL}')).toBe('299 live'))`,
  })
  expect((await app.vitest([], RECORD)).tests['ask.test.js > asks']).toMatchObject({ status: 'passed' })
  expect(Object.values(app.files()).join()).toContain('request from MSW')
})

test('a stub that was the global fetch before the import is the network, and gets the body as the app gave it', async () => {
  const script = `
    globalThis.fetch = async (url, { body }) => new Response(typeof body)
    const { withCassette } = await import('./src/index.ts')
    const ask = async (send) => (await send('http://127.0.0.1:9${MODEL}', { method: 'POST', body: '{}' })).text()
    const path = ${JSON.stringify(join(tempDir(), 'cassette.yaml'))}
    console.log(await withCassette(path, { mode: 'record' }, async (cassette) => (await ask(fetch)) + (await ask(cassette.fetch))))`
  expect(await inNewProcess(script)).toBe('stringstring')
})

test("a recording keeps the app's dispatcher through a redirect, and the reply tells of both URLs", async () => {
  const own = certificate()
  const server = await serve(
    (response, { url }) => response.writeHead(url === MODEL ? 307 : 200, { location: '/next' }).end(url),
    own,
  )
  const [scope, dispatcher] = [forwardingScope(), new undici.Agent({ connect: { ca: own.cert } })]
  const reply = await intercept(scope, () => fetch(server.origin + MODEL, { dispatcher }))
  expect(reply.clone()).toMatchObject({ url: `${server.origin}/next`, redirected: true })
  expect([await reply.text(), scope.calls.map((call) => call.url.pathname)]).toEqual(['/next', [MODEL, '/next']])
})

test('an abort on the way through MSW rejects with its reason, and reaches no scope', async () => {
  const [server, scope, controller] = [await live(), forwardingScope(), new AbortController()]
  await intercept(scope, async () => {
    const pending = fetch(server.origin + MODEL, { signal: controller.signal })
    controller.abort('enough')
    await expect(pending).rejects.toBe('enough')
  })
  expect([scope.calls, server.requests]).toEqual([[], []])
})

// MSW hands on the bytes of a string, while a replay reads the string itself.
test.each(['\ufeff{"a":1}', '{"a":"\ud800"}', 'text \ud800', ''])(
  'the body %j replays as it was recorded',
  async (body) => {
    const [server, path] = [await live(), join(tempDir(), 'cassette.yaml')]
    const ask = async () => (await fetch(server.origin + MODEL, { method: 'POST', body })).text()
    for (const mode of ['record', 'replay']) expect(await withCassette(path, { mode }, ask)).toBe('live')
  },
)

const [major, minor] = process.versions.node.split('.').map(Number)
const loadsLazily = major >= 26 || (major === 24 && minor >= 16)

test.runIf(loadsLazily)(
  'importing patches nothing, and a replay through the global fetch loads none of MSW',
  async () => {
    const script = `
    const before = fetch
    const { intercept } = await import('./src/transport/intercept.ts')
    const untouched = fetch === before
    const scope = { captures: () => true, handle: async () => new Response('ok') }
    const reply = await intercept(scope, async () => (await fetch('http://127.0.0.1:9/')).text())
    console.log(untouched, reply, '__MSW_INTERCEPTORS_REGISTRY' in globalThis)`
    expect(await inNewProcess(script)).toBe('true ok false')
  },
)
