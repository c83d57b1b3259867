// Gemini pauses a long reply and gives a token. The same request with that token gets the rest, and the parts are one reply.
import { asArray, isObject } from '../../core/json/values.ts'
import type { CompletionResponse, NativeMessage, Usage } from './completion.ts'

/** Asks until the reply is whole. A server that gives one token twice is getting no further. */
export async function wholeCompletion(
  ask: (token?: string) => Promise<CompletionResponse>,
): Promise<CompletionResponse> {
  let whole = await ask()
  const used = new Set<string>()
  while (whole.continuation_token && !used.has(whole.continuation_token)) {
    used.add(whole.continuation_token)
    whole = joinedParts(whole, await ask(whole.continuation_token))
  }
  return whole
}

export function joinedParts(first: CompletionResponse, next: CompletionResponse): CompletionResponse {
  const providerCalls = [...(first.provider_calls ?? []), ...(next.provider_calls ?? [])]
  const media = [...(first.media ?? []), ...(next.media ?? [])]
  return {
    ...next,
    text: (first.text ?? '') + (next.text ?? '') || null,
    ...(first.answer !== undefined && { answer: next.answer ?? first.answer + (next.text ?? '') }),
    reasoning: (first.reasoning ?? '') + (next.reasoning ?? '') || null,
    tool_calls: [...first.tool_calls, ...next.tool_calls],
    ttft_ms: first.ttft_ms,
    native: first.native && next.native ? joinedNative(first.native, next.native) : (first.native ?? next.native),
    usage: first.usage && next.usage ? addedUp(first.usage, next.usage) : (first.usage ?? next.usage),
    ...(next.usage && { context_usage: next.usage }),
    ...(providerCalls.length > 0 && { provider_calls: providerCalls }),
    ...(media.length > 0 && { media }),
  }
}

/** A native message is a list of steps, or has a list of `parts`. */
function joinedNative({ message: first }: NativeMessage, { wire, message: next }: NativeMessage): NativeMessage {
  if (!isObject(first) || !isObject(next)) return { wire, message: [...asArray(first), ...asArray(next)] }
  return { wire, message: { ...first, ...next, parts: [...asArray(first.parts), ...asArray(next.parts)] } }
}

/** Each part is billed on its own. */
function addedUp(a: Usage, b: Usage): Usage {
  const sum = { ...a }
  for (const counter of Object.keys(a) as (keyof Usage)[]) {
    if (b[counter] !== null) sum[counter] = (a[counter] ?? 0) + b[counter]
  }
  return sum
}
