import { RespoolError } from '../../core/errors.ts'
import type { CompletionResponse } from '../model/completion.ts'

const RETRYABLE = ['transport', 'timeout', 'cut', 'rate_limit', 'overloaded', 'server'] as const

/** `cut` is a reply that ended before the model had finished, and `miss` a request with no recorded reply. */
export type ProviderErrorKind = (typeof RETRYABLE)[number] | 'auth' | 'quota' | 'context_overflow' | 'request' | 'miss'

/** What else is known of a failed call. See the members of `ProviderError`. */
export interface ProviderErrorDetails {
  status?: number | null
  /** By default it follows from the kind. */
  retryable?: boolean | undefined
  retryAfterMs?: number | null
  partial?: CompletionResponse | null
  cause?: unknown
}

/**
 * A model call that failed, classified so that a caller knows whether to try again.
 *
 * @example
 * if (error instanceof ProviderError && error.retryable) await sleep(error.retryAfterMs ?? 1000)
 */
export class ProviderError extends RespoolError {
  override name = 'ProviderError'
  /** What went wrong, in the same words on every wire. */
  readonly kind: ProviderErrorKind
  /** Whether the same request may succeed later. */
  readonly retryable: boolean
  /** The HTTP status, or the one that an error inside a stream stands for. `null` when no reply came. */
  readonly status: number | null
  /** How long the provider asked us to wait. */
  readonly retryAfterMs: number | null
  /** What had arrived before a stream failed. Never act on its tool calls. */
  readonly partial: CompletionResponse | null

  constructor(kind: ProviderErrorKind, message: string, details: ProviderErrorDetails = {}) {
    super(kind === 'miss' ? 'miss' : 'provider', message, 'cause' in details ? { cause: details.cause } : {})
    this.kind = kind
    this.retryable = kind !== 'miss' && (details.retryable ?? isTransient(kind))
    this.status = details.status ?? null
    this.retryAfterMs = details.retryAfterMs ?? null
    this.partial = details.partial ?? null
  }
}

/** Whether errors of a kind tend to pass, whatever a server says of one of them. */
export function isTransient(kind: ProviderErrorKind): boolean {
  return (RETRYABLE as readonly string[]).includes(kind)
}

/** Starts the message of every reply to a cassette miss, which is how a miss is told from a provider's own 400. */
export const MISS_PREFIX = 'respool: '

export function isRetryableStatus(status: number): boolean {
  return status === 408 || status === 409 || status === 429 || status >= 500
}
