import { asArray, asObject, asString, isObject, type Json, type JsonObject } from '../../core/json/values.ts'
import type { Failure } from '../contract.ts'

/** The failure in an event or body that has an `error` member or is typed as an error, as most vendors send it. */
export function readErrorMember(data: JsonObject, eventName: string | null): Failure | undefined {
  const { error } = data
  // Some gateways put an empty `error` in every event.
  const hasError = isObject(error) ? Object.values(error).some(Boolean) : Boolean(error)
  const isError = hasError || eventName === 'error' || data.type === 'error' || data.object === 'error'
  return isError ? describeError(data) : undefined
}

/** Makes what it can of a document that is known to be an error. */
export function describeError(data: JsonObject): Failure {
  const error = isObject(data.error) ? data.error : data
  const message = wording(error.message) || wording(error.Message) || wording(error.detail) || wording(error.error)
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

/** A message, or the problems that a validating server such as FastAPI lists. */
function wording(value: Json | undefined): string {
  if (isObject(value)) return wording(value.detail ?? value.message)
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
