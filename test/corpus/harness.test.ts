import { once } from 'node:events'
import { createServer } from 'node:http'
import { join } from 'node:path'
import Anthropic from '@anthropic-ai/sdk'
import OpenAI from 'openai'
import { describe, expect, test } from 'vitest'
import { writeCassette } from '../../src/cassette/file.ts'
import { httpProvider, readCompletion, runAgent, withCassette } from '../../src/index.ts'
import { parseReply } from '../../src/properties/harness/mutate/recorded-reply.ts'
import { unstreamedReply } from '../../src/properties/harness/mutate/unstream.ts'
import { brokenRequestRules, checkHarness } from '../../src/properties/index.ts'
import { splitBody } from '../../src/wire/framing/body-splitter.ts'
import { testBugs } from '../properties/harness/bugs.ts'
import { tempDir } from '../support/temp-dir.ts'
import { bodyBytes, conversations, exchanges } from './corpus.ts'

describe('buggy harnesses', () => testBugs(Array.from({ length: 20 }, (_, i) => i + 1)))

const responseOf = (response) => new Response(bodyBytes(response), response)

const recordedOf = (response) => ({ ...response, frames: [bodyBytes(response)], delays: null, end: 'complete' })

async function serveReplies(responses) {
  const server = createServer((request, response) => {
    const next = responses.shift()
    request.resume().on('end', () => response.writeHead(next.status, next.headers).end(bodyBytes(next)))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() }
}

describe.each(conversations())('$id', ({ wire, exchanges }) => {
  test('runAgent passes everything on its replies', async () => {
    const server = await serveReplies(exchanges.map(({ response }) => response))
    const names = new Set(exchanges.flatMap(({ expected }) => expected.tool_calls.map(({ name }) => name)))
    const provider = httpProvider({ wire, baseUrl: `${server.url}/v1`, model: 'recorded' })
    // Some conversations go on after an answer. Each such stretch is a run of its own.
    const run = async (cassette) => {
      const tools = [...names].map((name) => ({ name, execute: cassette.tool(name, (args) => ({ given: args })) }))
      const reports = []
      for (let left = exchanges.length; left > 0 && !reports.at(-1)?.error; left -= reports.at(-1).turns) {
        reports.push(await runAgent({ provider, prompt: `Task ${reports.length + 1}.`, tools, maxTurns: left }))
      }
      return reports
    }
    const path = join(tempDir(), 'agent.yaml')
    const reports = await withCassette(path, { mode: 'record' }, run).finally(server.close)
    expect(reports.flatMap((report) => report.turn_details)).toHaveLength(exchanges.length)
    const { runs } = await checkHarness(path, run, { variations: 'all', seed: 1 })
    expect(runs).toBeGreaterThan(50)
  })

  test('its own requests break no rule', async () => {
    const replies = await Promise.all(exchanges.map(({ response }) => readCompletion(wire, responseOf(response))))
    const broken = exchanges.flatMap(({ request }, i) => brokenRequestRules(wire, request.body, replies.slice(0, i)))
    expect(broken).toEqual([])
  })
})

const successes = exchanges().filter(({ expected }) => expected && !expected.error)

test('no request that a provider accepted breaks a rule', () => {
  const broken = successes.flatMap(({ id, wire, request }) =>
    brokenRequestRules(wire, request.body).map((rule) => `${id}: ${rule}`),
  )
  expect(broken).toEqual([])
})

const settings = { baseURL: 'http://127.0.0.1:9/v1', apiKey: 'test', maxRetries: 0 }
const messages = [{ role: 'user', content: 'Go.' }]
const READERS = {
  'openai-chat': (fetch) =>
    new OpenAI({ ...settings, fetch }).chat.completions.stream({ model: 'm', messages }).finalChatCompletion(),
  'openai-responses': (fetch) =>
    new OpenAI({ ...settings, fetch }).responses.stream({ model: 'm', input: 'Go.' }).finalResponse(),
  anthropic: (fetch) =>
    new Anthropic({ ...settings, fetch }).beta.messages.stream({ model: 'm', max_tokens: 9, messages }).finalMessage(),
}

/** A cassette of one real reply, and a client that asks for it whatever it would have sent. */
function cassetteOf({ request, response }) {
  const path = join(tempDir(), 'reply.yaml')
  const url = `http://127.0.0.1:9${new URL(request.url).pathname}`
  const frames = splitBody(response.headers['content-type'], bodyBytes(response), true)
  const stored = { status: 200, headers: response.headers, frames, delays: null, end: 'complete' }
  writeCassette(path, {
    entries: [{ request: { method: 'POST', url, json: {} }, response: stored }],
    variables: {},
  })
  return { path, fetchFrom: (cassette) => () => cassette.fetch(url, { method: 'POST', body: '{}' }) }
}

test.each(successes)('$id: readCompletion passes everything', async (exchange) => {
  const { path, fetchFrom } = cassetteOf(exchange)
  const run = async (cassette) => readCompletion(exchange.wire, await fetchFrom(cassette)())
  expect((await checkHarness(path, run, { variations: 'all', seed: 1 })).runs).toBeGreaterThan(9)
})

const streams = successes.filter(
  ({ wire, request, oracle }) => READERS[wire] && request.body.stream && !/own fold/.test(oracle),
)

test.each(streams)('$id: the official SDK reads every framing alike', async (exchange) => {
  const { path, fetchFrom } = cassetteOf(exchange)
  const run = (cassette) => READERS[exchange.wire](fetchFrom(cassette))
  expect(await checkHarness(path, run, { variations: 'framing', seed: 1, runs: 15 })).toMatchObject({ runs: 15 })
})

const streamed = exchanges().filter(({ request, response }) => {
  const reply = parseReply({ request, response: recordedOf(response) })
  return reply && reply.framing.name !== 'whole'
})

test.each(streamed)('$id says the same unstreamed', ({ request, response }) => {
  const exchange = { request, response: recordedOf(response) }
  const whole = parseReply({ request, response: unstreamedReply(exchange) })
  expect(whole.framing.name).toBe('whole')
  // Written as JSON again, a log probability of -0 is 0.
  expect(whole.completion).toEqual(JSON.parse(JSON.stringify(parseReply(exchange).completion)))
})
