import { isError, RespoolError } from '../../core/errors.ts'
import type { Json } from '../../core/json/values.ts'
import { rule } from '../../core/validate.ts'
import type { CompletionResponse, PartialCompletion } from '../../wire/model/completion.ts'
import type { Message, ToolSpec } from '../../wire/model/request.ts'

/** One model call, in no vendor's terms. */
export interface CompletionRequest {
  /** The system prompt. */
  system?: string | null
  /** The whole history so far. */
  messages: Message[]
  /** The tools that the model may call. */
  tools?: ToolSpec[]
  /** The JSON Schema that the answer must follow. */
  outputSchema?: Json
  /** Cancels the call. */
  signal?: AbortSignal | null
}

/**
 * One model behind one call. It rejects with a `ProviderError` to say whether another try could help.
 *
 * @example
 * const reply = await provider.complete({ messages: [{ role: 'user', content: 'Hi' }] })
 */
export interface Provider {
  /** The wire that it speaks, for the Report. */
  apiSchema?: string
  /** Makes one try at the call. */
  complete(request: CompletionRequest): Promise<CompletionResponse>
}

/** A provider, or a test double that gives only the fields that it cares about. */
export interface ProviderLike {
  apiSchema?: string
  complete(request: CompletionRequest): PartialCompletion | Promise<PartialCompletion>
}

export const PROVIDER = rule(
  'a provider with a `complete` method, as from httpProvider()',
  (value) => typeof (value as Partial<ProviderLike> | undefined)?.complete === 'function',
)

/** The cassette miss that a thrown value is, or wraps as its cause. */
export function missIn(thrown: unknown): RespoolError | undefined {
  const seen = new Set<unknown>()
  for (let error = thrown; isError(error) && !seen.has(error); error = error.cause) {
    if (error instanceof RespoolError && error.code === 'miss') return error
    seen.add(error)
  }
  return undefined
}

/** Any error may say `retryable: true`, as a `ProviderError` does. A miss never is, however it is wrapped. */
export function isRetryable(thrown: unknown): boolean {
  return isError(thrown) && 'retryable' in thrown && thrown.retryable === true && !missIn(thrown)
}
