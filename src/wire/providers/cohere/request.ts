import { asArray, asObject, asString, type JsonObject } from '../../../core/json/values.ts'
import type { HttpRequest, Target } from '../../contract.ts'
import { bearer, endpoint } from '../../model/endpoints.ts'
import {
  compact,
  joinContent,
  omit,
  readFunctionTool,
  takeSystem,
  withCallIds,
  withSystem,
  writeFunctionTool,
  writeResultContent,
} from '../../model/messages.ts'
import type { Message, ModelRequest } from '../../model/request.ts'
import { readChatMessages } from '../openai-chat/request.ts'
import { readAssistant, writeAssistant } from './assistant.ts'

const READ = ['model', 'messages', 'tools', 'stream']

export function readRequest(_url: URL, body: JsonObject): ModelRequest {
  const messages = readChatMessages(body.messages, readAssistant)
  const outputSchema = asObject(body.response_format).json_schema ?? null
  return {
    model: asString(body.model) || null,
    system: takeSystem(messages),
    messages,
    tools: asArray(body.tools).map(readFunctionTool),
    stream: body.stream === true,
    outputSchema,
    previous: null,
    options: omit(body, outputSchema === null ? READ : [...READ, 'response_format']),
  }
}

export function writeRequest(request: ModelRequest, { baseUrl, apiKey }: Target): HttpRequest {
  const { model, system, stream, outputSchema: schema } = request
  const messages = withSystem(system, withCallIds(request.messages)).flatMap(writeMessage)
  const optional = compact({
    tools: request.tools.map(writeFunctionTool),
    response_format: schema === null ? null : { type: 'json_object', json_schema: schema },
  })
  return {
    // Cohere's SDK takes the host, and the AI SDK the host with `/v2`.
    url: endpoint(baseUrl, /[^/]\/v2\/?$/.test(baseUrl) ? '/chat' : '/v2/chat'),
    headers: { 'content-type': 'application/json', ...bearer(apiKey) },
    body: { model, messages, ...optional, stream, ...request.options },
  }
}

function writeMessage(message: Message): JsonObject[] {
  if (message.role === 'assistant') return [writeAssistant(message)]
  if (message.role !== 'tool') return [{ role: message.role, content: joinContent(message) }]
  return message.results.map(({ id, content }) => ({
    role: 'tool',
    tool_call_id: id,
    content: writeResultContent(content, ['text', 'document']),
  }))
}
