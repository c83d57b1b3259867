import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { http } from 'msw/http'
import { setupServer } from 'msw/node'
import { describe, expect, test } from 'vitest'
import { handlers } from '../../src/api/msw.ts'
import { openCassette } from '../../src/index.ts'
import { tempDir } from '../support/temp-dir.ts'
import { CLIENTS, read } from '../transport/clients.ts'
import { MODEL, serve } from '../transport/servers.ts'

async function inOwnServer(path, mode, fn) {
  const cassette = await openCassette(path, { mode })
  const server = setupServer(
    ...handlers(cassette),
    http.post('*/app', () => new Response('mock')),
  )
  server.listen({ onUnhandledFrame: 'error' })
  try {
    const result = await fn(cassette)
    await cassette.close()
    return result
  } finally {
    server.close()
  }
}

describe.each(['global fetch', 'node:http', 'cassette.fetch'])('%s', (name) => {
  const post = async (url, cassette, body = '{}') => read(await CLIENTS[name](url, { body }, cassette))

  test("records once and replays inside the user's server, resets included", async () => {
    const path = join(tempDir(), 'cassette.yaml')
    const upstream = await serve((response, { body }) => {
      if (String(body) === 'reset') response.destroy()
      else response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('live'))
    })
    const run = async (cassette) => {
      await expect(post(upstream.origin + MODEL, cassette, 'reset')).rejects.toThrow()
      const app = await fetch(`${upstream.origin}/app`, { method: 'POST' })
      return [(await post(upstream.origin + MODEL, cassette)).text, await app.text()]
    }
    expect(await inOwnServer(path, 'record', run)).toEqual(['live', 'mock'])
    expect(upstream.requests).toHaveLength(2)
    await upstream.stop()
    expect(await inOwnServer(path, 'replay', run)).toEqual(['live', 'mock'])

    const miss = async (cassette) => expect((await post(upstream.origin + MODEL, cassette, 'new')).status).toBe(400)
    await expect(inOwnServer(path, 'replay', miss)).rejects.toMatchObject({ code: 'miss' })
  })
})
