import { expect, test } from 'vitest'
import { serve } from '../../transport/servers.ts'
import { configWith, RECORD, workspace } from './project.ts'

const project = workspace()

const TESTS = `
import http from 'node:http'
import { text } from 'node:stream/consumers'
import OpenAI from 'openai'
import { test } from 'respool/vitest'
import { expect } from 'vitest'

const url = process.env.MODEL_URL + '/v1/chat/completions'
const body = '{"model":"m"}'
const post = { method: 'POST', body }
const form = new FormData()
form.set('model', 'm')
form.set('prompt', 'RIFF')

const REQUESTS = {
  'a string': [() => [url, post], body],
  'a URL object': [() => [new URL(url), { ...post, headers: new Headers({ 'x-a': '1' }) }], body],
  'a Request': [() => [new Request(url, post)], body],
  'bytes': [() => [url, { method: 'POST', body: new TextEncoder().encode(body) }], body],
  'a signal': [() => [url, { ...post, signal: new AbortController().signal }], body],
  'a PUT': [() => [url, { method: 'PUT', body }], body],
  'a form': [() => [new Request(url, { method: 'POST', body: form })], /^multipart.form-data; boundary=.*RIFF/s],
}

for (const [name, [args, echoed]] of Object.entries(REQUESTS)) {
  test(name, async ({ cassette }) => {
    for (const send of [fetch, cassette.fetch]) {
      const response = await send(...args())
      expect(response).toBeInstanceOf(Response)
      expect([response.status, response.statusText, response.url]).toEqual([200, 'OK', url])
      const copy = response.clone()
      expect((await response.json()).echo).toMatch(echoed)
      expect((await copy.json()).echo).toMatch(echoed)
    }
  })
}

test('an SDK that streams', async ({ cassette }) => {
  const client = new OpenAI({ baseURL: process.env.MODEL_URL + '/v1', apiKey: 'test', dangerouslyAllowBrowser: true })
  const chunks = await Array.fromAsync(await client.chat.completions.create({ model: 'm', messages: [], stream: true }))
  expect(chunks.map(({ choices }) => choices[0].delta.content)).toEqual(['Hel', 'lo'])
  expect((await cassette.report()).final_message).toBe('Hello')
})

test('an abort', async ({ cassette }) => {
  const controller = new AbortController()
  const response = await fetch(url, { method: 'POST', body: '{"stream":true,"hold":true}', signal: controller.signal })
  const reader = response.body.getReader()
  await reader.read()
  controller.abort()
  await expect(reader.read()).rejects.toMatchObject({ name: 'AbortError' })
})

test('node:http', async ({ cassette }) => {
  const response = await new Promise((resolve) => http.request(url, { method: 'POST' }, resolve).end(body))
  expect(JSON.parse(await text(response)).echo).toMatch(body)
})
`

const event = (content, finish_reason = null) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content }, finish_reason }] })}\n\n`

const CORS = Object.fromEntries(['origin', 'headers', 'methods'].map((it) => [`access-control-allow-${it}`, '*']))

function answer(response, { method, headers, body }) {
  const type = body.includes('"stream"') ? 'text/event-stream' : 'application/json'
  response.writeHead(200, { ...CORS, 'access-control-allow-methods': 'POST, PUT', 'content-type': type })
  if (method === 'OPTIONS') response.end()
  else if (body.includes('"hold"')) response.write(event('Hel'))
  else if (body.includes('"stream"')) response.end(`${event('Hel')}${event('lo', 'stop')}data: [DONE]\n\n`)
  else response.end(JSON.stringify({ echo: `${headers['content-type']} ${body}` }))
}

test.for(['happy-dom', 'jsdom'])('records and replays under %s', async (environment) => {
  const server = await serve(answer)
  const config = configWith('', `environment: '${environment}', testTimeout: 20_000`)
  const here = project(environment, { 'vitest.config.js': config, 'dom.test.js': TESTS })
  const env = { MODEL_URL: server.origin }
  const recorded = await here.vitest([], { ...env, ...RECORD })
  expect(recorded.code, recorded.output).toBe(0)
  await server.stop()
  const replayed = await here.vitest([], env)
  expect(replayed.code, replayed.output).toBe(0)
  expect(replayed.output).toContain('10 passed')
})
