import { RespoolError } from '../../core/errors.ts'
import type { CompletionResponse } from '../model/completion.ts'

const RETRYABLE = ['transport', 'timeout', 'cut', 'rate_limit', 'overloaded', 'server'] as const

export type ProviderErrorKind = (typeof RETRYABLE)[number] | 'auth' | 'quota' | 'context_overflow' | 'request' | 'miss'

export interface ProviderErrorDetails {
  status?: number | null
  retryAfterMs?: number | null
  partial?: CompletionResponse | null
  cause?: unknown
}

/** A model call that failed, classified so that a caller knows whether to try again. */
export class ProviderError extends RespoolError {
  override name = 'ProviderError'
  readonly kind: ProviderErrorKind
  readonly retryable: boolean
  readonly status: number | null
  /** How long the provider asked us to wait. */
  readonly retryAfterMs: number | null
  /** What had arrived before a stream failed. Never act on its tool calls. */
  readonly partial: CompletionResponse | null

  constructor(kind: ProviderErrorKind, message: string, details: ProviderErrorDetails = {}) {
    super(kind === 'miss' ? 'miss' : 'provider', message, 'cause' in details ? { cause: details.cause } : {})
    this.kind = kind
    this.retryable = (RETRYABLE as readonly string[]).includes(kind)
    this.status = details.status ?? null
    this.retryAfterMs = details.retryAfterMs ?? null
    this.partial = details.partial ?? null
  }
}

/** Starts the message of every reply to a cassette miss, which is how a miss is told from a provider's own 400. */
export const MISS_PREFIX = 'respool: '

export function isRetryableStatus(status: number): boolean {
  return status === 408 || status === 409 || status === 429 || status >= 500
}
