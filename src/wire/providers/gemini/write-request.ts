import { asObject, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import type { HttpRequest, Target } from '../../contract.ts'
import { toolArguments } from '../../model/completion.ts'
import { bearer, compact, endpoint } from '../../model/messages.ts'
import type { AssistantMessage, Message, ModelRequest, ToolSpec } from '../../model/request.ts'
import { listOf, NO_SIGNATURE, readParts } from './parts.ts'

function modelParts({ content, tool_calls = [], native }: AssistantMessage, needsSignature: boolean): JsonObject[] {
  if (native?.wire === 'gemini') return listOf(asObject(native.message).parts)
  const calls = tool_calls.map(({ id, name, arguments: args }, i) => ({
    functionCall: { ...(id && { id }), name, args },
    ...(needsSignature && i === 0 && { thoughtSignature: NO_SIGNATURE }),
  }))
  return [...(content || calls.length === 0 ? [{ text: content ?? '' }] : []), ...calls]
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
      turn = modelParts(message, !/gemini-[12]\./.test(model) && model.includes('gemini'))
      return { role: 'model', parts: turn.map(withObjectArgs) }
    }
    // There is no role for instructions in mid-conversation.
    if (message.role !== 'tool') {
      const { content, attachments = [] } = message
      const text = content || attachments.length === 0 ? [{ text: content }] : []
      return { role: 'user', parts: [...text, ...attachments] }
    }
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

function credentials(apiKey: string | undefined): Record<string, string> {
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
