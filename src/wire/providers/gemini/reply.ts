import { asArray, asObject, type JsonObject, type JsonPath } from '../../../core/json/values.ts'
import type { Fragment } from '../../contract.ts'
import type { CompletionResponse } from '../../model/completion.ts'
import { GeminiAccumulator } from './accumulator.ts'
import { unwrapped } from './parts.ts'

export function readReply(body: JsonObject): CompletionResponse | undefined {
  const { candidates, promptFeedback, usageMetadata } = unwrapped(body)
  if (!Array.isArray(candidates) && !promptFeedback && !usageMetadata) return undefined
  const accumulator = new GeminiAccumulator()
  accumulator.push(body)
  return accumulator.completion()
}

const REFUSALS = /SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII|MODEL_ARMOR/

export function stopReason({ finish_reason, tool_calls, refusal }: CompletionResponse): string | null {
  if (finish_reason === 'STOP') return tool_calls.length > 0 ? 'tool_use' : 'end_turn'
  if (finish_reason === 'MAX_TOKENS') return 'max_tokens'
  return refusal || REFUSALS.test(finish_reason ?? '') ? 'refusal' : finish_reason
}

function fragmentsOfPart(part: JsonObject, channel: string, path: JsonPath, echoes: JsonPath[]): Fragment[] {
  if (typeof part.text === 'string') {
    const text = { channel: `${channel}:${part.thought ? 'thought' : 'text'}`, path: [...path, 'text'] }
    return [echoes.length > 0 ? { ...text, echoes } : text]
  }
  return asArray(asObject(part.functionCall).partialArgs).flatMap((piece, i) => {
    const { stringValue, jsonPath } = asObject(piece)
    if (typeof stringValue !== 'string') return []
    return { channel: `${channel}:${jsonPath}`, path: [...path, 'functionCall', 'partialArgs', i, 'stringValue'] }
  })
}

export function fragments(data: JsonObject): Fragment[] {
  const reply = unwrapped(data)
  const root = reply === data ? ['candidates'] : ['response', 'candidates']
  return asArray(reply.candidates).flatMap((candidate, at) => {
    const { index, content, logprobsResult } = asObject(candidate)
    const echoes = ['topCandidates', 'chosenCandidates']
      .filter((name) => Array.isArray(asObject(logprobsResult)[name]))
      .map((name) => [...root, at, 'logprobsResult', name])
    return asArray(asObject(content).parts).flatMap((part, i) =>
      fragmentsOfPart(asObject(part), String(index ?? 0), [...root, at, 'content', 'parts', i], echoes),
    )
  })
}
