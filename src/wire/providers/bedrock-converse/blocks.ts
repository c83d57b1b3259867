import { asArray, asObject, asString, isObject, type JsonObject } from '../../../core/json/values.ts'
import { type ToolCall, toolArguments } from '../../model/completion.ts'
import { readCallId } from '../../model/messages.ts'

function textOf(block: JsonObject): string {
  const cited = asArray(asObject(block.citationsContent).content)
  return asString(block.text) + cited.map((part) => asString(asObject(part).text)).join('')
}

function callOf({ toolUse }: JsonObject): ToolCall[] {
  if (!isObject(toolUse) || toolUse.type === 'server_tool_use') return []
  const id = readCallId(toolUse.toolUseId)
  return [{ id, name: asString(toolUse.name), arguments: toolArguments(toolUse.input) }]
}

/** What the content blocks of one assistant turn say. */
export function readBlocks(blocks: JsonObject[]) {
  return {
    text: blocks.map(textOf).join(''),
    reasoning: blocks.map((block) => asString(asObject(asObject(block.reasoningContent).reasoningText).text)).join(''),
    tool_calls: blocks.flatMap(callOf),
  }
}
