import { asObject, asString, type Json, type JsonObject } from '../../../core/json/values.ts'
import { addToolResult, assistantMessage, textMessage } from '../../model/messages.ts'
import type { AssistantMessage, Message, ModelRequest, ToolResult, ToolSpec } from '../../model/request.ts'
import { asJsonSchema } from './openapi-schema.ts'
import { camelKeys, listOf, NO_SIGNATURE, readParts } from './parts.ts'

const partsOf = (content: Json | undefined) =>
  typeof content === 'string' ? [{ text: content }] : listOf(asObject(content).parts)

const textsOf = (parts: JsonObject[]) => parts.map((part) => part.text).filter((text) => typeof text === 'string')

/** The API gives a meaning to two keys of a response: `output` and `error`. */
function resultOf({ id, name, response }: JsonObject): ToolResult {
  const { output, error, ...rest } = asObject(response)
  const isWrapped = Object.keys(rest).length === 0 && (output === undefined) !== (error === undefined)
  return {
    id: asString(id) || null,
    name: asString(name) || null,
    ok: error == null,
    content: (isWrapped ? (output ?? error) : response) ?? null,
  }
}

/** Whether `content` and `tool_calls` say all that a part does. */
function isPlain({ text: _text, functionCall: _call, thought, thoughtSignature, ...rest }: JsonObject): boolean {
  return !thought && (thoughtSignature ?? NO_SIGNATURE) === NO_SIGNATURE && Object.keys(rest).length === 0
}

function readTurn(parts: JsonObject[]): AssistantMessage {
  const { text, tool_calls } = readParts(parts)
  const message = { role: 'model', parts }
  return assistantMessage(text, tool_calls, parts.every(isPlain) ? null : { wire: 'gemini', message })
}

function addUserParts(messages: Message[], parts: JsonObject[]): void {
  const attachments = parts.filter((part) => !part.functionResponse && typeof part.text !== 'string')
  const results = parts.filter((part) => part.functionResponse)
  for (const { functionResponse } of results) addToolResult(messages, resultOf(asObject(functionResponse)))
  if (results.length === 0 || results.length < parts.length)
    messages.push(textMessage('user', textsOf(parts), attachments))
}

/** Google's chat helpers put every streamed chunk in the history as a content of its own. They are one turn. */
function readContents(contents: JsonObject[]): Message[] {
  const turns: { isModel: boolean; parts: JsonObject[] }[] = []
  for (const content of contents) {
    const parts = partsOf(content)
    const isModel = /^(model|assistant)$/i.test(asString(content.role)) && !parts.some((part) => part.functionResponse)
    const last = turns.at(-1)
    if (isModel && last?.isModel) last.parts.push(...parts)
    else turns.push({ isModel, parts })
  }
  const messages: Message[] = []
  for (const { isModel, parts } of turns) {
    if (isModel) messages.push(readTurn(parts))
    else addUserParts(messages, parts)
  }
  return messages
}

function readTools({ functionDeclarations, ...serverSide }: JsonObject): ToolSpec[] {
  return [
    ...listOf(functionDeclarations).map((declared) => ({
      name: asString(declared.name),
      description: asString(declared.description),
      parameters: declared.parametersJsonSchema ?? asJsonSchema(declared.parameters),
    })),
    ...Object.entries(serverSide).map(([name, value]) => ({ name, description: '', parameters: { [name]: value } })),
  ]
}

function takeOutputSchema(options: JsonObject): Json | null {
  const { responseJsonSchema, responseSchema, responseMimeType: _type, ...config } = camelKeys(options.generationConfig)
  const schema = responseJsonSchema ?? asJsonSchema(responseSchema)
  if (schema === null) return null
  if (Object.keys(config).length > 0) options.generationConfig = config
  else delete options.generationConfig
  return schema
}

export function readRequest(url: URL, body: JsonObject): ModelRequest {
  // Code Assist wraps the request, and names the model beside it.
  const { contents, systemInstruction, tools, ...options } = camelKeys(body.request ?? body)
  const [, collection, name] = /\/(models|tunedModels|endpoints)\/([^/]+)(?::|%3A)\w+$/i.exec(url.pathname) ?? []
  const named = collection === 'models' ? name : collection && `${collection}/${name}`
  return {
    model: named || asString(body.model) || null,
    system: textsOf(partsOf(systemInstruction)).join('\n\n') || null,
    messages: readContents(listOf(contents)),
    tools: listOf(tools).flatMap(readTools),
    stream: /streamGenerateContent$/i.test(url.pathname),
    outputSchema: takeOutputSchema(options),
    previous: null,
    options,
  }
}
