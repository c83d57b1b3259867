import { http } from 'msw/http'
import { setupServer } from 'msw/node'
import { describe, expect, onTestFinished, test } from 'vitest'
import { intercept, setFallbackScope } from '../../../src/transport/intercept.ts'
import { CLIENTS, read } from '../clients.ts'
import { MODEL, serve } from '../servers.ts'
import { forwardingScope, stubScope } from '../stub-scope.ts'

function userServer(onUnhandledFrame, ...handlers) {
  const server = setupServer(...handlers)
  server.listen({ onUnhandledFrame })
  onTestFinished(() => server.close())
  return server
}

// The first test starts its server before interception is installed, and the rest start theirs after.
describe.each(['global fetch', 'node:http'])("%s beside the user's own MSW server", (name) => {
  const post = async (url) => (await read(await CLIENTS[name](url, { body: 'hi' }))).text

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
