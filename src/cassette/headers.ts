// Which of a reply's headers a cassette keeps.
//
//   A model call        only those that clients act on: `content-type`, `retry-after`, `x-should-retry`, …
//   Any other request   all but credentials, the caller's identity, and those of the connection
import { wireOf } from '../wire/registry.ts'
import type { RecordedRequest } from './log.ts'

/** A pattern for a whole header name. Each line lists patterns, with spaces between them. */
const named = (...lines: string[]) => new RegExp(`^(?:${lines.join(' ').replaceAll(' ', '|')})$`)

/** How long to wait before asking again: `retry-after`, `openai-poll-after-ms`, `x-poll-interval`. */
export const isWaitHint = (name: string): boolean => /(?:^|-)(?:retry|poll)-(?:after|interval)(?:-ms)?$/.test(name)

const ACTED_ON = named(
  'content-type content-disposition content-range link location operation-location www-authenticate',
  'mcp-protocol-version mcp-session-id x-amzn-errortype x-goog-upload-status x-goog-upload-url x-should-retry',
  'x-amzn-bedrock-(?:content-type|.*-token-count)',
)

/** These describe one connection, and end with it. */
export const HOP_BY_HOP = named(
  'connection keep-alive proxy-.* te trailer transfer-encoding upgrade http2-settings alt-svc',
)

const PRIVATE = named(
  'set-cookie2? cookie authorization authentication-info',
  'openai-(?:organization|project) anthropic-(?:organization|workspace)-id x-oauth-client-id',
  'forwarded x-forwarded-for .*(?:client|real|connecting)-ip',
)

/** These tell of one delivery, such as its time, its id and the quota that is left, and not of what was delivered. */
const PER_DELIVERY = named(
  'date age expires via server-timing report-to reporting-endpoints nel content-security-policy(?:-report-only)?',
  '.*(?:request|req|correlation|transaction|activity|trace|span)-?id .*rate-?limit.* .*quota.* .*-token-count',
  'traceparent tracestate traceresponse x-cloud-trace-context x-b3-.* mcp-session-id',
  '.*-(?:time|timer|timing|runtime|duration|latency|elapsed|processing)(?:-ms)?',
  'cf-ray .*cache-status x-cache(?:-.*)? x-served-by x-amz-cf-.* x-amz-id-2 x-amz-apigw-id x-azure-ref x-msedge-ref',
  'x-vercel-(?:id|cache) x-guploader-uploadid source-age',
)

/**
 * A reply's headers once its body is decompressed, as every transport hands it on. A compressed body's length is not
 * known then. Names are in lower case.
 */
export function decodedHeaders(headers: Iterable<[string, string]>, hasBody: boolean): [string, string][] {
  const all = [...headers].map(([name, value]): [string, string] => [name.toLowerCase(), value])
  const isCompressed = hasBody && all.some(([name, value]) => name === 'content-encoding' && value !== 'identity')
  const dropped = ['content-encoding', 'transfer-encoding', ...(isCompressed ? ['content-length'] : [])]
  return all.filter(([name]) => !dropped.includes(name))
}

/** What is stored of `headers`, which come from `decodedHeaders`. The names in `extra` are always kept. */
export function keptHeaders(
  request: Pick<RecordedRequest, 'method' | 'url'>,
  headers: [string, string][],
  extra: readonly string[] = [],
): Record<string, string> {
  const ofConnection = headers.flatMap(([name, value]) =>
    name === 'connection' ? value.toLowerCase().split(/ *, */) : [],
  )
  const isKept = wireOf(request)
    ? (name: string) => ACTED_ON.test(name) || isWaitHint(name)
    : (name: string) => !HOP_BY_HOP.test(name) && !PRIVATE.test(name) && !ofConnection.includes(name)
  const kept = Map.groupBy(
    headers.filter(([name]) => isKept(name) || extra.some((it) => it.toLowerCase() === name)),
    ([name]) => name,
  )
  return Object.fromEntries([...kept].map(([name, lines]) => [name, lines.map(([, value]) => value).join(', ')]))
}

/**
 * The stored headers that say whether two recordings got the same reply. A body's length is left out when there is a
 * body to compare, since it changes with the value of a placeholder.
 */
export function lastingHeaders(headers: Record<string, string>, hasBody: boolean): Record<string, string> {
  const isLasting = (name: string) => !PER_DELIVERY.test(name) && !(hasBody && name === 'content-length')
  return Object.fromEntries(Object.entries(headers).filter(([name]) => isLasting(name)))
}
