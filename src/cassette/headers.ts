/** The response headers that clients act on. The rest is noise that changes every time, or may be private. */
const KEPT_HEADERS = new Set([
  'content-type',
  'content-disposition',
  'content-range',
  'link',
  'location',
  'operation-location',
  'retry-after',
  'retry-after-ms',
  'www-authenticate',
  'mcp-protocol-version',
  'mcp-session-id',
  'x-amzn-errortype',
  'x-goog-upload-status',
  'x-goog-upload-url',
  'x-should-retry',
])

/** `extra` holds lower-case names. */
export function keptHeaders(
  headers: Iterable<[string, string]>,
  extra: readonly string[] = [],
): Record<string, string> {
  const named = [...headers].map(([name, value]) => [name.toLowerCase(), value] as const)
  return Object.fromEntries(named.filter(([name]) => KEPT_HEADERS.has(name) || extra.includes(name)))
}
