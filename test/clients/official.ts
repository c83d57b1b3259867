// The vendors' own SDKs. Each `ask` makes one model call, and adds what the SDK's documentation says to the history.
import { createGateway } from '@ai-sdk/gateway'
import { AnthropicBedrock } from '@anthropic-ai/bedrock-sdk'
import Anthropic from '@anthropic-ai/sdk'
import { MessageStream } from '@anthropic-ai/sdk/lib/MessageStream'
import {
  BedrockRuntimeClient,
  ConverseCommand,
  ConverseStreamCommand,
  InvokeModelCommand,
  InvokeModelWithResponseStreamCommand,
} from '@aws-sdk/client-bedrock-runtime'
import { GoogleGenAI } from '@google/genai'
import { NodeHttpHandler } from '@smithy/node-http-handler'
import { generateText, jsonSchema, streamText } from 'ai'
import { CohereClientV2 } from 'cohere-ai'
import { Ollama } from 'ollama'
import OpenAI, { AzureOpenAI } from 'openai'
import { apiKey, model, system, weather } from './task.ts'

const { name, description, parameters } = weather
const functionTool = { type: 'function', function: { name, description, parameters } }

function chatSession(client, prompt, stream) {
  const messages = [
    { role: 'system', content: system },
    { role: 'user', content: prompt },
  ]
  const { completions } = client.chat
  return {
    async ask() {
      const body = { model, messages, tools: [functionTool] }
      const { choices, usage } = await (stream
        ? completions.stream({ ...body, stream_options: { include_usage: true } }).finalChatCompletion()
        : completions.create(body))
      const { message, finish_reason: stop } = choices[0]
      messages.push(message)
      const calls = (message.tool_calls ?? []).map(({ id, function: f }) => [id, f.name, JSON.parse(f.arguments)])
      return { text: message.content, calls, stop, tokens: [usage.prompt_tokens, usage.completion_tokens] }
    },
    answer: (id, content) => messages.push({ role: 'tool', tool_call_id: id, content }),
  }
}

function responsesSession(client, prompt, stream, chained = false) {
  let input = [{ role: 'user', content: prompt }]
  let previous_response_id: string | undefined
  return {
    async ask() {
      const tools = [{ type: 'function', ...functionTool.function }]
      const body = { model, instructions: system, input, tools, previous_response_id }
      const response = await (stream ? client.responses.stream(body).finalResponse() : client.responses.create(body))
      const { output, output_text: text, status, incomplete_details, usage } = response
      if (chained) previous_response_id = response.id
      input = chained ? [] : [...input, ...output]
      const calls = output.filter((item) => item.call_id).map((c) => [c.call_id, c.name, JSON.parse(c.arguments)])
      const stop = incomplete_details?.reason ?? status
      return { text, calls, stop, tokens: [usage.input_tokens, usage.output_tokens] }
    },
    answer: (call_id, output) => input.push({ type: 'function_call_output', call_id, output }),
  }
}

/** `send` gives the message that answers a body. */
function messagesSession(prompt, send) {
  const messages = [{ role: 'user', content: prompt }]
  return {
    async ask() {
      const body = { model, max_tokens: 99, system, messages, tools: [{ name, description, input_schema: parameters }] }
      const { content, stop_reason: stop, usage } = await send(body)
      messages.push({ role: 'assistant', content })
      const calls = content.filter((block) => block.type === 'tool_use').map((c) => [c.id, c.name, c.input])
      const text = content.map((block) => block.text ?? '').join('')
      return { text, calls, stop, tokens: [usage.input_tokens, usage.output_tokens] }
    },
    answer: (tool_use_id, content) =>
      messages.push({ role: 'user', content: [{ type: 'tool_result', tool_use_id, content }] }),
  }
}

const anthropicSession = ({ messages }, { prompt, stream }) =>
  messagesSession(prompt, (body) => (stream ? messages.stream(body).finalMessage() : messages.create(body)))

export function anthropicBedrockSession(run) {
  const credentials = { awsRegion: 'us-east-1', awsAccessKey: 'test', awsSecretKey: 'test' }
  return anthropicSession(new AnthropicBedrock({ baseURL: run.baseUrl, fetch: run.fetch, ...credentials }), run)
}

