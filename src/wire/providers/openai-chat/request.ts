import { asArray, asObject, asString, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import type { HttpRequest, Target } from '../../contract.ts'
import { bearer, endpoint } from '../../model/endpoints.ts'
import {
  addToolResult,
  compact,
  hasFailed,
  joinContent,
  jsonText,
  omit,
  readCallId,
  readFunctionTool,
  readResultContent,
  readTextMessage,
  takeSystem,
  withCallIds,
  withoutCacheMarkers,
  withSystem,
  writeFunctionTool,
  writeResultContent,
} from '../../model/messages.ts'
import type { Message, ModelRequest } from '../../model/request.ts'
import { readAssistant, writeAssistant } from './assistant.ts'

const DEPLOYMENT = /\/openai\/deployments\/([^/]+)/
const READ = ['model', 'messages', 'tools', 'functions', 'stream', 'cache_control']

export function readRequest(url: URL, body: JsonObject): ModelRequest {
  const messages = readChatMessages(withoutCacheMarkers(body.messages), readAssistant)
  const tools = [...asArray(body.tools), ...asArray(body.functions).map((definition) => ({ function: definition }))]
  const outputSchema = asObject(asObject(body.response_format).json_schema).schema ?? null
  return {
    model: asString(body.model) || (DEPLOYMENT.exec(url.pathname)?.[1] ?? null),
    system: takeSystem(messages),
    messages,
    tools: tools.map(withoutCacheMarkers).map(readFunctionTool),
    stream: body.stream === true,
    outputSchema,
    previous: null,
    options: omit(body, outputSchema === null ? READ : [...READ, 'response_format']),
  }
}

/** Reads a list of messages in this wire's form, which Cohere's follows in all but the assistant's turns. */
export function readChatMessages(sent: Json | undefined, readTurn: typeof readAssistant): Message[] {
  const messages: Message[] = []
  for (const message of asArray(sent).filter(isObject)) {
    const { role, content } = message
    if (role === 'assistant') messages.push(readTurn(message))
    else if (role === 'tool' || role === 'function') {
      const [id, name] = [readCallId(message.tool_call_id), asString(message.name) || null]
      addToolResult(messages, { id, name, ok: !hasFailed(message), content: readResultContent(content) })
    } else messages.push(readTextMessage(role, content))
  }
  return messages
}

export function writeRequest(request: ModelRequest, { baseUrl, apiKey }: Target): HttpRequest {
  const url = endpoint(baseUrl, '/chat/completions')
  const { model, system, stream, outputSchema: schema } = request
  const messages: Json[] = []
  for (const message of withSystem(system, withCallIds(request.messages)))
    messages.push(...writeMessage(message, asObject(messages.at(-1))))
  const settings = compact({
    tools: request.tools.map(writeFunctionTool),
    response_format: schema === null ? null : { type: 'json_schema', json_schema: { name: 'answer', schema } },
    stream: stream || null,
    // OpenAI streams no usage unless asked.
    stream_options: stream ? { include_usage: true } : null,
  })
  // Azure's deployments take a key in a header of their own, and a bearer token only from Entra ID, as a JWT.
  const isAzureKey = apiKey && DEPLOYMENT.test(url) && !apiKey.startsWith('eyJ')
  return {
    url,
    headers: { 'content-type': 'application/json', ...(isAzureKey ? { 'api-key': apiKey } : bearer(apiKey)) },
    body: { ...compact({ model }), messages, ...settings, ...request.options },
  }
}

function writeMessage(message: Message, before: JsonObject): JsonObject[] {
  if (message.role === 'assistant') return [writeAssistant(message)]
  if (message.role !== 'tool') return [{ role: message.role, content: joinContent(message) }]
  return message.results.map(({ id, name, content }) =>
    before.function_call && !before.tool_calls
      ? { role: 'function', name, content: jsonText(content) }
      : { role: 'tool', tool_call_id: id, content: writeResultContent(content, ['text', 'image_url', 'file']) },
  )
}
