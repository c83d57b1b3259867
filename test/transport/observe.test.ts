// A wrapped tool's own requests pass by the cassette. Under an update, they must not carry what a replay made up.
import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { join } from 'node:path'
import { request as undiciRequest } from 'undici'
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { openCassette, withCassette } from '../../src/index.ts'
import { DUMMY_KEY } from '../../src/wire/vendors.ts'
import { failureOf } from '../support/stubbed.ts'
import { tempDir } from '../support/temp-dir.ts'

const KEY = 'sk-proj-Zq8xT2mLp0Vb7RkW4nYc9dF3hJ6sA1eU5gK0oP2i'

beforeEach(() => {
  const printed = vi.spyOn(console, 'error').mockImplementation(() => {})
  return () => printed.mockRestore()
})

const replyTo = async (sent) => (await once(sent, 'response'))[0].toArray()

const CLIENTS = {
  fetch: async (url, key) => (await fetch(url, { headers: { 'x-key': key } })).text(),
  'the query of fetch': async (url, key) => (await fetch(`${url}?key=${key}`)).text(),
  'cassette.fetch': async (url, key, cassette) => (await cassette.fetch(url, { headers: { 'x-key': key } })).text(),
  undici: async (url, key) => (await undiciRequest(url, { headers: { 'x-key': key } })).body.text(),
  'node:http': (url, key) => replyTo(request(url, { headers: { 'x-key': key } }).end()),
  'node:http, once it has its socket': async (url, key) => {
    const sent = request(url, { method: 'POST' })
    await once(sent, 'socket')
    sent.setHeader('x-key', key).write('a')
    return replyTo(sent.end())
  },
  'node:http that expects a 100': (url, key) =>
    replyTo(request(url, { method: 'POST', headers: { expect: '100-continue', 'x-key': key } }).end()),
}

async function withoutPatches(path, options, use) {
  const cassette = await openCassette(path, options)
  await use(cassette)
  await cassette.close()
}

/** Keeps every byte that reaches it. */
async function listening() {
  const received = []
  const server = createServer((_, response) => response.end('ok'))
  server.on('connection', (socket) => socket.on('data', (chunk) => received.push(chunk)))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${server.address().port}/`, received: () => Buffer.concat(received).toString() }
}

describe.for([
  ['openCassette', withoutPatches],
  ['withCassette', withCassette],
])('under %s', ([, inCassette]) => {
  test.for(Object.keys(CLIENTS))('neither a dummy key nor a stand-in is sent by %s', async (name) => {
    const [path, { url, received }] = [join(tempDir(), 'run.yaml'), await listening()]
    const send = CLIENTS[name]
    const keys = []
    const agent = (prompt, keyOf) => async (cassette) => {
      const key = keyOf(await cassette.tool('login', () => KEY)())
      keys.push(key)
      // The first request leaves a connection open for the second. The tool swallows the error.
      const ask = () => send(url, prompt, cassette).then(() => send(url, key, cassette).catch(() => {}))
      await cassette.tool('ask', async () => void (await ask()))(prompt)
    }
    const update = (...args) => failureOf(inCassette(path, { mode: 'update' }, agent(...args)))
    await inCassette(path, { mode: 'record' }, agent('first', String))
    expect(await update('second', () => DUMMY_KEY)).toContain('put a dummy key in a request. That was not sent.')
    expect(await update('third', String)).toContain('put a replayed token in a request. That was not sent.')

    // Whatever had been sent would be there before the reply to this.
    await send(url, 'last', { fetch })
    expect(['second', 'third', ...keys].map((it) => received().includes(it))).toEqual([true, true, true, false, false])
  })
})
