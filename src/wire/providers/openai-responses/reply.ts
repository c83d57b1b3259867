import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from '../../../core/json/values.ts'
import type { Failure } from '../../contract.ts'
import { type CompletionResponse, completionResponse, type Usage } from '../../model/completion.ts'
import { describeError, readErrorMember } from '../../reply/error-body.ts'
import { readItems } from './items.ts'

function readUsage(usage: JsonObject): Partial<Usage> | null {
  const [input, output] = [asNumber(usage.input_tokens), asNumber(usage.output_tokens)]
  if (input === null && output === null) return null
  const details = asObject(usage.input_tokens_details)
  const reasoning = asNumber(asObject(usage.output_tokens_details).reasoning_tokens)
  // Some providers count reasoning in the total alone.
  const uncounted = reasoning && usage.total_tokens === (input ?? 0) + (output ?? 0) + reasoning ? reasoning : 0
  return {
    prompt_tokens: input ?? 0,
    completion_tokens: (output ?? 0) + uncounted,
    cache_read_tokens: asNumber(details.cached_tokens),
    cache_write_tokens: asNumber(details.cache_write_tokens),
    reasoning_tokens: reasoning,
  }
}

/** The native message is the list of output items. */
export function completionFrom(response: JsonObject, items: JsonObject[]): CompletionResponse {
  return completionResponse({
    ...readItems(items),
    usage: readUsage(asObject(response.usage)),
    model: asString(response.model),
    finish_reason: asString(asObject(response.incomplete_details).reason) || asString(response.status),
    id: asString(response.id),
    native: items.length > 0 ? { wire: 'openai-responses', message: items } : null,
  })
}

export function readReply(body: JsonObject): CompletionResponse | undefined {
  if (body.object !== 'response' && !Array.isArray(body.output)) return undefined
  return completionFrom(body, asArray(body.output).filter(isObject))
}

/** A failure is an `error` event (flat, or with an `error` member), a failed response, or an HTTP error's body. */
export function readFailure(data: JsonObject, eventName: string | null): Failure | undefined {
  const response = isObject(data.response) ? data.response : data
  const failed = data.type === 'response.failed' || (response.status === 'failed' && !data.type)
  const failure = failed
    ? describeError({ error: response.error ?? 'The response failed, and the provider gave no reason.' })
    : readErrorMember(data, eventName)
  // Codes such as `image_too_large` imply no status, and a second try would end the same way.
  return failure && /image|policy|residency/.test(failure.code ?? '') ? { ...failure, status: 400 } : failure
}

export function stopReason({ finish_reason, tool_calls, refusal }: CompletionResponse): string | null {
  if (finish_reason === 'max_output_tokens') return 'max_tokens'
  if (finish_reason === 'content_filter') return 'refusal'
  if (finish_reason !== 'completed') return finish_reason
  if (tool_calls.length > 0) return 'tool_use'
  return refusal ? 'refusal' : 'end_turn'
}
