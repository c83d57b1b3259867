// What the wires share in addressing a request, and in recognising its path.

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
  /.*\/v\d+(?:(?:alpha|beta)\d*)?/,
  /.*\/deployments\/[^/]+/,
  /.*\/[\w-]*(?:openai|azure|openrouter|litellm)[\w-]*/,
  /.*\/(?:ai|codex|compat|deepseek|gateway|grok|groq|inference|llm|proxy|serving-endpoints|xai)/,
]

export interface PathPattern {
  test(path: string): boolean
  /** What comes before the endpoint's own words, or `undefined` if the path does not match. */
  baseOf(path: string): string | undefined
}

/**
 * The paths that end in one of `endings`. Words such as "responses" are in an app's own routes too, so what comes before
 * must look like an API's base: nothing, a version, an Azure deployment, or a gateway's name for a provider.
 */
export function afterApiBase(...endings: RegExp[]): PathPattern {
  // Most runs try few of these patterns, so each is built on first use.
  let pattern: RegExp | undefined
  const baseOf = (path: string) => {
    pattern ??= new RegExp(`^(|${anyOf(BASES)})/+(?:${anyOf(endings)})/?$`, 'i')
    return pattern.exec(path)?.[1]
  }
  return { baseOf, test: (path) => baseOf(path) !== undefined }
}

/** The source of a pattern that matches what any of these does. */
export const anyOf = (patterns: RegExp[]): string => patterns.map(({ source }) => source).join('|')
