import { checkValue } from '../../core/validate.ts'
import { completionResponse } from '../../wire/model/completion.ts'
import { isTransient, ProviderError } from '../../wire/reply/provider-error.ts'
import { isRetryable, missIn, PROVIDER, type Provider, type ProviderLike } from './provider.ts'

/**
 * Asks each provider in turn, moving on only after a retryable error. Every call starts again at the first, whose
 * wire is the chain's `apiSchema`. When all fail, it rejects with the last error.
 *
 * @example
 * await runAgent({ provider: fallback(primary, backup), prompt: 'Say hello.' })
 */
export function fallback(...providers: ProviderLike[]): Provider {
  checkValue('fallback', 'the first argument', providers[0], PROVIDER)
  for (const provider of providers.slice(1)) checkValue('fallback', 'each argument', provider, PROVIDER)
  return {
    apiSchema: providers[0]?.apiSchema,
    async complete(request) {
      let failure: unknown
      for (const provider of providers) {
        request.signal?.throwIfAborted()
        try {
          return completionResponse(await provider.complete(request))
        } catch (error) {
          if (!isRetryable(error) && !isOutage(error)) throw error
          failure = error
        }
      }
      throw failure
    },
  }
}

/** A server that forbids another try with `x-should-retry` speaks only for itself. */
const isOutage = (error: unknown) => error instanceof ProviderError && isTransient(error.kind) && !missIn(error)
