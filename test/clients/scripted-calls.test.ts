import { Mistral } from '@mistralai/mistralai'
import OpenAI from 'openai'
import { expect, test } from 'vitest'
import { serve } from './serve.ts'

const messages = [{ role: 'user', content: 'Hi' }]

test("Mistral's SDK reads a scripted reply, streamed or not", async () => {
  const server = await serve(() => ({ text: 'On it.', toolCalls: [{ id: 'a', name: 'add', arguments: { to: 2 } }] }))
  const { chat } = new Mistral({ serverURL: server.url, apiKey: 'dummy' })
  const toolCalls = [{ id: 'a', function: { name: 'add', arguments: '{"to":2}' } }]

  const { choices } = await chat.complete({ model: 'm', messages })
  expect(choices[0].message).toMatchObject({ content: 'On it.', toolCalls })

  const events = await Array.fromAsync(await chat.stream({ model: 'm', messages }))
  const deltas = events.flatMap(({ data }) => data.choices.map(({ delta }) => delta))
  expect(deltas.map(({ content }) => content).join('')).toBe('On it.')
  expect(deltas.flatMap((delta) => delta.toolCalls ?? [])).toMatchObject(toolCalls)
})

test("OpenAI's SDK reads a scripted custom tool call", async () => {
  const call = { name: 'sh', input: 'ls -l "a b"' }
  const server = await serve(() => ({ toolCalls: [call] }))
  const { chat, responses } = new OpenAI({ baseURL: server.baseUrl('openai-chat'), apiKey: 'dummy' })
  const [asChat, asResponse] = [
    { model: 'm', messages },
    { model: 'm', input: 'Hi' },
  ]

  for (const reply of [
    await chat.completions.create(asChat),
    await chat.completions.stream(asChat).finalChatCompletion(),
  ]) {
    expect(reply.choices[0].message.tool_calls).toMatchObject([{ type: 'custom', custom: call }])
  }
  for (const reply of [await responses.create(asResponse), await responses.stream(asResponse).finalResponse()]) {
    expect(reply.output).toMatchObject([{ type: 'custom_tool_call', ...call }])
  }
})
