// The requests that SDKs and agents are known to make beside their work. A path that an app's own API may well have
// too is listed only with its host.
import { isObject, type Json } from '../core/json/values.ts'

/** A request, whose body is read only if its address leaves a doubt. */
export interface SideRequest {
  method: string
  url: Pick<URL, 'hostname' | 'pathname'>
  body(): { json?: Json; bytes?: Uint8Array }
}

interface Endpoint {
  method: RegExp
  /** Without one, any host fits. So does any path, and any body. */
  host?: RegExp
  path?: RegExp
  body?(body: ReturnType<SideRequest['body']>): boolean
}

interface TelemetryEndpoint extends Endpoint {
  /** What its client takes for success. The default is a 200 with `{}`. */
  reply?(): Response
}

const POST = /^POST$/
const READ = /^(?:GET|HEAD)$/

const json = (status: number, body: Json) => () => Response.json(body, { status })
const emptyProtobuf = () => new Response('', { headers: { 'content-type': 'application/x-protobuf' } })

const OTLP_PATH = /\/v1\/(?:traces|metrics|logs)$/
const OTLP_MEMBER = /^resource_?(?:spans|metrics|logs)$/i
/** Every OTLP export in protobuf opens with field 1, which is a list. */
const OTLP_FIRST_BYTE = 0x0a
const LANGSMITH = /(?:^|\.)smith\.langchain\.com$/

/** Exports of traces, metrics and events, and probes of the connection. No agent acts on their replies. */
const TELEMETRY: TelemetryEndpoint[] = [
  // OpenTelemetry, to any collector
  { method: POST, path: OTLP_PATH, body: ({ bytes }) => bytes?.[0] === OTLP_FIRST_BYTE, reply: emptyProtobuf },
  {
    method: POST,
    path: OTLP_PATH,
    body: ({ json }) => isObject(json) && Object.keys(json).some((key) => OTLP_MEMBER.test(key)),
  },
  // OpenAI's Agents SDK, and Codex
  { method: POST, path: /\/v1\/traces\/ingest$|\/codex\/analytics-events\/events$/ },
  // Claude Code
  { method: POST, path: /\/api\/(?:event_logging\/(?:v\d+\/)?batch|claude_code\/metrics)$/ },
  { method: /^HEAD$/, path: /\/api\/hello$/ },
  { method: READ, path: /^\/(?:api|v1\/oauth)\/hello$/, host: /(?:^|\.)(?:anthropic|claude)\.com$/ },
  // LangSmith, whose client first asks /info how to send batches
  { method: POST, path: /\/runs\/multipart$/, reply: json(202, {}) },
  { method: POST, path: /\/runs(?:\/batch)?$/, host: LANGSMITH, reply: json(202, {}) },
  { method: /^PATCH$/, path: /\/runs\/[^/]+$/, host: LANGSMITH, reply: json(202, {}) },
  { method: READ, path: /^(?:\/api\/v1)?\/info$/, host: LANGSMITH },
  // Langfuse
  { method: POST, path: /\/api\/public\/ingestion$/, reply: json(207, { successes: [], errors: [] }) },
  // Sentry
  { method: POST, path: /\/api\/\d+\/envelope\/$/ },
  { method: POST, path: /^\/api\/\d+\/store\/$/, host: /(?:^|\.)sentry\.io$/ },
  // PostHog
  {
    method: POST,
    path: /^\/(?:batch|capture|e|i\/v\d\/[\w/]+?)\/?$/,
    host: /(?:^|\.)posthog\.com$/,
    reply: json(200, { status: 1 }),
  },
  // Datadog, directly and through its agent
  { method: POST, host: /(?:intake|^trace\.agent)[\w.-]*[.-]datadoghq\.(?:com|eu)$/, reply: json(202, {}) },
  {
    method: POST,
    path: /^\/api\/v\d\/(?:series|distribution_points)$/,
    host: /\.datadoghq\.(?:com|eu)$/,
    reply: json(202, {}),
  },
  { method: /^(?:PUT|POST)$/, path: /^\/v0\.\d\/traces$|\/api\/v2\/(?:llmobs|apmtelemetry)$/ },
  // Statsig
  { method: POST, path: /\/v1\/(?:rgstr|sdk_exception)$/, reply: json(202, { success: true }) },
  { method: POST, path: /^\/v1\/log_event$/, host: /statsig/, reply: json(202, { success: true }) },
  // Segment
  { method: POST, host: /^api\.segment\.io$|^events\.[\w-]+\.segmentapis\.com$/, reply: json(200, { success: true }) },
  // Gemini CLI
  { method: POST, path: /^\/log$/, host: /^play\.googleapis\.com$/ },
]

/** What a program fetches once and then keeps, so that whether a run asks for it depends on the runs before. */
const LOOKUPS: Endpoint[] = [
  // Lists of models, and of their prices
  { method: READ, path: /\/(?:v\d+(?:(?:alpha|beta)\d*)?|openai|codex)\/models\/?$/ },
  { method: READ, path: /\/models(?:\/[^/]+)?$/, host: /^api\.(?:openai|anthropic|deepseek|githubcopilot)\.com$/ },
  { method: READ, path: /^\/api\/tags$/, host: /^(?:localhost|127\.0\.0\.1|ollama\.com)$/ },
  { method: READ, host: /^models\.dev$/ },
  { method: READ, path: /\/model_prices_and_context_window\.json$/ },
  // The plugin directories of Claude Code and Codex
  { method: READ, path: /^\/api\/directory\/server-urls$|^\/backend-api\/plugins\/export\/curated$/ },
  // Tokenizers
  { method: READ, path: /\.tiktoken$|\/(?:tokenizer(?:_config)?\.json|tokenizer\.model|vocab\.bpe)$/ },
  { method: READ, host: /^(?:tiktoken\.pages\.dev|openaipublic\.blob\.core\.windows\.net)$/ },
  // Access tokens
  { method: POST, path: /\/(?:oauth2?(?:\/v[\d.]+)?|openid-connect)\/token$/ },
  { method: POST, path: /\/token$/, host: /^(?:oauth2|sts)\.googleapis\.com$/ },
  {
    method: READ,
    path: /\/copilot_internal\/v\d\/token$|\/service-accounts\/[^/]+\/token$|\/identity\/oauth2\/token$/,
  },
]

const isAt = ({ host, path }: Endpoint, url: SideRequest['url']) =>
  (path?.test(url.pathname) ?? true) && (host?.test(url.hostname) ?? true)

const fits = (endpoint: Endpoint, { method, url, body }: SideRequest) =>
  endpoint.method.test(method) && isAt(endpoint, url) && (endpoint.body?.(body()) ?? true)

/** The reply that a client of telemetry takes for success. */
export function telemetryReply(request: SideRequest): Response {
  return TELEMETRY.find((it) => fits(it, request))?.reply?.() ?? Response.json({})
}

export const isTelemetry = (request: SideRequest): boolean => TELEMETRY.some((it) => fits(it, request))

/** For a caller that has only the address so far. */
export const mayBeTelemetry = (url: URL): boolean => TELEMETRY.some((it) => isAt(it, url))

export const isLookup = (request: SideRequest): boolean => LOOKUPS.some((it) => fits(it, request))
