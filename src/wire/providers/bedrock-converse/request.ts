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
import type { HttpRequest, Target } from '../../contract.ts'
import { bearer, endpoint } from '../../model/endpoints.ts'
import {
  addToolResult,
  functionTool,
  hasFailed,
  jsonText,
  readCallId,
  textMessage,
  withCallIds,
} from '../../model/messages.ts'
import type { Message, ModelRequest, ToolResult, ToolSpec } from '../../model/request.ts'
import { readAssistant, textBlocks, writeAssistant } from './assistant.ts'
import { CONVERSE_PATH } from './path.ts'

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
    ok: !hasFailed({ status }),
    content: blocks.every(isText) ? textsOf(blocks).join('\n\n') : (json ?? blocks),
  }
}

function readMessages(sent: JsonObject[]): Message[] {
  const messages: Message[] = []
  for (const { role, content } of sent) {
    const blocks = blocksOf(content)
    if (role === 'assistant') {
      messages.push(readAssistant(blocks))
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
  const definition = asObject(tool.toolSpec ?? tool.systemTool)
  return functionTool(definition, tool.toolSpec ? (asObject(definition.inputSchema).json ?? {}) : tool)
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

const isMedia = (block: Json) => {
  const { image, document } = asObject(block)
  return Boolean(asObject(image ?? document).source)
}

/** A `json` block must hold an object. Not every model takes `status`, so it is sent only for a failure. */
function resultBlock({ id, ok, content }: ToolResult): Json {
  const block = isObject(content) ? { json: content } : { text: jsonText(content) }
  const blocks = Array.isArray(content) && content.some(isMedia) ? content : [block]
  return { toolResult: { toolUseId: id, content: blocks, ...(!ok && { status: 'error' }) } }
}

function writeBlocks(message: Message): Json[] {
  if (message.role === 'assistant') return writeAssistant(message)
  if (message.role === 'tool') return message.results.map(resultBlock)
  return [...textBlocks(message.content), ...(message.attachments ?? [])]
}

function writeMessages(messages: Message[]): Json[] {
  const written: { role: string; content: Json[] }[] = []
  for (const [i, message] of messages.entries()) {
    // Roles alternate, so what the user says after tool results shares their message.
    if (message.role === 'user' && messages[i - 1]?.role === 'tool')
      written.at(-1)?.content.push(...writeBlocks(message))
    else written.push({ role: message.role === 'tool' ? 'user' : message.role, content: writeBlocks(message) })
  }
  return written
}

function writeTool({ name, description, parameters }: ToolSpec): Json {
  if (asObject(parameters).systemTool) return parameters
  // An empty description is refused.
  return {
    toolSpec: { name, ...(description && { description }), inputSchema: { json: parameters ?? { type: 'object' } } },
  }
}

function textFormat(schema: Json): JsonObject {
  return { type: 'json_schema', structure: { jsonSchema: { name: 'output', schema: JSON.stringify(schema) } } }
}

/** `apiKey` is a Bedrock API key. Without one, signing is left to the caller's `fetch`. */
export function writeRequest(request: ModelRequest, { baseUrl, apiKey }: Target): HttpRequest {
  const { model, system, tools, outputSchema, options } = request
  return {
    url: endpoint(baseUrl, `/model/${encodeURIComponent(model ?? '')}/converse${request.stream ? '-stream' : ''}`),
    headers: { 'content-type': 'application/json', ...bearer(apiKey) },
    body: {
      ...(system && { system: textBlocks(system) }),
      messages: writeMessages(withCallIds(request.messages)),
      ...options,
      ...(tools.length > 0 && { toolConfig: { tools: tools.map(writeTool), ...asObject(options.toolConfig) } }),
      ...(outputSchema !== null && {
        outputConfig: { ...asObject(options.outputConfig), textFormat: textFormat(outputSchema) },
      }),
    },
  }
}
