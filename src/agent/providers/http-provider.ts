import { now } from '../../core/clock.ts'
import { isError, messageOf, RespoolError } from '../../core/errors.ts'
import type { JsonObject } from '../../core/json/values.ts'
import { recordingBehind } from '../../engine/replay/play.ts'
import type { Wire } from '../../wire/contract.ts'
import { wholeCompletion } from '../../wire/model/continuation.ts'
import { type WireName, wireNamed } from '../../wire/registry.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import { readTimedCompletion, recordedTtft } from '../../wire/reply/read-reply.ts'
import { modelRequest } from './model-request.ts'
import { type CompletionRequest, missIn, type Provider } from './provider.ts'

/** Where `httpProvider` sends its requests, and how. */
export interface HttpProviderOptions {
  /** The API that the server speaks. */
  wire: WireName
  /** What the vendor's own SDK takes. Default: the vendor's public API. */
  baseUrl?: string
  /** The model's name, as the server knows it. */
  model: string
  /** Never read from the environment. Leave it out when `fetch` signs the request or the server needs no key. */
  apiKey?: string
  /** Default: the global `fetch` at the time of each call. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>
  /** Default true. Without a stream, `ttft_ms` is `null`. */
  stream?: boolean
  /** Added to the wire's own, and replacing them. */
  headers?: Record<string, string>
  /** More members for the request's body, in the vendor's form, such as `temperature`. */
  options?: JsonObject
}

/** A model behind an HTTP API. It makes one try for each call and has no time-out: pass a `signal` for that. */
export function httpProvider(settings: HttpProviderOptions): Provider {
  const wire = wireNamed(settings?.wire)
  const { baseUrl = wire.client.baseUrl } = settings
  // A key read from a file often ends in a newline.
  const apiKey = settings.apiKey?.trim() || undefined
  checkSettings(baseUrl, settings.model, apiKey)
  const credentials = Object.entries(settings.headers ?? {}).filter(([name]) => /auth|key|token/i.test(name))
  const secrets = [apiKey ?? '', ...credentials.map(([, value]) => value.replace(/^(Bearer|Basic) /i, ''))]

  async function ask(request: CompletionRequest, token: string | undefined) {
    const options = { ...settings.options, ...(token && wire.continuation && { [wire.continuation.option]: token }) }
    const written = wire.writeRequest(modelRequest(request, { ...settings, options }), { baseUrl, apiKey })
    const { signal } = request
    signal?.throwIfAborted()
    const extra = Object.entries(settings.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value])
    const headers = { 'content-type': 'application/json', ...written.headers, ...Object.fromEntries(extra) }
    const init = { method: 'POST', headers, body: JSON.stringify(written.body), signal }
    const send = settings.fetch ?? globalThis.fetch
    try {
      const sentAt = now()
      return await readReply(wire, await send(written.url, init), sentAt, signal)
    } catch (error) {
      signal?.throwIfAborted()
      throw withoutSecrets(classified(error, baseUrl), secrets)
    }
  }

  return { apiSchema: wire.name, complete: (request) => wholeCompletion((token) => ask(request, token)) }
}

/** A replay arrives at once, so its time to the first token is the recorded one. */
async function readReply(wire: Wire, response: Response, sentAt: number | null, signal?: AbortSignal | null) {
  const completion = await readTimedCompletion(wire, response, sentAt, signal)
  const recorded = recordingBehind(response)
  return recorded ? { ...completion, ttft_ms: recordedTtft(wire, recorded) } : completion
}

function checkSettings(baseUrl: string, model: string, apiKey: string | undefined): void {
  const url = URL.parse(baseUrl)
  const fail = (problem: string) => new RespoolError('usage', `httpProvider: ${problem}.`)
  if (!url || !/^https?:$/.test(url.protocol)) throw fail('baseUrl must be a URL that starts with http:// or https://')
  if (url.username || url.password) throw fail('baseUrl must not hold credentials. Pass them in apiKey or headers')
  if (typeof model !== 'string' || model === '') throw fail('name the model to call in `model`')
  if (/[^\x20-\x7e]/.test(apiKey ?? '')) throw fail('apiKey has a character that no header can hold. Copy it again')
}

function classified(error: unknown, baseUrl: string): RespoolError {
  const miss = missIn(error)
  if (miss) return miss instanceof ProviderError ? miss : new ProviderError('miss', miss.message, { cause: miss })
  if (error instanceof RespoolError) return error
  const { name, cause } = isError(error) ? error : new Error()
  const reason = cause ? `${messageOf(error)} (${messageOf(cause)})` : messageOf(error)
  const kind = name === 'TimeoutError' ? 'timeout' : 'transport'
  return new ProviderError(kind, `The request to ${new URL(baseUrl).host} failed: ${reason}`, { cause: error })
}

/** A shorter key is a dummy such as `test`, and hiding it inside other words would eat the message. */
const SHORTEST_SECRET = 8

/** Providers quote a wrong key back, and so may a `fetch`. The cause is left behind, as it could hold the key anywhere. */
function withoutSecrets(error: RespoolError, secrets: string[]): RespoolError {
  const hide = (text: string, secret: string) =>
    secret.length >= SHORTEST_SECRET
      ? text.replaceAll(secret, '[key]').replaceAll(encodeURIComponent(secret), '[key]')
      : text.replace(/[\w-]+/g, (word) => (word === secret && /[\d_-]/.test(word) ? '[key]' : word))
  const message = secrets.reduce(hide, error.message)
  if (!(error instanceof ProviderError)) return new RespoolError(error.code, message)
  const { kind, status, retryable, retryAfterMs, partial } = error
  return new ProviderError(kind, message, { status, retryable, retryAfterMs, partial })
}
