// One loopback server stands for both a gateway and the app, so only the request can tell whose a route is.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import OpenAI, { toFile } from 'openai'
import { describe, expect, test } from 'vitest'
import { withCassette } from '../../src/index.ts'
import { Guard } from '../../src/runner/guard.ts'
import { intercept } from '../../src/transport/intercept.ts'
import { tempDir } from '../support/temp-dir.ts'
import { CLIENTS, post } from './clients.ts'
import { serve } from './servers.ts'

const redirecting = () =>
  serve((response, { url, body }) => {
    if (String(body).includes('title')) response.writeHead(303, { location: '/mine' })
    response.end(url)
  })
const [FOR_MODEL, OWN] = [{ body: '{"inputs":"Hi"}' }, { body: '{"title":"Mine"}' }]

describe.each(['global fetch', 'node:http', 'undici'])('%s', (name) => {
  const client = CLIENTS[name]

  test("a cassette takes a model's conversation, and leaves the app's", async () => {
    const { origin, requests } = await redirecting()
    const [url, path] = [`${origin}/v1/conversations`, join(tempDir(), 'run.yaml')]
    const run = async () => [await post(client, url, FOR_MODEL), await post(client, url, OWN)]
    for (const mode of ['record', 'replay']) {
      expect(await withCassette(path, { mode }, run)).toEqual(['/v1/conversations', '/mine'])
    }
    expect(requests.map(({ body }) => String(body))).toEqual([FOR_MODEL.body, OWN.body, '', OWN.body, ''])
    expect(readFileSync(path, 'utf8')).not.toMatch(/mine/i)
  })

  test('so does the guard', async () => {
    const { origin, requests } = await redirecting()
    const guard = new Guard({}, 'here', '')
    const send = (init) => intercept(guard, () => post(client, `${origin}/v1/conversations`, init))
    expect([await send(OWN), guard.failure]).toEqual(['/mine', undefined])
    expect(await send(FOR_MODEL)).toContain('A model was called here')
    expect(requests).toHaveLength(2)
  })
})

test("an SDK's batch replays with its upload, its poll and its results", async () => {
  const { origin, stop } = await serve((response, { url }) => {
    response.setHeader('content-type', 'application/json')
    response.end(JSON.stringify(url.endsWith('/content') ? { said: 'Six.' } : { id: 'a', output_file_id: 'b' }))
  })
  const run = async () => {
    const { files, batches } = new OpenAI({ baseURL: `${origin}/v1`, apiKey: 'dummy', maxRetries: 0 })
    const file = await files.create({ purpose: 'batch', file: await toFile(Buffer.from('{}'), 'in.jsonl') })
    const { id } = await batches.create({ input_file_id: file.id, endpoint: '/v1/responses', completion_window: '24h' })
    return (await files.content((await batches.retrieve(id)).output_file_id)).json()
  }
  const path = join(tempDir(), 'run.yaml')
  await withCassette(path, { mode: 'record' }, run)
  await stop()
  expect(await withCassette(path, { mode: 'replay' }, run)).toEqual({ said: 'Six.' })
})