function geminiSession({ baseUrl, prompt, stream }, vertexai = false) {
  const tools = [{ functionDeclarations: [{ name, description, parametersJsonSchema: parameters }] }]
  const client = new GoogleGenAI({ apiKey, vertexai, httpOptions: { baseUrl } })
  const chat = client.chats.create({ model, config: { systemInstruction: system, tools } })
  let message = prompt
  return {
    async ask() {
      const chunks = stream
        ? await Array.fromAsync(await chat.sendMessageStream({ message }))
        : [await chat.sendMessage({ message })]
      const { candidates, usageMetadata: usage } = chunks.at(-1)
      const parts = chunks.flatMap((chunk) => chunk.candidates[0].content.parts)
      return {
        text: parts.map((part) => (part.thought ? '' : (part.text ?? ''))).join(''),
        calls: chunks.flatMap((chunk) => chunk.functionCalls ?? []).map((c) => [c.id, c.name, c.args]),
        stop: candidates[0].finishReason,
        tokens: [usage.promptTokenCount, usage.candidatesTokenCount],
      }
    },
    answer(id, output) {
      message = [{ functionResponse: { id, name, response: { output } } }]
    },
  }
}

/** The SDK has no accumulator for interactions, and leaves an error in a stream to its caller. */
async function foldInteraction(events) {
  const steps = []
  let end = {}
  for await (const { event_type: type, index, step, delta, interaction, error } of events) {
    if (type === 'error') throw new Error(error.message)
    if (type === 'interaction.completed') end = interaction
    else if (type === 'step.start') steps[index] = { ...step, ...(step.arguments && { arguments: '' }) }
    else if (type !== 'step.delta') continue
    else if (delta.type === 'arguments_delta') steps[index].arguments += delta.arguments
    else if (delta.type === 'thought_signature') steps[index].signature = delta.signature
    else {
      const list = delta.type === 'text' ? 'content' : 'summary'
      steps[index][list] = [
        { type: 'text', text: (steps[index][list]?.[0].text ?? '') + (delta.content ?? delta).text },
      ]
    }
  }
  for (const step of steps) if (step.type === 'function_call') step.arguments = JSON.parse(step.arguments || '{}')
  const output_text = steps.map((step) => step.content?.[0].text ?? '').join('')
  return { ...end, steps, output_text }
}

export function interactionsSession({ baseUrl, prompt, stream, fetch }, chained = false) {
  const { interactions } = new GoogleGenAI({ apiKey, httpOptions: { baseUrl, fetch } })
  const tools = [{ type: 'function', name, description, parameters }]
  let input = [{ type: 'user_input', content: [{ type: 'text', text: prompt }] }]
  let previous_interaction_id: string | undefined
  return {
    async ask() {
      const body = { model, system_instruction: system, input, tools, previous_interaction_id, store: chained, stream }
      const reply = await interactions.create(body)
      const { id, steps, output_text: text = '', status: stop, usage } = stream ? await foldInteraction(reply) : reply
      if (chained) previous_interaction_id = id
      input = chained ? [] : [...input, ...steps]
      const calls = steps.filter(({ type }) => type === 'function_call').map((c) => [c.id, c.name, c.arguments])
      const output = usage.total_output_tokens + (usage.total_thought_tokens ?? 0)
      return { text, calls, stop, tokens: [usage.total_input_tokens, output] }
    },
    answer: (call_id, result) => input.push({ type: 'function_result', call_id, name, result }),
  }
}

/** The AWS SDK has no accumulator. */
async function foldConverse({ stream }) {
  const events = await Array.fromAsync(stream)
  const content = []
  for (const { contentBlockStart: opened, contentBlockDelta: sent } of events) {
    if (opened) content[opened.contentBlockIndex] = { toolUse: { ...opened.start.toolUse, input: '' } }
    if (!sent || sent.delta.reasoningContent) continue
    content[sent.contentBlockIndex] ??= { text: '' }
    const block = content[sent.contentBlockIndex]
    if (block.toolUse) block.toolUse.input += sent.delta.toolUse.input
    else block.text += sent.delta.text
  }
  for (const { toolUse } of content.flat()) if (toolUse) toolUse.input = JSON.parse(toolUse.input)
  const { messageStop, metadata } = Object.assign({}, ...events)
  return { output: { message: { role: 'assistant', content: content.flat() } }, ...messageStop, ...metadata }
}

