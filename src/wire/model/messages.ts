// What the wires share in reading and writing messages and tools.
import { asArray, asObject, asString, isObject, type Json, type JsonObject } from '../../core/json/values.ts'
import type { NativeMessage, ToolCall } from './completion.ts'
import type { AssistantMessage, Message, TextMessage, ToolResult, ToolSpec } from './request.ts'

export function omit(object: JsonObject, keys: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)))
}

/** A copy without the members that are `undefined`, `null`, `""` or `[]`. */
export function compact(object: JsonObject): JsonObject {
  const says = (value: Json | undefined) => (Array.isArray(value) ? value.length > 0 : value != null && value !== '')
  return Object.fromEntries(Object.entries(object).filter(([, value]) => says(value)))
}

const CACHE_MARKERS = ['cache_control', 'prompt_cache_breakpoint', 'copilot_cache_control']
/** The members that hold nested blocks. Anywhere else, as in a tool's arguments, `cache_control` is the user's data. */
const NESTING = ['content', 'source', 'tool_calls', 'tool_references']

/** A message, block or tool (or a list of them) without its prompt-cache markers. */
export function withoutCacheMarkers(value: Json | undefined): Json {
  if (Array.isArray(value)) return value.map(withoutCacheMarkers)
  if (!isObject(value)) return value ?? null
  const bare = omit(value, CACHE_MARKERS)
  for (const key of NESTING) if (bare[key] !== undefined) bare[key] = withoutCacheMarkers(bare[key])
  return bare
}

/** Content that is a string or a list of `{ type: 'text', text }` and other parts, as its texts and those other parts. */
export function splitContent(content: Json | undefined): { texts: string[]; others: Json[] } {
  const texts: string[] = []
  const others: Json[] = []
  for (const part of Array.isArray(content) ? content : [content]) {
    if (typeof part === 'string') texts.push(part)
    else if (asObject(part).type === 'text') texts.push(asString(asObject(part).text))
    else if (part != null) others.push(part)
  }
  return { texts, others }
}

export function textMessage(role: TextMessage['role'], texts: string[], attachments: Json[] = []): TextMessage {
  return { role, content: texts.join('\n\n'), ...(attachments.length > 0 && { attachments }) }
}

/** A message whose content `splitContent` can read. Every role that gives no instructions is the user's. */
export function readTextMessage(role: Json | undefined, content: Json | undefined): TextMessage {
  const { texts, others } = splitContent(content)
  return textMessage(role === 'system' || role === 'developer' ? 'system' : 'user', texts, others)
}

export const textPart = (text: string): JsonObject => ({ type: 'text', text })

/** A message as a list of parts. Beside attachments, an empty text is left out. */
export function contentParts({ content, attachments = [] }: TextMessage, partOf = textPart): Json[] {
  return content === '' && attachments.length > 0 ? attachments : [partOf(content), ...attachments]
}

/** The inverse of `splitContent`: a string where that is enough. */
export function joinContent(message: TextMessage): Json {
  return message.attachments?.length ? contentParts(message) : message.content
}

/** Leaves out what is empty, so that equal turns are equal objects. */
export function assistantMessage(text: string, calls: ToolCall[], native: NativeMessage | null): AssistantMessage {
  return {
    role: 'assistant',
    content: text || null,
    ...(calls.length > 0 && { tool_calls: calls }),
    ...(native && { native }),
  }
}

/** Whether the `status` of a tool's result marks a failure. Vendors and gateways use both words. */
export const hasFailed = ({ status }: JsonObject): boolean => status === 'failed' || status === 'error'

/** Adds to the results of the last assistant turn, and looks up the tool's name there if the result has none. */
export function addToolResult(messages: Message[], result: ToolResult): void {
  let last = messages.at(-1)
  if (last?.role !== 'tool') {
    last = { role: 'tool', results: [] }
    messages.push(last)
  }
  const calls = messages.findLast((message) => message.role === 'assistant')?.tool_calls ?? []
  const call = result.id === null ? calls[last.results.length] : calls.find(({ id }) => id === result.id)
  last.results.push({ ...result, name: result.name ?? call?.name ?? null })
}

/**
 * Reads a history that is one flat list, in which each run of the model's items is one turn.
 * `readClientItem` gives `undefined` for an item of the model's, and `null` for one that says nothing to the model.
 */
