import { asArray, asObject, asString, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import type { HttpRequest, Target } from '../../contract.ts'
import { toolArguments } from '../../model/completion.ts'
import { bearer, endpoint } from '../../model/endpoints.ts'
import { addToolResult, compact, contentParts, functionTool, textMessage } from '../../model/messages.ts'
import type { Message, ModelRequest, ToolResult, ToolSpec } from '../../model/request.ts'
import { camelKeys, listOf, readAssistant, readParts, writeAssistant } from './assistant.ts'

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
    if (isModel) messages.push(readAssistant(parts))
    else addUserParts(messages, parts)
  }
  return messages
}

function readTools({ functionDeclarations, ...serverSide }: JsonObject): ToolSpec[] {
  return [
    ...listOf(functionDeclarations).map((it) =>
      functionTool(it, it.parametersJsonSchema ?? asJsonSchema(it.parameters)),
    ),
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

/** By their numbers in Google's `Type`, which its gRPC-style clients send. 0 is unspecified. */
const TYPES = [undefined, 'string', 'number', 'integer', 'boolean', 'array', 'object', 'null']

/** Google's `Schema`, a subset of OpenAPI in protobuf's JSON, as the JSON Schema that says the same. */
function asJsonSchema(sent: Json | undefined): Json {
  if (!isObject(sent)) return sent ?? null
  const schema: JsonObject = { ...camelKeys(sent) }
  const { type, properties, items, anyOf } = schema
  if (typeof type === 'number') schema.type = TYPES[type]
  if (typeof type === 'string') schema.type = TYPES.find((known) => known === type.toLowerCase())
  if (schema.type === undefined) delete schema.type
  if (items) schema.items = asJsonSchema(items)
  if (anyOf) schema.anyOf = asArray(anyOf).map(asJsonSchema)
  if (properties) {
    const members = Object.entries(asObject(properties))
    schema.properties = Object.fromEntries(members.map(([name, member]) => [name, asJsonSchema(member)]))
  }
  // Protobuf writes 64-bit limits as strings, and an enum holds strings whatever its type.
  for (const key in schema) if (/^m(in|ax)[A-Z]/.test(key)) schema[key] = Number(schema[key])
  const isNumeric = schema.type === 'integer' || schema.type === 'number'
  if (isNumeric && schema.enum) schema.enum = asArray(schema.enum).map((it) => (typeof it === 'string' ? +it : it))
  return schema
}

/** The API takes only an object as a call's arguments, so broken ones cannot go back as they came. */
function withObjectArgs(part: JsonObject): JsonObject {
  const call = part.functionCall
  if (!isObject(call) || isObject(call.args ?? {})) return part
  return { ...part, functionCall: { ...call, args: asObject(toolArguments(call.args)) } }
}

function writeContents(messages: Message[], model: string): Json[] {
  let turn: JsonObject[] = []
  return messages.map((message) => {
    if (message.role === 'assistant') {
      turn = writeAssistant(message, !/gemini-[12]\./.test(model) && model.includes('gemini'))
      return { role: 'model', parts: turn.map(withObjectArgs) }
    }
    // There is no role for instructions in mid-conversation.
    if (message.role !== 'tool') return { role: 'user', parts: contentParts(message, (text) => ({ text })) }
    const calls = readParts(turn).tool_calls
    const parts = message.results.map(({ id, name, ok, content }, i) => ({
      functionResponse: {
        // An id that the harness made up for a call without one means nothing to the API.
        ...(id && calls[i]?.id !== null && { id }),
        name: name ?? (calls.find((call) => id && call.id === id) ?? calls[i])?.name ?? '',
        response: ok ? { output: content } : { error: content },
      },
    }))
    return { role: 'user', parts }
  })
}

function writeTools(tools: ToolSpec[]): Json[] {
  const written: JsonObject[] = []
  for (const { name, description, parameters } of tools) {
    const [onlyKey, ...otherKeys] = Object.keys(asObject(parameters))
    const declarations = written.at(-1)?.functionDeclarations
    // `parameters` would take only a subset of OpenAPI, and refuses `additionalProperties` and `$schema`.
    const declared = compact({ name, description, parametersJsonSchema: parameters })
    if (onlyKey === name && otherKeys.length === 0 && name !== 'type') written.push(asObject(parameters))
    else if (Array.isArray(declarations)) declarations.push(declared)
    else written.push({ functionDeclarations: [declared] })
  }
  return written
}

/** Google's SDK takes a bare host and adds the version. Others take the version too, or Vertex's path to a location. */
function pathTo(model: string, baseUrl: string): string {
  const base = URL.parse(baseUrl)
  const path = base?.pathname ?? ''
  const isVertex = base?.hostname.includes('aiplatform') || path.includes('/locations/')
  const version = /\/v\d\w*(\/|$)/.test(path) ? '' : isVertex ? '/v1' : '/v1beta'
  if (model.includes('/')) return `${version}/${model}`
  return `${version}${isVertex && !path.includes('/publishers/') ? '/publishers/google' : ''}/models/${model}`
}

export function credentials(apiKey: string | undefined): Record<string, string> {
  if (!apiKey) return {}
  const isAccessToken = apiKey.startsWith('ya29.')
  return isAccessToken ? bearer(apiKey) : { 'x-goog-api-key': apiKey }
}

export function writeRequest(request: ModelRequest, { baseUrl, apiKey }: Target): HttpRequest {
  const { system, tools, outputSchema, options } = request
  const model = request.model ?? ''
  const url = new URL(endpoint(baseUrl, `${pathTo(model, baseUrl)}:${request.stream ? 'streamG' : 'g'}enerateContent`))
  if (request.stream) url.searchParams.set('alt', 'sse')
  const output = { responseMimeType: 'application/json', responseJsonSchema: outputSchema }
  return {
    url: url.href,
    headers: { 'content-type': 'application/json', ...credentials(apiKey) },
    body: {
      ...(system && { systemInstruction: { parts: [{ text: system }] } }),
      contents: writeContents(request.messages, model),
      ...(tools.length > 0 && { tools: writeTools(tools) }),
      ...options,
      ...(outputSchema !== null && { generationConfig: { ...asObject(options.generationConfig), ...output } }),
    },
  }
}
