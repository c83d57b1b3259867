import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from '../../../core/json/values.ts'
import type { Fragment } from '../../contract.ts'
import { type CompletionResponse, completionResponse, type Usage } from '../../model/completion.ts'
import { readBlocks } from './blocks.ts'

function readUsage(usage: JsonObject): Partial<Usage> | null {
  const [input, output] = [asNumber(usage.inputTokens), asNumber(usage.outputTokens)]
  if (input === null && output === null) return null
  const [read, written] = [asNumber(usage.cacheReadInputTokens), asNumber(usage.cacheWriteInputTokens)]
  return {
    prompt_tokens: (input ?? 0) + (read ?? 0) + (written ?? 0),
    completion_tokens: output ?? 0,
    cache_read_tokens: read,
    cache_write_tokens: written,
  }
}

/** A Converse reply names neither itself nor its model. */
export function completionFrom(content: JsonObject[], { usage, stopReason }: JsonObject): CompletionResponse {
  return completionResponse({
    ...readBlocks(content),
    usage: readUsage(asObject(usage)),
    finish_reason: asString(stopReason),
    native: content.length > 0 ? { wire: 'bedrock-converse', message: { role: 'assistant', content } } : null,
  })
}

export function readReply(body: JsonObject): CompletionResponse | undefined {
  const { message } = asObject(body.output)
  if (!isObject(message) && !body.stopReason) return undefined
  return completionFrom(asArray(asObject(message).content).filter(isObject), body)
}

export function stopReason({ finish_reason, tool_calls }: CompletionResponse): string | null {
  if (finish_reason === 'end_turn' && tool_calls.length > 0) return 'tool_use'
  if (finish_reason === 'model_context_window_exceeded') return 'max_tokens'
  return finish_reason === 'guardrail_intervened' || finish_reason === 'content_filtered' ? 'refusal' : finish_reason
}

export function fragments(data: JsonObject): Fragment[] {
  const { text, toolUse, reasoningContent } = asObject(data.delta)
  const input = `input:${data.contentBlockIndex}`
  // One answer may run over several blocks, as it does around citations.
  if (typeof text === 'string') return [{ channel: 'text', path: ['delta', 'text'] }]
  if (typeof asObject(toolUse).input === 'string') return [{ channel: input, path: ['delta', 'toolUse', 'input'] }]
  if (typeof asObject(reasoningContent).text !== 'string') return []
  return [{ channel: 'reasoning', path: ['delta', 'reasoningContent', 'text'] }]
}
