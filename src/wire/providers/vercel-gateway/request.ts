import { asArray, asObject, asString, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import type { HttpRequest, Target } from '../../contract.ts'
import { bearer, endpoint } from '../../model/endpoints.ts'
import {
  addToolResult,
  compact,
  contentParts,
  functionTool,
  isServerTool,
  omit,
  readCallId,
  readResultContent,
  readTextMessage,
  serverTool,
  takeSystem,
  withCallIds,
  withSystem,
  writeResultContent,
} from '../../model/messages.ts'
import type { Message, ModelRequest, ToolResult, ToolSpec } from '../../model/request.ts'
import { partsOf, readAssistant, writeAssistant, writeOutput } from './assistant.ts'

/** The body names neither the model nor whether to stream. */
const MODEL_HEADER = 'ai-language-model-id'
export const STREAM_HEADER = 'ai-language-model-streaming'

/** The last two only configure the SDK. */
const READ = ['prompt', 'tools', 'headers', 'includeRawChunks']

export function readRequest(_url: URL, body: JsonObject, headers: Record<string, string> = {}): ModelRequest {
  const messages: Message[] = []
  for (const message of asArray(body.prompt)) if (isObject(message)) addMessage(messages, message)
  const outputSchema = asObject(body.responseFormat).schema ?? null
  return {
    model: headers[MODEL_HEADER] || null,
    system: takeSystem(messages),
    messages,
    tools: asArray(body.tools).map(asObject).map(readTool),
    stream: headers[STREAM_HEADER] === 'true',
    outputSchema,
    previous: asString(asObject(asObject(body.providerOptions).openai).previousResponseId) || null,
    options: omit(body, outputSchema === null ? READ : [...READ, 'responseFormat']),
  }
}

function addMessage(messages: Message[], { role, content }: JsonObject): void {
  const parts = partsOf(content)
  if (role === 'assistant') messages.push(readAssistant(parts))
  else if (role === 'tool') {
    for (const part of parts) if (part.type === 'tool-result') addToolResult(messages, readResult(part))
  } else messages.push(readTextMessage(role, parts))
}

function readResult({ toolCallId, toolName, output }: JsonObject): ToolResult {
  const { type, value = null, reason = '' } = asObject(output)
  const call = { id: readCallId(toolCallId), name: asString(toolName) || null }
  if (type === 'execution-denied') return { ...call, ok: false, content: reason }
  if (type === 'content') return { ...call, ok: true, content: readResultContent(partsOf(value)) }
  return { ...call, ok: !asString(type).startsWith('error-'), content: value }
}

function readTool(tool: JsonObject): ToolSpec {
  return tool.type === 'function' ? functionTool(tool, tool.inputSchema) : serverTool(tool)
}

export function writeRequest(request: ModelRequest, { baseUrl, apiKey }: Target): HttpRequest {
  const { model, system, stream, outputSchema: schema } = request
  const prompt = withSystem(system, withCallIds(request.messages)).map(writeMessage)
  const optional = compact({
    tools: request.tools.map(writeTool),
    responseFormat: schema === null ? null : { type: 'json', schema },
  })
  return {
    url: endpoint(baseUrl, '/language-model'),
    headers: {
      'content-type': 'application/json',
      ...bearer(apiKey),
      ...(apiKey && { 'ai-gateway-auth-method': 'api-key' }),
      'ai-gateway-protocol-version': '0.0.1',
      'ai-language-model-specification-version': '4',
      ...(model && { [MODEL_HEADER]: model }),
      [STREAM_HEADER]: String(stream),
    },
    body: { prompt, ...optional, ...request.options },
  }
}

function writeMessage(message: Message): JsonObject {
  if (message.role === 'assistant') return writeAssistant(message)
  if (message.role === 'tool') return { role: 'tool', content: message.results.map(writeResult) }
  return { role: message.role, content: message.role === 'system' ? message.content : contentParts(message) }
}

const RESULT_PARTS = ['text', 'file', 'custom']

function writeResult({ id, name, ok, content }: ToolResult): JsonObject {
  const isParts = ok && Array.isArray(writeResultContent(content, RESULT_PARTS))
  const output = isParts ? { type: 'content', value: content } : writeOutput(ok, content)
  return { type: 'tool-result', toolCallId: id, toolName: name ?? '', output }
}

function writeTool(tool: ToolSpec): Json {
  if (isServerTool(tool)) return tool.parameters
  const { name, description, parameters } = tool
  return compact({ type: 'function', name, description, inputSchema: parameters ?? { type: 'object' } })
}
