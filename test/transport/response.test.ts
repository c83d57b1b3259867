import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { sessionOf } from '../../src/engine/session-of.ts'
import { withCassette } from '../../src/index.ts'
import { proxyFor } from '../../src/transport/proxy/proxy.ts'
import { tempDir } from '../support/temp-dir.ts'
import { earlierFetch } from './clients.ts'
import { OBSERVATIONS, observe } from './observations.ts'
import { serve } from './servers.ts'

const EVENTS = Array.from({ length: 100 }, (_, i) => `data: wörd ${i}\n\n`)
const FILE = { 'content-type': 'text/plain', 'content-length': 5, etag: '"v1"', 'x-next-page': 2, vary: ['a', 'b'] }

async function site() {
  const other = await serve((response) => response.end('elsewhere'))
  return serve((response, { url }) => {
    const [, route, status, text] = url.split('/').map(decodeURIComponent)
    if (route === 'file') response.writeHead(200, FILE).end('hello')
    if (route === 'events') response.writeHead(200, { 'content-type': 'text/event-stream' }).end(EVENTS.join(''))
    if (route === 'empty') response.end()
    if (route === 'moved') response.writeHead(302, { location: '/file' }).end('Moved')
    if (route === 'away') response.writeHead(302, { location: `${other.origin}/there` }).end()
    if (route === 'status') response.writeHead(Number(status), text).end(status === '205' ? '' : 'why')
    if (route === 'broken') response.writeHead(200, FILE).write('hel', () => response.socket.end())
  })
}

async function onTheNetwork({ origin }) {
  const script = join(import.meta.dirname, 'observations.ts')
  return JSON.parse((await promisify(execFile)(process.execPath, [script, origin], { env: {} })).stdout)
}

const inProcess = (pick) => (name, cassette, origin) => observe(name, pick(cassette), origin)

async function behindProxy(name, cassette, upstream) {
  const proxy = await proxyFor(sessionOf(cassette), { upstream, env: {} })
  return observe(name, earlierFetch, proxy.url).finally(proxy.close)
}

test.for([
  ['the global fetch', inProcess(() => fetch)],
  ['cassette.fetch', inProcess((cassette) => cassette.fetch)],
  ['a socket', inProcess(() => earlierFetch)],
  ['the proxy', behindProxy],
])('through %s, a response is the same on the network, while recording and on replay', async ([, run]) => {
  const server = await site()
  const real = await onTheNetwork(server)
  // The proxy follows redirects itself.
  const names = Object.keys(OBSERVATIONS).filter((name) => run !== behindProxy || !name.includes('redirect'))
  const capture = () => run !== behindProxy
  for (const name of names) {
    const path = join(tempDir(), 'cassette.yaml')
    for (const mode of ['record', 'replay', 'replay']) {
      const seen = await withCassette(path, { mode, capture }, (cassette) => run(name, cassette, server.origin))
      expect.soft(seen, `${name} (${mode})`).toEqual(real[name])
    }
  }
})
