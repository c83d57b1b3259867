import { once } from 'node:events'
import http from 'node:http'
import { join } from 'node:path'
import { PassThrough } from 'node:stream'
import { expect, test } from 'vitest'
import { withCassette } from '../../../src/index.ts'
import { tempDir } from '../../support/temp-dir.ts'
import { MODEL, serve } from '../servers.ts'

const event = (delta, finish_reason = null) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`
const WORDS = Array.from({ length: 200 }, (_, i) => event({ content: `wörd ${i} ` }))
const EVENTS = [...WORDS, event({}, 'stop'), 'data: [DONE]\n\n']

const byData = (response, onChunk = (_count) => {}) =>
  new Promise((resolve) => {
    const chunks = []
    response.on('data', (chunk) => onChunk(chunks.push(String(chunk))))
    response.on('error', (error) => chunks.push(error.code)).on('close', () => resolve(chunks))
  })

/** Records the stream once, and gives a way to replay it to `use`. */
async function recorded(end = (response) => response.end()) {
  const server = await serve((response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(EVENTS.join(''), () => end(response)),
  )
  const path = join(tempDir(), 'run.yaml')
  const run = (mode, use) =>
    withCassette(path, { mode }, async () => {
      const request = http.request(server.origin + MODEL, { method: 'POST' }).on('error', () => {})
      return use((await once(request.end('{"model":"m"}'), 'response'))[0])
    })
  await run('record', byData)
  await server.stop()
  return (use) => run('replay', use)
}

test.for(
  Object.entries({
    'a listener': byData,
    'a listener that pauses': (response) =>
      byData(response, () => setImmediate(() => response.resume()) && response.pause()),
    'for await': (response) => Array.fromAsync(response, String),
    'a pipe': (response) => Array.fromAsync(response.pipe(new PassThrough()), String),
  }),
)('%s gets each event of a long reply on its own', async ([, use]) => {
  expect(await (await recorded())(use)).toEqual(EVENTS)
})

test('a listener gets most events many to a write', async () => {
  let writes = 0
  const replay = await recorded()
  await replay((response) => response.socket.on('data', () => writes++) && byData(response))
  expect(writes).toBeLessThan(20)
})

test('a listener gets every event before a reset', async () => {
  const replay = await recorded((response) => response.socket.end())
  expect(await replay(byData)).toEqual([...EVENTS, 'ECONNRESET'])
})

test('a listener that hangs up fails the run, unless it has had all the content', async () => {
  const replay = await recorded()
  const leavingAfter = (last) => replay((response) => byData(response, (count) => count === last && response.destroy()))
  for (const last of [1, 2, 50, 150, 195]) await expect(leavingAfter(last)).rejects.toThrow('hung up on a reply')
  for (const last of [200, 201, 202]) await leavingAfter(last)
})
