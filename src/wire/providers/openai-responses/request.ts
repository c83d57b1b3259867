import { asArray, asObject, asString, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import type { HttpRequest, Target } from '../../contract.ts'
import { bearer, endpoint } from '../../model/endpoints.ts'
import {
  compact,
  contentParts,
  hasFailed,
  isServerTool,
  jsonText,
  readCallId,
  readItemList,
  serverTool,
  takeSystem,
  textMessage,
  withCallIds,
  withoutCacheMarkers,
  withSystem,
  writeResultContent,
} from '../../model/messages.ts'
import type { Message, ModelRequest, TextMessage, ToolResult, ToolSpec } from '../../model/request.ts'
import { isText, qualifiedName, readAssistant, readItems, writeAssistant } from './assistant.ts'

const textsOf = (parts: Json[]) => parts.filter(isText).map((part) => asString(asObject(part).text))

function readText(role: TextMessage['role'], content: Json | undefined): TextMessage {
  if (!Array.isArray(content)) return textMessage(role, [asString(content)])
  const attachments = content.filter((part) => !isText(part))
  return textMessage(role, textsOf(content), attachments)
}

function resultOf(item: JsonObject): ToolResult {
  const output = item.output ?? item.tools ?? ''
  const content = Array.isArray(output) && output.every(isText) ? textsOf(output).join('\n\n') : output
  return { id: readCallId(item.call_id ?? item.id), name: null, ok: !hasFailed(item), content }
}

/** What the client put in. `undefined` for what the model produced, which is all the rest, references included. */
function readClientItem(item: JsonObject, turn: JsonObject[]): TextMessage | ToolResult | undefined {
  const type = asString(item.type)
  if (item.role === 'user') return readText('user', item.content)
  if (item.role === 'system' || item.role === 'developer') return readText('system', item.content)
  if (type === 'mcp_approval_response') return textMessage('user', [], [item])
  if (!type.endsWith('_output') || item.execution === 'server') return undefined
  // The output of a tool that the server ran is part of the turn that called it.
  const call = turn.find((other) => other.call_id && other.call_id === item.call_id)
  return call && readItems([call]).tool_calls.length === 0 ? undefined : resultOf(item)
}

function readInput(input: Json | undefined): Message[] {
  if (typeof input === 'string') return [textMessage('user', [input])]
  const items = asArray(withoutCacheMarkers(input)).filter((item) => !isToolList(item))
  return readItemList(items.filter(isObject), readClientItem, readAssistant)
}

/** Codex sends its tools in an item of the input. */
const isToolList = (item: Json) => asObject(item).type === 'additional_tools'

function readTools(tools: Json | undefined, namespace?: Json): ToolSpec[] {
  return asArray(tools)
    .filter(isObject)
    .flatMap((tool) => {
      if (tool.type === 'namespace') return readTools(tool.tools, tool.name)
      if (tool.type !== 'function' && tool.type !== 'custom') return serverTool(tool)
      // A custom tool takes free text, so the rest of its definition stands in place of a schema.
      const { description, ...definition } = tool
      const parameters = tool.type === 'custom' ? definition : (tool.parameters ?? null)
      return { name: qualifiedName(namespace, tool.name), description: asString(description), parameters }
    })
}

export function readRequest(_url: URL, body: JsonObject): ModelRequest {
  const { model, instructions, input, tools, stream, previous_response_id, type, stream_id: _lane, ...options } = body
  const { format, ...text } = asObject(options.text)
  const outputSchema = asObject(format).schema ?? null
  if (outputSchema !== null) delete options.text
  if (outputSchema !== null && Object.keys(text).length > 0) options.text = text
  const thread = asString(options.conversation) || asString(asObject(options.conversation).id)
  const messages = withSystem(asString(instructions), readInput(input))
  const toolLists = [
    tools,
    ...asArray(input)
      .filter(isToolList)
      .map((item) => asObject(item).tools),
  ]
  return {
    model: asString(model) || null,
    system: takeSystem(messages),
    messages,
    tools: toolLists.flatMap((list) => readTools(withoutCacheMarkers(list))),
    // Only a call over WebSocket has a type.
    stream: stream === true || type !== undefined,
    outputSchema,
    previous: asString(previous_response_id) || null,
    ...(thread && { thread }),
    options,
  }
}

/** Each kind of call is answered by its own kind of item. */
function resultItem({ id, ok, content }: ToolResult, callType: string): JsonObject {
  const type = `${callType}_output`
  const text = jsonText(content)
  switch (callType) {
    case 'apply_patch_call':
      return { type, call_id: id, status: ok ? 'completed' : 'failed', output: text }
    case 'tool_search_call':
      return { type: 'tool_search_output', call_id: id, execution: 'client', tools: content }
    case 'video_read_call':
    case 'video_metadata_call':
      return { type, call_id: id, execution: 'client', output: content }
    case 'computer_call':
      return { type, call_id: id, output: content }
    case 'shell_call': {
      const ran = { stdout: ok ? text : '', stderr: ok ? '' : text, outcome: { type: 'exit', exit_code: ok ? 0 : 1 } }
      return { type, call_id: id, output: Array.isArray(content) ? content : [ran] }
    }
    default:
      return { type, call_id: id, output: writeResultContent(content, ['input_text', 'input_image', 'input_file']) }
  }
}

function textItems(message: TextMessage): Json[] {
  const { role, content, attachments } = message
  if (!attachments?.length) return [{ role, content }]
  if (asObject(attachments[0]).type === 'mcp_approval_response') return attachments
  return [{ role, content: contentParts(message, (text) => ({ type: 'input_text', text })) }]
}

function writeInput(messages: Message[]): Json[] {
  const callTypes = new Map<Json | undefined, string>()
  return messages.flatMap((message): Json[] => {
    if (message.role === 'tool') {
      return message.results.map((result) => resultItem(result, callTypes.get(result.id) ?? 'function_call'))
    }
    if (message.role !== 'assistant') return textItems(message)
    const items = writeAssistant(message)
    for (const item of items.map(asObject)) callTypes.set(item.call_id, asString(item.type))
    return items
  })
}

function writeTool(tool: ToolSpec): Json {
  const { name, description, parameters } = tool
  if (asObject(parameters).type === 'custom') return { ...asObject(parameters), ...(description && { description }) }
  if (isServerTool(tool)) return parameters
  // Left unsaid, `strict` is on, and the API then makes every optional parameter required.
  return { type: 'function', name, description, parameters, strict: false }
}

export function writeRequest(request: ModelRequest, { baseUrl, apiKey }: Target): HttpRequest {
  const { model, system, tools, outputSchema: schema, previous, options } = request
  const format = { type: 'json_schema', name: 'output', schema, strict: false }
  return {
    url: endpoint(baseUrl, '/responses'),
    headers: { 'content-type': 'application/json', ...bearer(apiKey) },
    body: {
      ...compact({ model, instructions: system, previous_response_id: previous }),
      input: writeInput(withCallIds(request.messages)),
      ...(tools.length > 0 && { tools: tools.map(writeTool) }),
      stream: request.stream,
      ...options,
      ...(schema !== null && { text: { ...asObject(options.text), format } }),
    },
  }
}
