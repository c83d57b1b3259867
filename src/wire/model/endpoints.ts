// What the wires share in addressing a request.

/** `path` under a base URL, whose query is kept. */
export function endpoint(baseUrl: string, path: string): string {
  const url = new URL(baseUrl)
  url.pathname = url.pathname.replace(/\/+$/, '') + path
  return url.href
}

export function bearer(apiKey: string | undefined): Record<string, string> {
  return apiKey ? { authorization: `Bearer ${apiKey}` } : {}
}

/** A path without the `/v1` that it starts with, which some SDKs put in the base URL and others in the path. */
export const withoutV1 = (path: string): string => path.replace(/^(?:\/v1)+(?=\/|$)/, '')

const BASES = [
  '',
  /.*\/v\d+(?:(?:alpha|beta)\d*)?/.source,
  /.*\/deployments\/[^/]+/.source,
  /.*\/[\w-]*(?:openai|azure|openrouter|litellm)[\w-]*/.source,
  /.*\/(?:ai|codex|compat|deepseek|gateway|grok|groq|inference|llm|proxy|serving-endpoints|xai)/.source,
]

/**
 * The paths that end in `rest`. Words such as "responses" are in an app's own routes too, so what comes before must
 * look like an API's base: nothing, a version, an Azure deployment, or a gateway's name for a provider.
 * The base is the first group.
 */
export const afterApiBase = (rest: RegExp): RegExp => new RegExp(`^(${BASES.join('|')})/+(?:${rest.source})/?$`, 'i')
