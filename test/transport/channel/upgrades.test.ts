import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import http from 'node:http'
import tls from 'node:tls'
import { expect, onTestFinished, test } from 'vitest'
import { sessionOf } from '../../../src/engine/session-of.ts'
import { openCassette, withCassette } from '../../../src/index.ts'
import { proxyFor } from '../../../src/transport/proxy/proxy.ts'
import { NODE, run } from '../child/programs.ts'
import { REPO } from '../new-process.ts'
import { answering, connect, newPath } from './sockets.ts'

const REALTIME = '/v1/realtime?model=m'
const leaving = () => answering((text, socket) => socket.send(`got ${text}`, () => socket.close(4000, 'Bye')))
const SEEN = ['got a', { code: 4000, reason: 'Bye' }]

async function throughProxy(path, mode, upstream, open) {
  const cassette = await openCassette(path, { mode })
  const proxy = await proxyFor(sessionOf(cassette), { env: {}, upstream })
  onTestFinished(proxy.close)
  const { send, until } = await open(proxy)
  const seen = await until(Infinity, send('a'))
  await cassette.close()
  return seen
}

/** Asks the proxy, as its HTTPS proxy, for the vendor's host. Nothing but the proxy is dialled. */
async function inTunnel({ env }) {
  const { port, username, password } = new URL(env.HTTPS_PROXY)
  const headers = { 'proxy-authorization': `Basic ${btoa(`${username}:${password}`)}` }
  const request = http.request({
    host: '127.0.0.1',
    port,
    method: 'CONNECT',
    path: 'llm.openai.azure.com:443',
    headers,
  })
  const [, socket] = await once(request.end(), 'connect')
  const createConnection = () =>
    tls.connect({ socket, servername: 'llm.openai.azure.com', ca: readFileSync(env.NODE_EXTRA_CA_CERTS) })
  return connect(`wss://llm.openai.azure.com${REALTIME}`, { createConnection })
}

test.each([
  ['a base URL', ({ env }) => connect(`${env.OPENAI_BASE_URL}/realtime?model=m`)],
  ['its bare origin', ({ url }) => connect(url + REALTIME)],
  ['a tunnel', inTunnel],
])('the proxy records and replays a socket through %s', async (_, open) => {
  const [server, path] = [await leaving(), newPath()]
  expect(await throughProxy(path, 'record', server.origin.replace('ws', 'http'), open)).toEqual(SEEN)
  await server.stop()
  expect(await throughProxy(path, 'replay', undefined, open)).toEqual(SEEN)
})

const talk = (Class, url) => `{
  const socket = new ${Class}('${url}')
  socket.onopen = () => socket.send('a')
  socket.onmessage = ({ data }) => console.log(data)
  await new Promise((resolve) => (socket.onclose = ({ code }) => resolve(console.log(code))))
}`

test("a Node child's sockets to a model are recorded, and its own pass through", async () => {
  const [model, own, path] = [await leaving(), await leaving(), newPath()]
  const code = [talk('WebSocket', model.origin + REALTIME), talk('Ws', model.origin + REALTIME), talk('Ws', own.origin)]
  const child = () => run(NODE, ['--input-type=module', '-e', `import Ws from 'ws'\n${code.join('\n')}`], { cwd: REPO })
  // With a `capture` option the child offers its parent every socket.
  const options = { capture: () => undefined }
  const recorded = await withCassette(path, { ...options, mode: 'record' }, child)
  await model.stop()
  expect(recorded).toBe('got a\n4000\n'.repeat(3).trim())
  expect(await withCassette(path, {}, child)).toBe(recorded)
  expect(readFileSync(path, 'utf8').match(/OPEN/g)).toHaveLength(2)
  expect(own.connections()).toBe(2)
})
