import { asArray, asString, isObject, type JsonObject } from '../../../core/json/values.ts'
import type { HttpRequest, Target } from '../../contract.ts'
import { bearer, endpoint } from '../../model/endpoints.ts'
import {
  addToolResult,
  compact,
  jsonText,
  omit,
  readCallId,
  readFunctionTool,
  takeSystem,
  textMessage,
  withSystem,
  writeFunctionTool,
} from '../../model/messages.ts'
import type { Message, ModelRequest } from '../../model/request.ts'
import { readAssistant, writeAssistant } from './assistant.ts'

const READ = ['model', 'messages', 'tools', 'stream', 'system', 'prompt', 'images']

export const isGenerate = (url: URL | undefined): boolean => /\/generate\/?$/.test(url?.pathname ?? '')

export function readRequest(url: URL, body: JsonObject): ModelRequest {
  const sent = isGenerate(url)
    ? [
        { role: 'system', content: body.system },
        { role: 'user', content: body.prompt, images: body.images },
      ]
    : asArray(body.messages)
  const messages: Message[] = []
  for (const message of sent) if (isObject(message)) addMessage(messages, message)
  const outputSchema = isObject(body.format) ? body.format : null
  return {
    model: asString(body.model) || null,
    system: takeSystem(messages),
    messages,
    tools: asArray(body.tools).map(readFunctionTool),
    // Ollama streams unless it is told not to.
    stream: body.stream !== false,
    outputSchema,
    previous: null,
    options: omit(body, outputSchema ? [...READ, 'format'] : READ),
  }
}

function addMessage(messages: Message[], message: JsonObject): void {
  const { role } = message
  const content = asString(message.content)
  if (role === 'assistant') messages.push(readAssistant(message))
  else if (role === 'tool') {
    const name = asString(message.tool_name ?? message.name) || null
    addToolResult(messages, { id: readCallId(message.tool_call_id), name, ok: true, content })
  } else messages.push(textMessage(role === 'system' ? 'system' : 'user', [content], asArray(message.images)))
}

export function writeRequest(request: ModelRequest, { baseUrl, apiKey }: Target): HttpRequest {
  const { model, system, stream } = request
  const messages = withSystem(system, request.messages).flatMap(writeMessage)
  const optional = compact({ tools: request.tools.map(writeFunctionTool), format: request.outputSchema })
  return {
    // Ollama's SDK takes the host, and community providers the host with `/api`.
    url: endpoint(baseUrl, /[^/]\/api\/?$/.test(baseUrl) ? '/chat' : '/api/chat'),
    headers: { 'content-type': 'application/json', ...bearer(apiKey) },
    body: { model, messages, ...optional, stream, ...request.options },
  }
}

function writeMessage(message: Message): JsonObject[] {
  if (message.role === 'assistant') return [writeAssistant(message)]
  if (message.role !== 'tool') {
    return [{ role: message.role, content: message.content, ...compact({ images: message.attachments }) }]
  }
  return message.results.map(({ id, name, content }) => ({
    role: 'tool',
    content: jsonText(content),
    ...compact({ tool_name: name, tool_call_id: id }),
  }))
}
