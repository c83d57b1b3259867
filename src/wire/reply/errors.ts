// Provider errors, in two steps. `readErrorMember` finds what a body reports, and `classify` decides its kind:
//
//   HTTP 429 {"error": {"code": "insufficient_quota", "message": "…"}}
//   -> { code: 'insufficient_quota', status: 429, message: '…' } -> a ProviderError of kind `quota`, not retryable
//
// The status alone is not enough, since vendors use 429 and 400 for errors that need different handling.
import { asArray, asObject, asString, isObject, type Json, type JsonObject } from '../../core/json/values.ts'
import type { ReportedError } from '../contract.ts'
import type { CompletionResponse } from '../model/completion.ts'
import { isRetryableStatus, MISS_PREFIX, ProviderError, type ProviderErrorKind } from './provider-error.ts'

/** The error in an event or body that has an `error` member or is typed as an error, as most vendors send it. */
export function readErrorMember(data: JsonObject, eventName: string | null): ReportedError | undefined {
  const { error } = data
  // Some gateways put an empty `error` in every event.
  const hasError = isObject(error) ? Object.values(error).some(Boolean) : Boolean(error)
  const isError = hasError || eventName === 'error' || data.type === 'error' || data.object === 'error'
  return isError ? describeError(data) : undefined
}

/** Reads the message, code and status from a document that is known to be an error, whatever its shape. */
export function describeError(data: JsonObject): ReportedError {
  const error = isObject(data.error) ? data.error : data
  const message =
    messageIn(error.message) || messageIn(error.Message) || messageIn(error.detail) || messageIn(error.error)
  // OpenRouter's own message is only "Provider returned error".
  const upstream = asString(asObject(error.metadata).raw)
  const names = [error.code, error.type, error.status].map(asString)
  const statuses = [error.status_code, error.code, error.status, data.status].map(Number)
  return {
    message: [message || JSON.stringify(data), upstream].filter(Boolean).join(': '),
    code: names.find((name) => /\D/.test(name) && name !== 'error') ?? null,
    status: statuses.find((status) => status >= 400 && status < 600) ?? impliedStatus(names.join(' ')),
  }
}

/** For a reply whose finish reason is all that tells of its failure. */
export function failedWith(finishReason: string): ReportedError {
  return { message: `The reply ended with the finish reason ${finishReason}.`, code: null, status: null }
}

/** A message, or the problems that a validating server such as FastAPI lists. */
function messageIn(value: Json | undefined): string {
  if (isObject(value)) return messageIn(value.detail ?? value.message)
  if (!Array.isArray(value)) return asString(value)
  return value.map((item) => (isObject(item) ? problem(item) : asString(item))).join('; ')
}

function problem({ loc, msg, message }: JsonObject): string {
  return [asArray(loc).map(asStep).join('.'), asString(msg ?? message)].filter(Boolean).join(': ')
}

const asStep = (step: Json) => (typeof step === 'number' ? step : asString(step))

const IMPLIED: [RegExp, number][] = [
  [/overloaded/, 529],
  [/rate_limit|too_many_requests|insufficient_quota/, 429],
  [/authentication|invalid_api_key/, 401],
  [/billing/, 402],
  [/permission/, 403],
  [/not_found/, 404],
  [/conflict/, 409],
  [/request_too_large/, 413],
  [/timeout/, 504],
  [/invalid|bad_?request|content_filter|content_policy/i, 400],
  [/server_error|api_error/, 500],
]

function impliedStatus(names: string): number | null {
  return IMPLIED.find(([pattern]) => pattern.test(names))?.[1] ?? null
}

const CONTEXT_OVERFLOW =
  /context[_ ](length|window|size|limit)|exceed_context|max_prompt_tokens_exceeded|(prompt|input) (is )?too long|maximum (prompt|input) length|input token count.{0,40}exceeds|too many (input )?tokens|reduce the length of the (messages|prompt)/i
const OUT_OF_CREDIT =
  /insufficient[_ ](quota|balance|credits?|funds)|billing_|credit balance|spend(ing)? (limit|cap)|API usage limits|usage_(limit_reached|not_included)/i
