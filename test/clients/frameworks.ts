// Frameworks, each with its own tool loop where it has one. Each function gives the answer.
import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock'
import { createBedrockAnthropic } from '@ai-sdk/amazon-bedrock/anthropic'
import { createAnthropic } from '@ai-sdk/anthropic'
import { createGateway } from '@ai-sdk/gateway'
import { createGoogleGenerativeAI } from '@ai-sdk/google'
import { createOpenAI } from '@ai-sdk/openai'
import { HumanMessage, SystemMessage } from '@langchain/core/messages'
import { tool as langchainTool } from '@langchain/core/tools'
import { ChatOpenAI } from '@langchain/openai'
import { Agent, tool as agentsTool, OpenAIProvider, Runner, setTracingDisabled } from '@openai/agents'
import { generateText, stepCountIs, streamText } from 'ai'
import { z } from 'zod'
import { apiKey, model, system, weather } from './task.ts'

setTracingDisabled(true)

const { name, description } = weather
const schema = z.object({ city: z.string() })

const aiSdk =
  (modelAt) =>
  async ({ baseUrl, prompt, stream, execute = weather.execute }) => {
    const tools = { [name]: { description, inputSchema: schema, execute } }
    const options = { model: modelAt(baseUrl), instructions: system, prompt, tools, stopWhen: stepCountIs(5) }
    if (!stream) return (await generateText(options)).text
    const result = streamText({ ...options, onError() {} })
    for await (const part of result.fullStream) if (part.type === 'error') throw part.error
    return result.text
  }

const agents =
  (useResponses) =>
  async ({ baseUrl, prompt, stream, execute = weather.execute }) => {
    const tools = [agentsTool({ name, description, parameters: schema, execute })]
    const agent = new Agent({ name: 'Forecaster', model, instructions: system, tools })
    const modelProvider = new OpenAIProvider({ baseURL: baseUrl, apiKey, useResponses })
    const result = await new Runner({ modelProvider, tracingDisabled: true }).run(agent, prompt, { stream })
    if (stream) await Array.fromAsync(result)
    return result.finalOutput
  }

const langchain =
  (useResponsesApi) =>
  async ({ baseUrl, prompt, stream, execute = weather.execute }) => {
    const tool = langchainTool(execute, { name, description, schema })
    // Not `streaming: true`, with which `invoke` downloads a tokenizer.
    const chat = new ChatOpenAI({ model, apiKey, useResponsesApi, configuration: { baseURL: baseUrl } }).bindTools([
      tool,
    ])
    const messages = [new SystemMessage(system), new HumanMessage(prompt)]
    for (;;) {
      const reply = stream
        ? (await Array.fromAsync(await chat.stream(messages))).reduce((whole, chunk) => whole.concat(chunk))
        : await chat.invoke(messages)
      if (reply.tool_calls.length === 0) return reply.text
      messages.push(reply)
      for (const call of reply.tool_calls) messages.push(await tool.invoke(call))
    }
  }

export const FRAMEWORKS = [
  ['ai, AI Gateway', 'vercel-gateway', aiSdk((baseURL) => createGateway({ baseURL, apiKey })(model))],
  ['ai, OpenAI chat', 'openai-chat', aiSdk((baseURL) => createOpenAI({ baseURL, apiKey }).chat(model))],
  ['ai, OpenAI Responses', 'openai-responses', aiSdk((baseURL) => createOpenAI({ baseURL, apiKey }).responses(model))],
  [
    'ai, Gemini Interactions',
    'gemini-interactions',
    aiSdk((url) => createGoogleGenerativeAI({ baseURL: `${url}/v1beta`, apiKey }).interactions(model)),
  ],
  ['ai, Anthropic', 'anthropic', aiSdk((url) => createAnthropic({ baseURL: `${url}/v1`, apiKey })(model))],
  ['ai, Google', 'gemini', aiSdk((url) => createGoogleGenerativeAI({ baseURL: `${url}/v1beta`, apiKey })(model))],
  [
    'ai, Bedrock',
    'bedrock-converse',
    aiSdk((baseURL) => createAmazonBedrock({ baseURL, apiKey, region: 'us-east-1' })(model)),
  ],
  [
    'ai, Anthropic on Bedrock',
    'bedrock-invoke',
    aiSdk((baseURL) => createBedrockAnthropic({ baseURL, apiKey, region: 'us-east-1' })(model)),
  ],
  ['@openai/agents, chat', 'openai-chat', agents(false)],
  ['@openai/agents, Responses', 'openai-responses', agents(true)],
  ['@langchain/openai, chat', 'openai-chat', langchain(false)],
  ['@langchain/openai, Responses', 'openai-responses', langchain(true)],
]