function bedrockClient(endpoint, options = { requestHandler: new NodeHttpHandler() }) {
  const credentials = { accessKeyId: 'test', secretAccessKey: 'test' }
  return new BedrockRuntimeClient({ endpoint, region: 'us-east-1', credentials, ...options })
}

/** The AWS SDK passes on the model's own bytes, so Anthropic's SDK assembles the events. */
function invokeSession({ baseUrl, prompt, stream }) {
  const client = bedrockClient(baseUrl)
  return messagesSession(prompt, async ({ model: modelId, ...members }) => {
    const input = { modelId, body: JSON.stringify({ anthropic_version: 'bedrock-2023-05-31', ...members }) }
    if (!stream) return JSON.parse((await client.send(new InvokeModelCommand(input))).body.transformToString())
    const { body } = await client.send(new InvokeModelWithResponseStreamCommand(input))
    const lines = await Array.fromAsync(body, ({ chunk }) => Buffer.concat([chunk.bytes, Buffer.from('\n')]))
    return MessageStream.fromReadableStream(ReadableStream.from(lines)).finalMessage()
  })
}

export function bedrockSession({ baseUrl, prompt, stream }, options) {
  const client = bedrockClient(baseUrl, options)
  const messages = [{ role: 'user', content: [{ text: prompt }] }]
  const toolConfig = { tools: [{ toolSpec: { name, description, inputSchema: { json: parameters } } }] }
  return {
    async ask() {
      const input = { modelId: model, system: [{ text: system }], messages, toolConfig }
      const { output, stopReason, usage } = await (stream
        ? client.send(new ConverseStreamCommand(input)).then(foldConverse)
        : client.send(new ConverseCommand(input)))
      const { content } = output.message
      messages.push(output.message)
      return {
        text: content.map((block) => block.text ?? '').join(''),
        calls: content.flatMap((block) => block.toolUse ?? []).map((c) => [c.toolUseId, c.name, c.input]),
        stop: stopReason,
        tokens: [usage.inputTokens, usage.outputTokens],
      }
    },
    answer: (toolUseId, text) =>
      messages.push({ role: 'user', content: [{ toolResult: { toolUseId, content: [{ text }] } }] }),
  }
}

function ollamaSession({ baseUrl, prompt, stream }) {
  const client = new Ollama({ host: baseUrl })
  const messages = [
    { role: 'system', content: system },
    { role: 'user', content: prompt },
  ]
  return {
    async ask() {
      const reply = await client.chat({ model, messages, tools: [functionTool], stream })
      const chunks = stream ? await Array.fromAsync(reply) : [reply]
      const text = chunks.map((chunk) => chunk.message.content).join('')
      const tool_calls = chunks.flatMap((chunk) => chunk.message.tool_calls ?? [])
      const { done_reason: stop, prompt_eval_count, eval_count } = chunks.at(-1)
      messages.push({ role: 'assistant', content: text, tool_calls })
      const calls = tool_calls.map(({ id, function: f }) => [id, f.name, f.arguments])
      return { text, calls, stop, tokens: [prompt_eval_count, eval_count] }
    },
    answer: (_id, content) => messages.push({ role: 'tool', tool_name: name, content }),
  }
}

/** The gateway's SDK is a model for `ai`. Its tool has no `execute`, so each call is one step. */
function gatewaySession({ baseUrl, prompt, stream }) {
  const tools = { [name]: { description, inputSchema: jsonSchema(parameters) } }
  const messages = [{ role: 'user', content: prompt }]
  const options = { model: createGateway({ baseURL: baseUrl, apiKey })(model), instructions: system, tools, messages }
  async function streamed() {
    const result = streamText({ ...options, onError() {} })
    for await (const part of result.fullStream) if (part.type === 'error') throw part.error
    return result.steps
  }
  return {
    async ask() {
      const [step] = await (stream ? streamed() : generateText(options).then(({ steps }) => steps)).catch((error) => {
        throw error.lastError ?? error
      })
      messages.push(...step.response.messages)
      const calls = step.toolCalls.map((c) => [c.toolCallId, c.toolName, c.input])
      return {
        text: step.text,
        calls,
        stop: step.finishReason,
        tokens: [step.usage.inputTokens, step.usage.outputTokens],
      }
    },
    answer: (toolCallId, value) =>
      messages.push({
        role: 'tool',
        content: [{ type: 'tool-result', toolCallId, toolName: name, output: { type: 'text', value } }],
      }),
  }
}

