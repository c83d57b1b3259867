/** What a provider's prompt cache is keyed on. A request can use it as far as it starts like an earlier one. */
export interface PromptCache {
  /**
   * What comes before the messages, in the order in which the provider reads it: `tools`, `system`, `outputSchema`,
   * and any member of a request's `options` whose change takes all that follows out of the cache.
   */
  order: readonly string[]
  /** The members of the body that a server which holds the history may supply, so that a request need not repeat them. */
  stored?: readonly string[]
}

export const USUAL_CACHE: PromptCache = { order: ['tools', 'system'] }
