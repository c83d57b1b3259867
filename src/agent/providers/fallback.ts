import { RespoolError } from '../../core/errors.ts'
import { completionResponse } from '../../wire/model/completion.ts'
import { isRetryable, type Provider, type ProviderLike } from './provider.ts'

/**
 * Asks each provider in turn, moving on only after a retryable error. Every call starts again at the first, whose
 * wire is the chain's `apiSchema`. When all fail, it rejects with the last error.
 */
export function fallback(...providers: ProviderLike[]): Provider {
  if (providers.length === 0 || providers.some((provider) => typeof provider?.complete !== 'function')) {
    throw new RespoolError('usage', 'fallback takes one or more providers, as in fallback(primary, backup).')
  }
  return {
    apiSchema: providers[0]?.apiSchema,
    async complete(request) {
      let failure: unknown
      for (const provider of providers) {
        request.signal?.throwIfAborted()
        try {
          return completionResponse(await provider.complete(request))
        } catch (error) {
          if (!isRetryable(error)) throw error
          failure = error
        }
      }
      throw failure
    },
  }
}
