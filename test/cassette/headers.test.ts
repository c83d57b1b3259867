import { expect, test } from 'vitest'
import { stubbed } from '../support/stubbed.ts'

const [CHAT, FILES] = ['https://api.example/v1/chat/completions', 'https://api.example/v1/files']
const CHAT_REPLY = { choices: [{ message: { role: 'assistant', content: 'Hi' }, finish_reason: 'stop' }] }

const headersOf =
  (url) =>
  async ({ post }) => {
    const response = await post({ model: 'm' }, url)
    await response.text()
    return Object.fromEntries(response.headers)
  }

async function replayed(url, init, options?) {
  const { record, replay } = stubbed()
  await record([Response.json(CHAT_REPLY, init)], headersOf(url))
  const { 'content-type': _, ...headers } = await replay(headersOf(url), options)
  return headers
}

test('a model call keeps few headers, and any other all but the private ones and those of the connection', async () => {
  const kept = { etag: '"v1"', 'x-total-count': '41', 'x-request-id': 'r1', 'x-should-retry': 'false' }
  const headers = {
    ...kept,
    'set-cookie': 'theme=dark',
    'openai-organization': 'acme',
    'x-client-ip': '192.0.2.1',
    connection: 'X-Hop',
    'x-hop': '1',
    'keep-alive': 'timeout=5',
    'content-encoding': 'gzip',
    'content-length': '20',
  }
  expect(await replayed(FILES, { headers })).toEqual(kept)
  expect(await replayed(CHAT, { headers })).toEqual({ 'x-should-retry': 'false' })
})

test.for([CHAT, FILES])('polling hints from %s are kept, and shortened unless a pace is asked for', async (url) => {
  const headers = { 'openai-poll-after-ms': '5000', 'retry-after': '30', 'x-poll-interval': '60' }
  const shortened = { 'openai-poll-after-ms': '1', 'retry-after': '0', 'x-poll-interval': '0' }
  expect(await replayed(url, { status: 202, headers })).toEqual(shortened)
  expect(await replayed(url, { status: 202, headers }, { speed: 1000 })).toEqual(headers)
})

test('content-length follows the value of a variable', async () => {
  const { record, replay } = stubbed()
  const run =
    (id) =>
    async ({ cassette, post }) => {
      const response = await post({ id: cassette.variable('id', id) })
      return [response.headers.get('content-length'), await response.text()]
    }
  await record([new Response('job-1234', { headers: { 'content-length': '8' } })], run('job-1234'))
  expect(await replay(run('job-1234567'))).toEqual(['11', 'job-1234567'])
})

test.for([
  ['date', false],
  ['x-request-id', false],
  ['x-ratelimit-remaining-tokens', false],
  ['openai-processing-ms', false],
  ['cf-ray', false],
  ['etag', true],
  ['x-next-cursor', true],
])('recording again with another %s rewrites the file: %s', async ([name, rewrites]) => {
  const { record, text } = stubbed()
  const withValue = (value) => record([Response.json({}, { headers: { [name]: value } })], headersOf(FILES)).then(text)
  expect((await withValue('1')) !== (await withValue('2'))).toBe(rewrites)
})
