import { unescape as decodePath } from 'node:querystring'
import {
  asArray,
  asObject,
  asString,
  isObject,
  type Json,
  type JsonObject,
  parseJson,
} from '../../../core/json/values.ts'
import { addToolResult, assistantMessage, readCallId, textMessage } from '../../model/messages.ts'
import type { AssistantMessage, Message, ModelRequest, ToolResult, ToolSpec } from '../../model/request.ts'
import { readBlocks } from './blocks.ts'

export const CONVERSE_PATH = /\/model\/(.+)\/converse(-stream)?$/

function blocksOf(content: Json | undefined): JsonObject[] {
  if (typeof content === 'string') return [{ text: content }]
  return asArray(content).flatMap((block) => (isObject(block) && !block.cachePoint ? [block] : []))
}

/** A guardrail marks the text to check by wrapping it. */
const textIn = (block: JsonObject) => block.text ?? asObject(asObject(block.guardContent).text).text
const isText = (block: JsonObject) => typeof textIn(block) === 'string'
const textsOf = (blocks: JsonObject[]) => blocks.map(textIn).filter((text) => typeof text === 'string')

function resultOf({ toolUseId, status, content }: JsonObject): ToolResult {
  const blocks = blocksOf(content)
  const json = blocks.length === 1 ? blocks[0]?.json : undefined
  return {
    id: readCallId(toolUseId),
    name: null,
    ok: status !== 'error',
    content: blocks.every(isText) ? textsOf(blocks).join('\n\n') : (json ?? blocks),
  }
}

function readTurn(content: JsonObject[]): AssistantMessage {
  const { text, tool_calls } = readBlocks(content)
  const isPlain = content.filter((block) => typeof block.text !== 'string').length === tool_calls.length
  const message = { role: 'assistant', content }
  return assistantMessage(text, tool_calls, isPlain ? null : { wire: 'bedrock-converse', message })
}

function readMessages(sent: JsonObject[]): Message[] {
  const messages: Message[] = []
  for (const { role, content } of sent) {
    const blocks = blocksOf(content)
    if (role === 'assistant') {
      messages.push(readTurn(blocks))
      continue
    }
    for (const { toolResult } of blocks) if (toolResult) addToolResult(messages, resultOf(asObject(toolResult)))
    const rest = blocks.filter((block) => !block.toolResult)
    if (rest.length === 0 && blocks.length > 0) continue
    const attachments = rest.filter((block) => !isText(block))
    messages.push(textMessage(role === 'system' ? role : 'user', textsOf(rest), attachments))
  }
  return messages
}

function readTool(tool: JsonObject): ToolSpec {
  const { name, description, inputSchema } = asObject(tool.toolSpec ?? tool.systemTool)
  const parameters = tool.toolSpec ? (asObject(inputSchema).json ?? {}) : tool
  return { name: asString(name), description: asString(description), parameters }
}

export function readRequest(url: URL, body: JsonObject): ModelRequest {
  const { system, messages, toolConfig, outputConfig, ...options } = body
  const { tools, ...toolOptions } = asObject(toolConfig)
  const { textFormat, ...outputOptions } = asObject(outputConfig)
  if (Object.keys(toolOptions).length > 0) options.toolConfig = toolOptions
  if (Object.keys(outputOptions).length > 0) options.outputConfig = outputOptions
  const { schema } = asObject(asObject(asObject(textFormat).structure).jsonSchema)
  const [, model, streams] = CONVERSE_PATH.exec(url.pathname) ?? []
  return {
    model: model ? decodePath(model) : null,
    system: textsOf(blocksOf(system)).join('\n\n') || null,
    messages: readMessages(asArray(messages).filter(isObject)),
    tools: blocksOf(tools).map(readTool),
    stream: streams !== undefined,
    outputSchema: parseJson(asString(schema)) ?? null,
    previous: null,
    options,
  }
}
