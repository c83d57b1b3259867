// Harnesses on the SDKs in the root install: correct loops, and the tool runners that ship with them.
import { createAnthropic } from '@ai-sdk/anthropic'
import { createOpenAI } from '@ai-sdk/openai'
import Anthropic from '@anthropic-ai/sdk'
import { betaTool } from '@anthropic-ai/sdk/helpers/beta/json-schema'
import { stepCountIs, streamText } from 'ai'
import OpenAI from 'openai'
import { z } from 'zod'

globalThis.AI_SDK_LOG_WARNINGS = false

const [apiKey, model, name, description] = ['test', 'scripted', 'write_file', 'Writes a file.']
const prompt = 'Write the menu and the hours.'
const parameters = {
  type: 'object',
  properties: { path: { type: 'string' }, content: { type: 'string' } },
  required: ['path', 'content'],
}
const writerOf = (cassette) => cassette.tool(name, ({ path }) => `Wrote ${path}`)

export async function chatLoop(baseURL, cassette) {
  const { completions } = new OpenAI({ baseURL, apiKey }).chat
  const messages = [{ role: 'user', content: prompt }]
  for (;;) {
    const { choices, usage } = await completions.stream({ model, messages }).finalChatCompletion()
    const { content, tool_calls = [] } = choices[0].message
    if (tool_calls.length === 0) return { content, usage }
    messages.push({ role: 'assistant', content, tool_calls })
    for (const { id, function: call } of tool_calls) {
      messages.push({ role: 'tool', tool_call_id: id, content: await writerOf(cassette)(JSON.parse(call.arguments)) })
    }
  }
}

export async function responsesLoop(baseURL, cassette) {
  const { responses } = new OpenAI({ baseURL, apiKey })
  const input = [{ role: 'user', content: prompt }]
  for (;;) {
    const response = await responses.stream({ model, input }).finalResponse()
    const calls = response.output.filter((item) => item.type === 'function_call')
    if (calls.length === 0) return response
    input.push(...response.output)
    for (const { call_id, arguments: args } of calls) {
      input.push({ type: 'function_call_output', call_id, output: await writerOf(cassette)(JSON.parse(args)) })
    }
  }
}

export async function messagesLoop(baseURL, cassette) {
  const client = new Anthropic({ baseURL, apiKey })
  const messages = [{ role: 'user', content: prompt }]
  for (;;) {
    const reply = await client.messages.stream({ model, max_tokens: 999, messages }).finalMessage()
    const content = []
    for (const { id, input } of reply.content.filter((block) => block.type === 'tool_use')) {
      content.push({ type: 'tool_result', tool_use_id: id, content: await writerOf(cassette)(input) })
    }
    if (content.length === 0) return reply
    messages.push({ role: 'assistant', content: reply.content }, { role: 'user', content })
  }
}

export function openaiRunner(baseURL, cassette) {
  const write = writerOf(cassette)
  const tool = { name, description, parameters, parse: JSON.parse, function: (args) => write(args) }
  return new OpenAI({ baseURL, apiKey }).chat.completions
    .runTools({
      model,
      stream: true,
      messages: [{ role: 'user', content: prompt }],
      tools: [{ type: 'function', function: tool }],
    })
    .finalContent()
}

export async function anthropicRunner(baseURL, cassette) {
  const write = writerOf(cassette)
  const tools = [betaTool({ name, description, inputSchema: parameters, run: (args) => write(args) })]
  const messages = [{ role: 'user', content: prompt }]
  const runner = new Anthropic({ baseURL, apiKey }).beta.messages.toolRunner({
    model,
    max_tokens: 999,
    stream: true,
    messages,
    tools,
  })
  return (await runner.runUntilDone()).content
}

export const AI_SDK_MODELS = {
  'openai-chat': (baseURL) => createOpenAI({ baseURL, apiKey }).chat(model),
  'openai-responses': (baseURL) => createOpenAI({ baseURL, apiKey }).responses(model),
  anthropic: (url) => createAnthropic({ baseURL: `${url}/v1`, apiKey })(model),
}

/** It throws every error that the stream reports. */
export const aiSdk = (wire) => async (baseURL, cassette) => {
  const write = writerOf(cassette)
  const inputSchema = z.object({ path: z.string(), content: z.string() })
  const tools = { [name]: { description, inputSchema, execute: (args) => write(args) } }
  const result = streamText({
    model: AI_SDK_MODELS[wire](baseURL),
    prompt,
    tools,
    stopWhen: stepCountIs(5),
    onError() {},
  })
  for await (const part of result.fullStream) if (part.type === 'error') throw part.error
  return { text: await result.text, finishReason: await result.finishReason }
}
