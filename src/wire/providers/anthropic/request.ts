import { asArray, asObject, asString, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import type { HttpRequest, Target } from '../../contract.ts'
import { bearer, endpoint } from '../../model/endpoints.ts'
import {
  addToolResult,
  compact,
  functionTool,
  isServerTool,
  joinContent,
  omit,
  readCallId,
  readResultContent,
  serverTool,
  splitContent,
  textMessage,
  withCallIds,
  withoutCacheMarkers,
  writeResultContent,
} from '../../model/messages.ts'
import type { Message, ModelRequest, ToolResult, ToolSpec } from '../../model/request.ts'
import { readAssistant, writeAssistant } from './assistant.ts'
import { VERTEX_CALL } from './path.ts'

const VERTEX_BASE = /\/projects\/[^/]+\/locations\/[^/]+\/?$/

const READ = [
  'thread',
  'model',
  'system',
  'messages',
  'tools',
  'stream',
  'cache_control',
  'output_config',
  'output_format',
]
const RESULT_BLOCKS = ['text', 'image', 'document', 'search_result', 'tool_reference']
/** The API requires a limit. */
const MAX_TOKENS = 8192

export function readRequest(url: URL, body: JsonObject): ModelRequest {
  const messages: Message[] = []
  for (const message of asArray(withoutCacheMarkers(body.messages)))
    if (isObject(message)) addMessage(messages, message)
  const { format = body.output_format, ...config } = asObject(body.output_config)
  return {
    model: asString(body.model) || (VERTEX_CALL.exec(url.pathname)?.[1]?.replace('%40', '@') ?? null),
    system: splitContent(body.system).texts.join('\n\n') || null,
    messages,
    tools: asArray(withoutCacheMarkers(body.tools)).map(asObject).map(readTool),
    stream: body.stream === true,
    outputSchema: asObject(format).schema ?? null,
    previous: asString(asObject(body.thread).previous_message_id) || null,
    options: { ...omit(body, READ), ...(Object.keys(config).length > 0 && { output_config: config }) },
  }
}

function addMessage(messages: Message[], { role, content }: JsonObject): void {
  if (role === 'assistant') {
    messages.push(readAssistant(content))
    return
  }
  const { texts, others } = splitContent(content)
  const isResult = (block: Json) => asObject(block).type === 'tool_result'
  const results = others.filter(isResult).map(asObject)
  const attachments = others.filter((block) => !isResult(block))
  for (const { tool_use_id: id, is_error, content } of results) {
    addToolResult(messages, { id: readCallId(id), name: null, ok: !is_error, content: readResultContent(content) })
  }
  if (results.length > 0 && texts.length + attachments.length === 0) return
  messages.push(textMessage(role === 'system' ? 'system' : 'user', texts, attachments))
}

function readTool(tool: JsonObject): ToolSpec {
  return tool.input_schema ? functionTool(tool, tool.input_schema) : serverTool(tool)
}

/** All but the model and the API's version, which each host wants in a place of its own. */
export function writeBody(request: ModelRequest): JsonObject {
  const { stream, options, outputSchema: schema } = request
  return {
    max_tokens: MAX_TOKENS,
    ...compact({ system: request.system }),
    messages: withCallIds(request.messages).map(writeMessage),
    ...compact({ tools: request.tools.map(writeTool), stream: stream || null }),
    ...options,
    ...(schema !== null && {
      output_config: { ...asObject(options.output_config), format: { type: 'json_schema', schema } },
    }),
  }
}

export function writeRequest(request: ModelRequest, { baseUrl, apiKey }: Target): HttpRequest {
  const { model, stream } = request
  const body = writeBody(request)
  const json = { 'content-type': 'application/json' }
  if (VERTEX_BASE.test(URL.parse(baseUrl)?.pathname ?? '')) {
    return {
      url: endpoint(baseUrl, `/publishers/anthropic/models/${model}:${stream ? 'streamRawPredict' : 'rawPredict'}`),
      headers: { ...json, ...bearer(apiKey) },
      body: { anthropic_version: 'vertex-2023-10-16', ...body },
    }
  }
  return {
    // Anthropic's SDK adds `/v1` to its base URL and the AI SDK does not, so people give both.
    url: endpoint(baseUrl, /\/v1\/?$/.test(baseUrl) ? '/messages' : '/v1/messages'),
    headers: { ...json, 'anthropic-version': '2023-06-01', ...(apiKey && { 'x-api-key': apiKey }) },
    body: { ...compact({ model }), ...body },
  }
}

function writeMessage(message: Message): JsonObject {
  if (message.role === 'assistant') return writeAssistant(message)
  if (message.role === 'tool') return { role: 'user', content: message.results.map(writeResult) }
  return { role: message.role, content: joinContent(message) }
}

function writeResult({ id, ok, content }: ToolResult): JsonObject {
  const result = { type: 'tool_result', tool_use_id: id, content: writeResultContent(content, RESULT_BLOCKS) }
  return ok ? result : { ...result, is_error: true }
}

function writeTool(tool: ToolSpec): Json {
  if (isServerTool(tool)) return tool.parameters
  return compact({
    name: tool.name,
    description: tool.description,
    input_schema: tool.parameters ?? { type: 'object' },
  })
}
