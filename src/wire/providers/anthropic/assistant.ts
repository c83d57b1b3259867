// An assistant turn, which has one shape in a reply and in the history of a later request.

import { asObject, asString, isObject, type Json, type JsonObject, jsonEqual } from '../../../core/json/values.ts'
import { type ToolCall, toolArguments } from '../../model/completion.ts'
import { assistantMessage, readCallId, withIdsOf } from '../../model/messages.ts'
import type { AssistantMessage } from '../../model/request.ts'

/** `native` is set only when the text and the calls are not the whole message. */
export function readAssistant(content: Json | undefined): AssistantMessage {
  const all = Array.isArray(content) ? content.filter(isObject) : [{ type: 'text', text: asString(content) }]
  // The API sends empty text blocks, and refuses to take them back.
  const blocks: JsonObject[] = all.filter((block) => block.type !== 'text' || block.text)
  const text = joinBlocks(blocks, 'text')
  const calls = blocks.flatMap((block) => callOf(block) ?? [])
  const sendable = blocks.map(sendableBlock)
  const isPlain = jsonEqual(sendable, plainBlocks(text, calls))
  const message = { role: 'assistant', content: sendable }
  return assistantMessage(text, calls, isPlain ? null : { wire: 'anthropic', message })
}

/** The call that a block asks the client to run, if it is one. */
export function callOf({ type, id, name, input }: JsonObject): ToolCall | undefined {
  return type === 'tool_use' ? { id: readCallId(id), name: asString(name), arguments: toolArguments(input) } : undefined
}

/** The text of all the blocks of one type, which is also the name of the member that holds it. */
export function joinBlocks(blocks: JsonObject[], type: 'text' | 'thinking'): string {
  return blocks.map((block) => (block.type === type ? asString(block[type]) : '')).join('')
}

/** The API takes only an object as input, so input that was cut short goes back empty. */
function sendableBlock(block: JsonObject): JsonObject {
  const input = 'input' in block ? { input: asObject(toolArguments(block.input)) } : {}
  return { ...block, ...input, ...(block.type === 'tool_use' && { id: readCallId(block.id) }) }
}

function plainBlocks(text: string | null, calls: ToolCall[]): JsonObject[] {
  return [
    ...(text ? [{ type: 'text', text }] : []),
    ...calls.map(({ id, name, arguments: input }) => ({ type: 'tool_use', id, name, input: asObject(input) })),
  ]
}

export function writeAssistant({ content, tool_calls: calls = [], native }: AssistantMessage): JsonObject {
  const blocks = native?.wire === 'anthropic' ? asObject(native.message).content : undefined
  if (!Array.isArray(blocks)) return { role: 'assistant', content: plainBlocks(content, calls) }
  return { role: 'assistant', content: withIdsOf(calls, blocks, 'id', ({ type }) => type === 'tool_use') }
}
