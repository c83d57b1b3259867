import type { Json, JsonObject } from '../../core/json/values.ts'
import type { NativeMessage, ToolCall } from './completion.ts'

/** `system` is for instructions in the middle of a conversation. Leading ones are the request's `system`. */
export interface TextMessage {
  role: 'user' | 'system'
  content: string
  /** Parts that are not text (images, files), in the vendor's form. */
  attachments?: Json[]
}

export interface AssistantMessage {
  role: 'assistant'
  content: string | null
  tool_calls?: ToolCall[]
  /** Sent in place of `content` and `tool_calls` when it belongs to the wire in use. */
  native?: NativeMessage | null
}

export interface ToolResult {
  /** The id of the call that this answers. `null` on wires that pair them by name and order. */
  id: string | null
  /** The tool's name, looked up from the call where the wire does not repeat it. */
  name: string | null
  /** False only where the wire marks a failure. */
  ok: boolean
  /** Text, or the JSON value on wires that carry one. */
  content: Json
}

/** All the results that follow one assistant turn. */
export interface ToolMessage {
  role: 'tool'
  results: ToolResult[]
}

export type Message = TextMessage | AssistantMessage | ToolMessage

export interface ToolSpec {
  name: string
  description: string
  /** JSON Schema. For a server-side tool, its whole definition. */
  parameters: Json
}

/** A request body in no vendor's terms, without cache markers. */
export interface ModelRequest {
  model: string | null
  system: string | null
  messages: Message[]
  tools: ToolSpec[]
  stream: boolean
  /** The JSON Schema that the answer must follow. */
  outputSchema: Json | null
  /** The id of an earlier reply, when the server holds the history and `messages` has only what is new. */
  previous: string | null
  /** Names a history that the server holds, and adds each request and reply to. It is among `options` too. */
  thread?: string
  /** Every other member of the body, in the vendor's form. */
  options: JsonObject
}
