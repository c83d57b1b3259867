import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readCassette } from '../../src/cassette/file.ts'
import { withCassette } from '../../src/index.ts'
import { tempDir } from '../support/temp-dir.ts'
import { bodyBytes, conversations, exchanges } from './corpus.ts'

const runs = [
  ...exchanges().map((exchange) => [exchange.id, [exchange]]),
  ...conversations().map(({ id, exchanges }) => [id, exchanges]),
]

test.for(runs)('%s records through MSW and replays byte for byte with the server stopped', async ([, traffic]) => {
  const waiting = [...traffic]
  const server = createServer((request, response) => {
    const { response: real } = waiting.shift()
    request.resume().on('end', () => response.writeHead(real.status, real.headers).end(bodyBytes(real)))
  })
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening))
  const origin = `http://127.0.0.1:${server.address().port}`
  const path = join(tempDir(), 'run.yaml')

  const run = (mode) =>
    withCassette(path, { mode, capture: () => true }, async () => {
      for (const { request, response } of traffic) {
        const { pathname, search } = new URL(request.url)
        const got = await fetch(origin + pathname + search, { ...request, body: JSON.stringify(request.body) })
        expect(got.status).toBe(response.status)
        expect(Buffer.from(await got.arrayBuffer()).toString('latin1')).toBe(bodyBytes(response).toString('latin1'))
      }
    })
  await run('record')
  server.close().closeAllConnections()
  await run('replay')

  // The corpus holds no secret and nothing of this machine, so the scrubber has nothing to change.
  const stored = readCassette(path).entries
  expect(stored.map(({ request }) => request.json)).toEqual(traffic.map(({ request }) => request.body))
  expect(readFileSync(path, 'utf8')).not.toMatch(/\{\{(secret|root|home|tmp|today)|^ +base64:/m)
})
