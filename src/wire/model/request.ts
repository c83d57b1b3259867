// A request to a model in no vendor's terms.
import type { Json, JsonObject } from '../../core/json/values.ts'
import type { NativeMessage, ToolCall } from './completion.ts'

/** A user's message, or instructions in the middle of a conversation. Leading instructions are the request's `system`. */
export interface TextMessage {
  role: 'user' | 'system'
  /** The text parts, joined by blank lines. */
  content: string
  /** Parts that are not text (images, files), in the vendor's form. */
  attachments?: Json[]
}

/** An earlier reply of the model. */
export interface AssistantMessage {
  role: 'assistant'
  /** `null` when the model said nothing. */
  content: string | null
  /** The calls that it made, if any. */
  tool_calls?: ToolCall[]
  /** Sent in place of `content` and `tool_calls` when it belongs to the wire in use. */
  native?: NativeMessage | null
}

/** What one tool call gave. */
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

/** Starts the result of a failed call. Several wires have no flag for that, so a recording shows it by this text. */
export const FAILURE_PREFIX = 'The tool call failed: '

/** Why a call failed, or `undefined` if it did not. */
export function errorIn({ ok, content }: ToolResult): string | undefined {
  if (typeof content !== 'string') return ok ? undefined : JSON.stringify(content)
  if (content.startsWith(FAILURE_PREFIX)) return content.slice(FAILURE_PREFIX.length)
  return ok ? undefined : content
}

/** All the results that follow one assistant turn. */
export interface ToolMessage {
  role: 'tool'
  results: ToolResult[]
}

/** One message of a conversation, in no vendor's terms. */
export type Message = TextMessage | AssistantMessage | ToolMessage

/** A tool that a request offers to the model. */
export interface ToolSpec {
  name: string
  description: string
  /** JSON Schema. For a server-side tool, its whole definition. */
  parameters: Json
}

/** A request body in no vendor's terms, without cache markers. */
export interface ModelRequest {
  /** From the body, or from the URL on wires that put it there. */
  model: string | null
  /** The leading instructions, joined by blank lines. */
  system: string | null
  /** The conversation after those instructions. */
  messages: Message[]
  /** The tools on offer. */
  tools: ToolSpec[]
  /** Whether the reply is to be streamed. */
  stream: boolean
  /** The JSON Schema that the answer must follow. */
  outputSchema: Json | null
  /** The id of an earlier reply, when the server holds the history and `messages` has only what is new. */
  previous: string | null
  /** The id of a conversation that the server stores and extends with each call. It is in `options` too. */
  thread?: string
  /** Every other member of the body, in the vendor's form. */
  options: JsonObject
}
