import { asArray, asObject, asString, type Json, type JsonObject } from '../../../core/json/values.ts'
import type { HttpRequest, Target } from '../../contract.ts'
import {
  bearer,
  compact,
  endpoint,
  isServerTool,
  jsonText,
  withCallIds,
  writeResultContent,
} from '../../model/messages.ts'
import type { Message, ModelRequest, TextMessage, ToolResult, ToolSpec } from '../../model/request.ts'
import { functionCallItem } from './items.ts'

/** Each kind of call is answered by its own kind of item. */
function resultItem({ id, ok, content }: ToolResult, callType: string): JsonObject {
  const type = `${callType}_output`
  const text = jsonText(content)
  switch (callType) {
    case 'apply_patch_call':
      return { type, call_id: id, status: ok ? 'completed' : 'failed', output: text }
    case 'tool_search_call':
      return { type: 'tool_search_output', call_id: id, execution: 'client', tools: content }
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

function textItems({ role, content, attachments }: TextMessage): Json[] {
  if (!attachments?.length) return [{ role, content }]
  if (asObject(attachments[0]).type === 'mcp_approval_response') return attachments
  return [{ role, content: [...(content ? [{ type: 'input_text', text: content }] : []), ...attachments] }]
}

function writeInput(messages: Message[]): Json[] {
  const callTypes = new Map<Json | undefined, string>()
  return messages.flatMap((message): Json[] => {
    if (message.role === 'tool') {
      return message.results.map((result) => resultItem(result, callTypes.get(result.id) ?? 'function_call'))
    }
    if (message.role !== 'assistant') return textItems(message)
    const { content, tool_calls = [], native } = message
    if (native?.wire !== 'openai-responses') {
      const said = content || tool_calls.length === 0 ? [{ role: 'assistant', content: content ?? '' }] : []
      return [...said, ...tool_calls.map(functionCallItem)]
    }
    const items = asArray(native.message)
    for (const item of items.map(asObject)) callTypes.set(item.call_id, asString(item.type))
    return items
  })
}

function writeTool(tool: ToolSpec): Json {
  if (isServerTool(tool)) return tool.parameters
  const { name, description, parameters } = tool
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
