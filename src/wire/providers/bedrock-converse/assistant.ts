// An assistant turn, which has one shape in a reply and in the history of a later request.
import { asArray, asObject, asString, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import { type ToolCall, toolArguments } from '../../model/completion.ts'
import { assistantMessage, readCallId } from '../../model/messages.ts'
import type { AssistantMessage } from '../../model/request.ts'

function textOf(block: JsonObject): string {
  const cited = asArray(asObject(block.citationsContent).content)
  return asString(block.text) + cited.map((part) => asString(asObject(part).text)).join('')
}

/** The call that a block asks the client to run, if it is one. */
export function callOf({ toolUse }: JsonObject): ToolCall | undefined {
  if (!isObject(toolUse) || toolUse.type === 'server_tool_use') return undefined
  const id = readCallId(toolUse.toolUseId)
  return { id, name: asString(toolUse.name), arguments: toolArguments(toolUse.input) }
}

/** What the content blocks of one assistant turn say. */
export function readBlocks(blocks: JsonObject[]) {
  return {
    text: blocks.map(textOf).join(''),
    reasoning: blocks.map((block) => asString(asObject(asObject(block.reasoningContent).reasoningText).text)).join(''),
    tool_calls: blocks.flatMap((block) => callOf(block) ?? []),
  }
}

/** `native` is set only when the text and the calls are not the whole message. */
export function readAssistant(content: JsonObject[]): AssistantMessage {
  const { text, tool_calls } = readBlocks(content)
  const isPlain = content.filter((block) => typeof block.text !== 'string').length === tool_calls.length
  const message = { role: 'assistant', content }
  return assistantMessage(text, tool_calls, isPlain ? null : { wire: 'bedrock-converse', message })
}

export const textBlocks = (text: string | null) => (text ? [{ text }] : [])

/** The API takes only an object as a call's input, so broken arguments cannot go back as they came. */
function withObjectInput(block: Json): Json {
  const { toolUse } = asObject(block)
  return isObject(toolUse) && !isObject(toolUse.input) ? { toolUse: { ...toolUse, input: {} } } : block
}

/** Models say "\n\n" before a call, and the API refuses that back. A turn with signed reasoning must not change. */
function withoutBlankText(blocks: Json[]): Json[] {
  const has = (kind: string) => blocks.some((block) => asObject(block)[kind])
  const isBlank = ({ text }: JsonObject) => typeof text === 'string' && text.trim() === ''
  return has('toolUse') && !has('reasoningContent') ? blocks.filter((block) => !isBlank(asObject(block))) : blocks
}

function assistantBlocks({ content, tool_calls = [], native }: AssistantMessage): Json[] {
  if (native?.wire === 'bedrock-converse') return asArray(asObject(native.message).content)
  const calls = tool_calls.map(({ id, name, arguments: input }) => ({ toolUse: { toolUseId: id, name, input } }))
  return [...textBlocks(content), ...calls]
}

export function writeAssistant(message: AssistantMessage): Json[] {
  return withoutBlankText(assistantBlocks(message)).map(withObjectInput)
}