/** Google words a per-minute limit the way OpenAI words an empty account, but then says when to come back. */
const OVER_QUOTA = /exceeded your current quota/i
const DAILY_QUOTA = /"quotaId":\s*"\w*PerDay/
const BAD_KEY = /API[_ ]key[_ ](not valid|invalid|expired)|(invalid|incorrect)[_ ]API[_ ]key/i
/** Google's `RetryInfo` detail. A gateway may quote it inside its own message. */
const RETRY_INFO = /"retryDelay\\*":\s*\\*"(\d+(?:\.\d+)?)s/
const WAIT_IN_MESSAGE = /(?:retry|try again) (?:in|after) (?:(\d+)m)?(\d+(?:\.\d+)?) ?(ms|s)/i

export interface FailedReply {
  status: number
  headers: Record<string, string>
  /** The text that the error was read from. */
  source: string
  partial: CompletionResponse | null
}

/** An error inside a successful reply is judged by the status that it stands for. */
export function classify(reported: ReportedError, reply: FailedReply): ProviderError {
  const status = reply.status >= 300 ? reply.status : reported.status
  const retryAfterMs = waitInHeaders(reply.headers) ?? waitInRetryInfo(reply.source) ?? waitInMessage(reported.message)
  const kind = kindOf(reported, status, retryAfterMs !== null, reply.source)
  const where = reply.status >= 300 ? `HTTP ${reply.status}` : `Error inside an HTTP ${reply.status} reply`
  const message = kind === 'miss' ? reported.message : `${where}: ${reported.message}`
  const advice = reply.headers['x-should-retry']
  // The headers of a 200 were sent before the error happened, so only their "false" counts.
  const retryable = advice === 'false' ? false : (advice === 'true' && reply.status >= 300) || undefined
  const details = { status: status ?? reply.status, retryable, retryAfterMs, partial: reply.partial }
  return new ProviderError(kind, message, details)
}

function kindOf(
  { code, message }: ReportedError,
  status: number | null,
  saysWhen: boolean,
  source: string,
): ProviderErrorKind {
  if (status === 400 && message.startsWith(MISS_PREFIX)) return 'miss'
  const words = `${code ?? ''} ${message}`
  if (status === 402 || OUT_OF_CREDIT.test(words) || DAILY_QUOTA.test(source)) return 'quota'
  if (OVER_QUOTA.test(words) && !saysWhen) return 'quota'
  if (status === 401 || status === 403) return 'auth'
  if (status === 429) return 'rate_limit'
  if (CONTEXT_OVERFLOW.test(words)) return 'context_overflow'
  if (status !== null && !isRetryableStatus(status)) return BAD_KEY.test(words) ? 'auth' : 'request'
  if (status === 408 || status === 504) return 'timeout'
  return status === 503 || status === 529 || /overloaded/i.test(words) ? 'overloaded' : 'server'
}

/** https://www.rfc-editor.org/rfc/rfc9110#field.retry-after */
function waitInHeaders(headers: Record<string, string>): number | null {
  const isNumber = (text = '') => /^\s*\d+(\.\d+)?\s*$/.test(text)
  const { 'retry-after-ms': ms, 'retry-after': after = '', date = '' } = headers
  if (isNumber(ms)) return Math.ceil(Number(ms))
  if (isNumber(after)) return Math.ceil(Number(after) * 1000)
  // The reply's own date is preferred to our clock, so that a recording asks for the same wait on any day.
  const wait = /[a-z]/i.test(after) ? Date.parse(after) - (Date.parse(date) || Date.now()) : Number.NaN
  return Number.isNaN(wait) ? null : Math.max(0, wait)
}

function waitInRetryInfo(source: string): number | null {
  const seconds = RETRY_INFO.exec(source)?.[1]
  return seconds ? Math.ceil(Number(seconds) * 1000) : null
}

function waitInMessage(message: string): number | null {
  const [, minutes = 0, amount, unit] = WAIT_IN_MESSAGE.exec(message) ?? []
  return amount ? Math.ceil(Number(minutes) * 60_000 + Number(amount) * (unit === 'ms' ? 1 : 1000)) : null
}