export function readItemList(
  items: JsonObject[],
  readClientItem: (item: JsonObject, turn: JsonObject[]) => TextMessage | ToolResult | null | undefined,
  readAssistant: (turn: JsonObject[]) => AssistantMessage,
): Message[] {
  const messages: Message[] = []
  const turn: JsonObject[] = []
  for (const item of items) {
    const sent = readClientItem(item, turn)
    if (sent === undefined) {
      turn.push(item)
      continue
    }
    if (turn.length > 0) messages.push(readAssistant(turn.splice(0)))
    if (sent === null) continue
    if ('role' in sent) messages.push(sent)
    else addToolResult(messages, sent)
  }
  return turn.length > 0 ? [...messages, readAssistant(turn)] : messages
}

/** Takes the leading system messages off the list, and gives them as one text. */
export function takeSystem(messages: Message[]): string | null {
  const texts: string[] = []
  for (let first = messages[0]; first?.role === 'system'; first = messages[0]) {
    texts.push(first.content)
    messages.shift()
  }
  return texts.join('\n\n') || null
}

/** The inverse of `takeSystem`. */
export function withSystem(system: string | null, messages: Message[]): Message[] {
  return system ? [{ role: 'system', content: system }, ...messages] : messages
}

/** Tool arguments or a tool's result, for wires that carry them as text. */
export function jsonText(value: Json | undefined): string {
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '')
}

/** A tool result's content: one text if all its parts are text, and otherwise the list of parts as it was sent. */
export function readResultContent(content: Json | undefined): Json {
  const { texts, others } = splitContent(content)
  return others.length > 0 ? (content ?? '') : texts.join('\n\n')
}

/** A list of the vendor's own parts, which have one of these `types`, is sent as it is. Any other value is text. */
export function writeResultContent(content: Json, types: readonly string[]): Json {
  const parts = asArray(content).map((part) => asString(asObject(part).type))
  const areParts = parts.every((type) => types.includes(type)) && parts.some((type) => type !== 'text')
  return areParts ? content : jsonText(content)
}

const STAND_IN_ID = 'call_without_id_'

/** For wires that insist on ids: a call that came without one is paired with its result by position. */
export function withCallIds(messages: Message[]): Message[] {
  let ids: string[] = []
  return messages.map((message, at) => {
    if (message.role === 'tool') {
      return {
        ...message,
        results: message.results.map((result, i) => ({ ...result, id: result.id ?? ids[i] ?? null })),
      }
    }
    if (message.role !== 'assistant') return message
    const next = messages[at + 1]
    const results = next?.role === 'tool' ? next.results : []
    const calls = (message.tool_calls ?? []).map((call, i) => ({
      ...call,
      id: call.id ?? results[i]?.id ?? `${STAND_IN_ID}${at}_${i}`,
    }))
    ids = calls.map(({ id }) => id)
    return { ...message, tool_calls: calls }
  })
}

/** The blocks of a native message, with the ids that `withCallIds` gave its `calls` in the member `key`. */
export function withIdsOf(
  calls: ToolCall[],
  blocks: Json[],
  key: string,
  isCall: (block: JsonObject) => boolean,
): JsonObject[] {
  let seen = 0
  return blocks.map(asObject).map((it) => (isCall(it) ? { ...it, [key]: calls[seen++]?.id ?? it[key] } : it))
}

/** `null` for an id that is missing, or that `withCallIds` made up. */
export function readCallId(id: Json | undefined): string | null {
  return typeof id === 'string' && id !== '' && !id.startsWith(STAND_IN_ID) ? id : null
}

/** A JSON function. Wires agree on the members for its name and description, and not on where its schema is. */
export function functionTool({ name, description }: JsonObject, parameters: Json = null): ToolSpec {
  return { name: asString(name), description: asString(description), parameters }
}

/** A tool that is not a JSON function, such as a web search that the provider runs. */
export function serverTool(definition: JsonObject): ToolSpec {
  const type = asString(definition.type)
  return {
    name: asString(definition.name ?? asObject(definition[type]).name) || type,
    description: '',
    parameters: definition,
  }
}

const SCHEMA_TYPES = ['', 'object', 'array', 'string', 'number', 'integer', 'boolean', 'null']

export function isServerTool(tool: ToolSpec): boolean {
  return !SCHEMA_TYPES.includes(asString(asObject(tool.parameters).type).toLowerCase())
}

// Tool definitions in the form that OpenAI's chat API introduced and Ollama shares.

export function readFunctionTool(tool: Json): ToolSpec {
  const definition = asObject(tool).function
  return isObject(definition) ? functionTool(definition, definition.parameters) : serverTool(asObject(tool))
}

export function writeFunctionTool(tool: ToolSpec): Json {
  if (isServerTool(tool)) return tool.parameters
  const { name, description, parameters } = tool
  return { type: 'function', function: compact({ name, description, parameters }) }
}
