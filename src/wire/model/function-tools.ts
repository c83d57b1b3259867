// Tool definitions in the form that OpenAI's chat API introduced and Ollama shares.
import { asObject, asString, isObject, type Json } from '../../core/json/values.ts'
import { compact, isServerTool, serverTool } from './messages.ts'
import type { ToolSpec } from './request.ts'

export function readFunctionTool(tool: Json): ToolSpec {
  const definition = asObject(tool).function
  if (!isObject(definition)) return serverTool(asObject(tool))
  const { name, description, parameters = null } = definition
  return { name: asString(name), description: asString(description), parameters }
}

export function writeFunctionTool(tool: ToolSpec): Json {
  if (isServerTool(tool)) return tool.parameters
  const { name, description, parameters } = tool
  return { type: 'function', function: compact({ name, description, parameters }) }
}
