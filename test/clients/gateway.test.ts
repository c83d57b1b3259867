// What is special about the Vercel AI Gateway: headers that say what the body does not, and a body that holds headers.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createGateway } from '@ai-sdk/gateway'
import { generateText } from 'ai'
import { expect, onTestFinished, test } from 'vitest'
import { withCassette } from '../../src/index.ts'
import { serve } from './serve.ts'
import { apiKey } from './task.ts'

async function recorded(options = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'respool-gateway-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const [path, server] = [join(folder, 'run.yaml'), await serve(['Hello.'])]
  const gateway = createGateway({ baseURL: server.baseUrl('vercel-gateway'), apiKey })
  const call = { model: gateway('openai/gpt-5'), prompt: 'Hi' }
  const report = await withCassette(path, { mode: 'record' }, async (cassette) => {
    await generateText({ ...call, ...options })
    return cassette.report()
  })
  await server.close()
  const replay = (run) => withCassette(path, { mode: 'replay' }, run)
  return { path, gateway, call, report, replay, requests: server.requests }
}

test('the model comes from a header, and another one is a miss', async () => {
  const { gateway, call, report, replay, requests } = await recorded()
  expect([requests[0].model, report.turn_details[0].model]).toEqual(['openai/gpt-5', 'openai/gpt-5'])
  const other = replay(() => generateText({ ...call, model: gateway('xai/grok-4') }).catch(() => {}))
  await expect(other).rejects.toMatchObject({ code: 'miss', message: expect.stringContaining('xai/grok-4') })
})

test('a stream is not answered with a recorded document', async () => {
  const { gateway, replay, requests } = await recorded()
  const streamed = replay(() => Promise.allSettled([gateway('openai/gpt-5').doStream(requests[0].body)]))
  await expect(streamed).rejects.toMatchObject({ code: 'miss', message: expect.stringContaining('stream') })
})

test("the SDK's version, tags and the user's own provider keys are neither stored nor compared", async () => {
  const options = (value) => ({
    headers: { 'x-tenant': value },
    providerOptions: { gateway: { user: value, tags: [value], byok: { openai: [{ apiKey: value }] } } },
  })
  const { path, call, replay, requests } = await recorded(options('first'))
  expect(readFileSync(path, 'utf8')).not.toContain('first')
  expect(readFileSync(path, 'utf8')).not.toContain(requests[0].body.headers['user-agent'])
  expect((await replay(() => generateText({ ...call, ...options('second') }))).text).toBe('Hello.')
})
