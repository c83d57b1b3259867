import { asArray, asString, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import type { HttpRequest, Target } from '../../contract.ts'
import { endpoint } from '../../model/endpoints.ts'
import {
  compact,
  contentParts,
  functionTool,
  isServerTool,
  readCallId,
  readItemList,
  readResultContent,
  readTextMessage,
  serverTool,
  takeSystem,
  withCallIds,
  withoutCacheMarkers,
  withSystem,
  writeResultContent,
} from '../../model/messages.ts'
import type { Message, ModelRequest, TextMessage, ToolResult, ToolSpec } from '../../model/request.ts'
import { credentials } from '../gemini/request.ts'
import { partsOf, readAssistant, stepsOf, writeAssistant } from './assistant.ts'

function readResult({ call_id, name, is_error, result }: JsonObject): ToolResult {
  const content = isObject(result) ? result : readResultContent(result)
  return { id: readCallId(call_id), name: asString(name) || null, ok: is_error !== true, content }
}

/** Every step that the client did not put in is the model's, results of built-in tools included. */
function readClientStep(step: JsonObject): TextMessage | ToolResult | null | undefined {
  const { type, content } = step
  if (type === 'function_result') return readResult(step)
  if (type !== 'user_input' && type !== 'system_input') return undefined
  // A step with no content only adds tools.
  return content == null ? null : readTextMessage(type === 'user_input' ? 'user' : 'system', content)
}

function readTool(tool: JsonObject): ToolSpec {
  return tool.type === 'function' ? functionTool(tool, tool.parameters) : serverTool(tool)
}

/** The schema of the answer, and the formats that are left: `response_format` may list one for text and one for images. */
function readFormats({ response_format, response_mime_type }: JsonObject): { schema: Json; others: JsonObject[] } {
  const formats = partsOf(response_format)
  const forText = formats.find(({ schema }) => isObject(schema))
  if (forText) return { schema: forText.schema ?? null, others: formats.filter((format) => format !== forText) }
  // The older form is the schema itself.
  const isBareSchema =
    isObject(response_format) && (response_mime_type || /^(?:object|array)$/i.test(asString(response_format.type)))
  return { schema: isBareSchema ? response_format : null, others: [] }
}

export function readRequest(_url: URL, body: JsonObject): ModelRequest {
  const {
    model,
    system_instruction,
    input,
    tools,
    stream,
    previous_interaction_id,
    cache_control: _,
    ...options
  } = body
  const { schema, others } = readFormats(body)
  if (schema !== null) delete options.response_format
  if (others.length > 0) options.response_format = others
  const steps = stepsOf(withoutCacheMarkers(input), 'user_input')
  const messages = withSystem(asString(system_instruction), readItemList(steps, readClientStep, readAssistant))
  const offered = [tools, ...steps.map((step) => step.added_tools)].flatMap((list) =>
    asArray(withoutCacheMarkers(list)),
  )
  return {
    // An agent, such as Deep Research, is called in place of a model. It stays in `options` too.
    model: asString(model) || asString(options.agent) || null,
    system: takeSystem(messages),
    messages,
    tools: offered.filter(isObject).map(readTool),
    stream: stream === true,
    outputSchema: schema,
    previous: asString(previous_interaction_id) || null,
    options,
  }
}

function writeResult({ id, name, ok, content }: ToolResult): JsonObject {
  const types = ['text', 'image', 'audio', 'video', 'document']
  const result = isObject(content) ? content : writeResultContent(content, types)
  return { type: 'function_result', ...compact({ call_id: id, name }), result, ...(!ok && { is_error: true }) }
}

function writeMessage(message: Message): JsonObject[] {
  if (message.role === 'assistant') return writeAssistant(message)
  if (message.role === 'tool') return message.results.map(writeResult)
  return [{ type: `${message.role}_input`, content: contentParts(message) }]
}

function writeTool(tool: ToolSpec): Json {
  const { name, description, parameters } = tool
  return isServerTool(tool) ? parameters : { type: 'function', ...compact({ name, description, parameters }) }
}

export function writeRequest(request: ModelRequest, { baseUrl, apiKey }: Target): HttpRequest {
  const { model, system, tools, outputSchema: schema, previous, options } = request
  const path = URL.parse(baseUrl)?.pathname ?? ''
  const hasVersion = /\/(?:v\d\w*|locations\/[^/]+)\/?$/.test(path)
  const format = { type: 'text', mime_type: 'application/json', schema }
  const otherFormats = partsOf(options.response_format)
  return {
    url: endpoint(baseUrl, hasVersion ? '/interactions' : '/v1beta/interactions'),
    headers: { 'content-type': 'application/json', ...credentials(apiKey) },
    body: {
      ...compact({
        model: options.agent ? null : model,
        system_instruction: system,
        previous_interaction_id: previous,
      }),
      input: withCallIds(request.messages).flatMap(writeMessage),
      ...(tools.length > 0 && { tools: tools.map(writeTool) }),
      stream: request.stream,
      ...options,
      ...(schema !== null && { response_format: otherFormats.length > 0 ? [format, ...otherFormats] : format }),
    },
  }
}