/** Cohere's SDK has no accumulator, and leaves an error in a stream to its caller. */
async function foldCohere(stream) {
  const message = { role: 'assistant', content: [], toolPlan: '', toolCalls: [] }
  let end = {}
  for await (const { type, index, delta } of stream) {
    const { content, toolPlan, toolCalls } = delta?.message ?? {}
    if (type === 'content-start') message.content[index] = content
    else if (type === 'content-delta') for (const key in content) message.content[index][key] += content[key]
    else if (type === 'tool-plan-delta') message.toolPlan += toolPlan
    else if (type === 'tool-call-start') message.toolCalls[index] = toolCalls
    else if (type === 'tool-call-delta') message.toolCalls[index].function.arguments += toolCalls.function.arguments
    else if (type === 'message-end') end = delta
  }
  if (end.error) throw new Error(end.error)
  return { message, ...end }
}

export function cohereSession({ baseUrl, prompt, stream, fetch }) {
  const client = new CohereClientV2({ baseUrl, token: apiKey, fetch })
  const messages = [
    { role: 'system', content: system },
    { role: 'user', content: prompt },
  ]
  return {
    async ask() {
      const body = { model, messages, tools: [functionTool] }
      const { message, finishReason, usage } = await (stream
        ? client.chatStream(body).then(foldCohere)
        : client.chat(body))
      messages.push(message)
      return {
        text: message.toolPlan || (message.content ?? []).map((part) => part.text ?? '').join(''),
        calls: (message.toolCalls ?? []).map(({ id, function: f }) => [id, f.name, JSON.parse(f.arguments)]),
        stop: finishReason,
        tokens: [usage.tokens.inputTokens, usage.tokens.outputTokens],
      }
    },
    answer: (toolCallId, content) => messages.push({ role: 'tool', toolCallId, content }),
  }
}

const openai = (baseURL) => new OpenAI({ baseURL, apiKey })
const azure = (baseUrl) => new AzureOpenAI({ endpoint: new URL(baseUrl).origin, apiKey, apiVersion: '2025-04-01' })

/** At least one for each wire. */
export const SDKS = [
  ['openai, chat', 'openai-chat', (run) => chatSession(openai(run.baseUrl), run.prompt, run.stream)],
  ['openai, Responses', 'openai-responses', (run) => responsesSession(openai(run.baseUrl), run.prompt, run.stream)],
  ['@anthropic-ai/sdk', 'anthropic', (run) => anthropicSession(new Anthropic({ baseURL: run.baseUrl, apiKey }), run)],
  ['@google/genai', 'gemini', geminiSession],
  ['@aws-sdk/client-bedrock-runtime', 'bedrock-converse', bedrockSession],
  ['@anthropic-ai/bedrock-sdk', 'bedrock-invoke', anthropicBedrockSession],
  ['@aws-sdk/client-bedrock-runtime, InvokeModel', 'bedrock-invoke', invokeSession],
  ['ollama', 'ollama', ollamaSession],
  ['@ai-sdk/gateway', 'vercel-gateway', gatewaySession],
  ['cohere-ai', 'cohere', cohereSession],
  ['@google/genai, interactions', 'gemini-interactions', interactionsSession],
]

/** The same SDKs on other paths, or keeping their history another way. */
export const VARIANTS = [
  ['openai, Azure chat', 'openai-chat', (run) => chatSession(azure(run.baseUrl), run.prompt, run.stream)],
  [
    'openai, Azure Responses',
    'openai-responses',
    (run) => responsesSession(azure(run.baseUrl), run.prompt, run.stream),
  ],
  [
    'openai, previous_response_id',
    'openai-responses',
    (run) => responsesSession(openai(run.baseUrl), run.prompt, run.stream, true),
  ],
  ['@google/genai, previous_interaction_id', 'gemini-interactions', (run) => interactionsSession(run, true)],
  ['@google/genai, Vertex', 'gemini', (run) => geminiSession(run, true)],
]

/** A harness's loop over one of the sessions above. It gives the answer. */
export async function converse(session) {
  for (;;) {
    const { text, calls } = await session.ask()
    if (calls.length === 0) return text
    for (const [id, , args] of calls) session.answer(id, weather.execute(args))
  }
}
