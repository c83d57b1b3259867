import { asArray, asObject, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import type { HttpRequest, Target } from '../../contract.ts'
import { bearer, endpoint, jsonText, withCallIds } from '../../model/messages.ts'
import type { AssistantMessage, Message, ModelRequest, ToolResult, ToolSpec } from '../../model/request.ts'

const textBlocks = (text: string | null) => (text ? [{ text }] : [])

/** The API takes only an object as a call's input, so broken arguments cannot go back as they came. */
function withObjectInput(block: Json): Json {
  const { toolUse } = asObject(block)
  return isObject(toolUse) && !isObject(toolUse.input) ? { toolUse: { ...toolUse, input: {} } } : block
}

/** Models say "\n\n" before a call, and the API refuses that back. A turn with signed reasoning must not change. */
function withoutBlankText(blocks: Json[]): Json[] {
  const has = (kind: string) => blocks.some((block) => asObject(block)[kind])
  const isBlank = ({ text }: JsonObject) => typeof text === 'string' && text.trim() === ''
  return has('toolUse') && !has('reasoningContent') ? blocks.filter((block) => !isBlank(asObject(block))) : blocks
}

function assistantBlocks({ content, tool_calls = [], native }: AssistantMessage): Json[] {
  if (native?.wire === 'bedrock-converse') return asArray(asObject(native.message).content)
  const calls = tool_calls.map(({ id, name, arguments: input }) => ({ toolUse: { toolUseId: id, name, input } }))
  return [...textBlocks(content), ...calls]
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

function blocksOf(message: Message): Json[] {
  if (message.role === 'assistant') return withoutBlankText(assistantBlocks(message)).map(withObjectInput)
  if (message.role === 'tool') return message.results.map(resultBlock)
  return [...textBlocks(message.content), ...(message.attachments ?? [])]
}

function writeMessages(messages: Message[]): Json[] {
  const written: { role: string; content: Json[] }[] = []
  for (const [i, message] of messages.entries()) {
    // Roles alternate, so what the user says after tool results shares their message.
    if (message.role === 'user' && messages[i - 1]?.role === 'tool') written.at(-1)?.content.push(...blocksOf(message))
    else written.push({ role: message.role === 'tool' ? 'user' : message.role, content: blocksOf(message) })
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
