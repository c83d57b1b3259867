import { asArray, asObject, asString, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import {
  addToolResult,
  assistantMessage,
  readCallId,
  serverTool,
  takeSystem,
  textMessage,
  withoutCacheMarkers,
} from '../../model/messages.ts'
import type { AssistantMessage, Message, ModelRequest, TextMessage, ToolResult, ToolSpec } from '../../model/request.ts'
import { readItems } from './items.ts'

const isText = (part: Json) => /^(input_|output_)?text$/.test(asString(asObject(part).type))
const textsOf = (parts: Json[]) => parts.filter(isText).map((part) => asString(asObject(part).text))

function readText(role: TextMessage['role'], content: Json | undefined): TextMessage {
  if (!Array.isArray(content)) return textMessage(role, [asString(content)])
  const attachments = content.filter((part) => !isText(part))
  return textMessage(role, textsOf(content), attachments)
}

function resultOf(item: JsonObject): ToolResult {
  const output = item.output ?? item.tools ?? ''
  const content = Array.isArray(output) && output.every(isText) ? textsOf(output).join('\n\n') : output
  return { id: readCallId(item.call_id ?? item.id), name: null, ok: item.status !== 'failed', content }
}

/** Whether `content` and `tool_calls` say all that an item does. */
function isPlain(item: JsonObject): boolean {
  if (item.id || item.phase || item.namespace) return false
  if (item.role !== 'assistant') return item.type === 'function_call'
  return asArray(item.content).every((part) => isText(part) && asArray(asObject(part).annotations).length === 0)
}

function readTurn(items: JsonObject[]): AssistantMessage {
  const { text, tool_calls } = readItems(items)
  return assistantMessage(text, tool_calls, items.every(isPlain) ? null : { wire: 'openai-responses', message: items })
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
  const messages: Message[] = []
  const turn: JsonObject[] = []
  for (const item of asArray(withoutCacheMarkers(input)).filter(isObject)) {
    const sent = readClientItem(item, turn)
    if (!sent) {
      turn.push(item)
      continue
    }
    if (turn.length > 0) messages.push(readTurn(turn.splice(0)))
    if ('role' in sent) messages.push(sent)
    else addToolResult(messages, sent)
  }
  return turn.length > 0 ? [...messages, readTurn(turn)] : messages
}

function readTool(tool: JsonObject): ToolSpec {
  if (tool.type !== 'function') return serverTool(tool)
  return { name: asString(tool.name), description: asString(tool.description), parameters: tool.parameters ?? null }
}

export function readRequest(_url: URL, body: JsonObject): ModelRequest {
  const { model, instructions, input, tools, stream, previous_response_id, ...options } = body
  const { format, ...text } = asObject(options.text)
  const outputSchema = asObject(format).schema ?? null
  if (outputSchema !== null) delete options.text
  if (outputSchema !== null && Object.keys(text).length > 0) options.text = text
  const thread = asString(options.conversation) || asString(asObject(options.conversation).id)
  const messages = readInput(input)
  if (asString(instructions)) messages.unshift(textMessage('system', [asString(instructions)]))
  return {
    model: asString(model) || null,
    system: takeSystem(messages),
    messages,
    tools: asArray(withoutCacheMarkers(tools)).filter(isObject).map(readTool),
    stream: stream === true,
    outputSchema,
    previous: asString(previous_response_id) || null,
    ...(thread && { thread }),
    options,
  }
}
