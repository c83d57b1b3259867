import { once } from 'node:events'
import http2 from 'node:http2'
import { expect, test } from 'vitest'
import { intercept } from '../../../src/transport/intercept.ts'
import { inNewProcess } from '../new-process.ts'
import { listen, MODEL } from '../servers.ts'
import { stubScope } from '../stub-scope.ts'

test('an HTTP/2 session with a captured host is refused, and not dialled', async () => {
  const server = await listen(http2.createServer())
  const scope = { ...stubScope(), captures: () => true }
  const [error] = await intercept(scope, () => once(http2.connect(server.origin), 'error'))
  expect(error.message).toContain('requestHandler: new NodeHttpHandler()')
  expect([scope.refusals, server.connections()]).toEqual([[error], 0])
})

test('a request on an open session is refused under its whole URL', async () => {
  const server = await listen(http2.createServer())
  await intercept(stubScope(), () => {
    const session = http2.connect(server.origin)
    expect(() => session.request({ ':path': MODEL })).toThrow(`a client used for ${server.origin}${MODEL}.`)
  })
})

test.each([
  [
    'keeps its authority elsewhere',
    "delete session[Object.getOwnPropertySymbols(session).find((key) => key.description === 'authority')]",
  ],
  ['leaves no sign on its socket', 'session.socket.listeners = () => []'],
  ['has a request method of its own', 'session.request = () => {}'],
])('interception refuses to start when a session %s', async (_, change) => {
  const script = `
    import http2 from 'node:http2'
    import { installInterception } from './src/transport/intercept.ts'
    const { connect } = http2
    http2.connect = (...args) => {
      const session = connect(...args)
      ${change}
      return session
    }
    await installInterception().catch((error) => console.log(error.code, error.message))`
  expect(await inNewProcess(script)).toMatch(/^unsupported .*node:http2/)
})
