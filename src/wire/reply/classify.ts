import type { Failure } from '../contract.ts'
import type { CompletionResponse } from '../model/completion.ts'
import { type FailureKind, isRetryableStatus, MISS_PREFIX, ProviderError } from './provider-error.ts'

const CONTEXT_OVERFLOW =
  /context[_ ](length|window|size|limit)|exceed_context|(prompt|input) (is )?too long|maximum (prompt|input) length|input token count.{0,40}exceeds|too many (input )?tokens|reduce the length of the (messages|prompt)/i
const OUT_OF_CREDIT =
  /insufficient[_ ](quota|balance|credits?|funds)|billing_|credit balance|spend(ing)? (limit|cap)|API usage limits/i
/** Google words a per-minute limit the way OpenAI words an empty account, but then says when to come back. */
const OVER_QUOTA = /exceeded your current quota/i
const DAILY_QUOTA = /"quotaId":\s*"\w*PerDay/
const BAD_KEY = /API[_ ]key[_ ](not valid|invalid|expired)|(invalid|incorrect)[_ ]API[_ ]key/i
const WAIT_IN_MESSAGE = /(?:retry|try again) (?:in|after) (?:(\d+)m)?(\d+(?:\.\d+)?) ?(ms|s)/i

export interface FailedReply {
  status: number
  headers: Record<string, string>
  /** The text that the failure was read from. */
  source: string
  partial: CompletionResponse | null
}

/** An error inside a successful reply is judged by the status that it stands for. */
export function classify(failure: Failure, reply: FailedReply): ProviderError {
  const status = reply.status >= 300 ? reply.status : failure.status
  const retryAfterMs = waitInHeaders(reply.headers) ?? waitInMessage(failure.message)
  const kind = kindOf(failure, status, retryAfterMs !== null, reply.source)
  const where = reply.status >= 300 ? `HTTP ${reply.status}` : `Error inside an HTTP ${reply.status} reply`
  const message = kind === 'miss' ? failure.message : `${where}: ${failure.message}`
  return new ProviderError(kind, message, { status: status ?? reply.status, retryAfterMs, partial: reply.partial })
}

function kindOf({ code, message }: Failure, status: number | null, saysWhen: boolean, source: string): FailureKind {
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

function waitInMessage(message: string): number | null {
  const [, minutes = 0, amount, unit] = WAIT_IN_MESSAGE.exec(message) ?? []
  return amount ? Math.ceil(Number(minutes) * 60_000 + Number(amount) * (unit === 'ms' ? 1 : 1000)) : null
}
