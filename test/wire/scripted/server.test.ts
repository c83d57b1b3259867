import { once } from 'node:events'
import { get } from 'node:http'
import Anthropic from '@anthropic-ai/sdk'
import OpenAI from 'openai'
import { describe, expect, test } from 'vitest'
import { WIRES, wireNamed } from '../../../src/wire/registry.ts'
import { readCompletion } from '../../../src/wire/reply/read-reply.ts'
import { serve, write } from '../streams.ts'

const messages = [{ role: 'user', content: 'Hi' }]
const reply = {
  text: 'Reading “it”.',
  reasoning: 'Hm.',
  toolCalls: [{ name: 'read', arguments: { path: 'a b' } }, { name: 'list' }],
}
const failures = [
  { error: { status: 429, message: 'Slow down' } },
  { text: 'a b', error: { status: 529, message: 'Busy', afterEvents: 2 } },
]

function post(server, name, stream = true) {
  const { url, headers, body } = write(wireNamed(name), { messages, stream }, server.baseUrl(name))
  return fetch(url, { method: 'POST', headers, body: JSON.stringify(body) })
}
const ask = async (server, name, stream) => readCompletion(name, await post(server, name, stream))

test('serves every wire by its path, streamed or not', async () => {
  const server = await serve(async ({ wire, messages }, index) => `${index} ${wire} ${messages[0].content}`)
  for (const { name } of WIRES) {
    for (const stream of [true, false]) {
      const index = server.requests.length
      expect((await ask(server, name, stream)).text).toBe(`${index} ${name} Hi`)
      expect(server.requests[index].stream).toBe(stream)
    }
  }
})

test('ids are fresh unless they are asked to be deterministic', async () => {
  const run = async (options) => {
    const server = await serve(['a', 'a'], options)
    return [(await ask(server, 'anthropic')).id, (await ask(server, 'anthropic')).id]
  }
  expect(new Set([...(await run()), ...(await run())]).size).toBe(4)
  expect(new Set([...(await run({ ids: 'deterministic' })), ...(await run({ ids: 'deterministic' }))]).size).toBe(2)
})

test('a script that runs out or throws says so, with an error that is not retried', async () => {
  const throwing = await serve(() => Promise.reject(new Error('oops')))
  await expect(ask(await serve([]), 'ollama')).rejects.toMatchObject({
    retryable: false,
    message: expect.stringContaining('covers 0 calls'),
  })
  await expect(ask(throwing, 'ollama')).rejects.toMatchObject({
    retryable: false,
    message: expect.stringContaining('oops'),
  })
  expect((await fetch(`${throwing.url}/nowhere`)).status).toBe(404)
})

test('closing ends a reply that is under way', async () => {
  const server = await serve(['a'], { delayMs: 60_000 })
  const response = await post(server, 'openai-chat')
  await server.close()
  await expect(readCompletion('openai-chat', response)).rejects.toMatchObject({ kind: 'cut' })
})

describe('the official SDKs', () => {
  const body = { model: 'm', max_tokens: 10, messages }
  const settings = (server, wire) => ({ baseURL: server.baseUrl(wire), apiKey: 'dummy', maxRetries: 0 })

  test('openai reads what we read', async () => {
    const fixed = { ...reply, toolCalls: reply.toolCalls.map((call) => ({ ...call, id: call.name })) }
    const server = await serve([fixed, fixed, fixed, ...failures])
    const { completions } = new OpenAI(settings(server, 'openai-chat')).chat
    const ours = await ask(server, 'openai-chat')
    for (const { choices, usage } of [
      await completions.create(body),
      await completions.stream(body).finalChatCompletion(),
    ]) {
      const { content, tool_calls } = choices[0].message
      const calls = tool_calls.map(({ id, function: call }) => ({
        id,
        name: call.name,
        arguments: JSON.parse(call.arguments),
      }))
      expect(ours).toMatchObject({
        text: content,
        tool_calls: calls,
        finish_reason: choices[0].finish_reason,
        usage: { total_tokens: usage.total_tokens },
      })
    }
    await expect(completions.create(body)).rejects.toThrow('429 Slow down')
    await expect(completions.stream(body).finalChatCompletion()).rejects.toThrow('Busy')
  })

  test('Anthropic assembles the message that we send back', async () => {
    const fixed = { ...reply, id: 'msg_1', toolCalls: reply.toolCalls.map((call) => ({ ...call, id: call.name })) }
    const server = await serve([fixed, fixed, fixed, ...failures])
    const client = new Anthropic(settings(server, 'anthropic')).messages
    const ours = await ask(server, 'anthropic')
    for (const { content, stop_reason, usage } of [
      await client.create(body),
      await client.stream(body).finalMessage(),
    ]) {
      expect(ours.native.message.content).toEqual(content)
      expect(ours).toMatchObject({ finish_reason: stop_reason, usage: { completion_tokens: usage.output_tokens } })
    }
    await expect(client.create(body)).rejects.toBeInstanceOf(Anthropic.RateLimitError)
    await expect(client.stream(body).finalMessage()).rejects.toThrow('Busy')
  })
})

test.for([{}, { connection: 'upgrade', upgrade: 'websocket' }])(
  'answers 404 when taken for a proxy, with %o',
  async (headers) => {
    const server = await serve([])
    const [response] = await once(get(server.url, { path: `${server.url}/v1/responses`, headers }), 'response')
    expect(response.resume().statusCode).toBe(404)
  },
)
