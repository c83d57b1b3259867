import { asNumber, asString, type JsonObject } from '../../../core/json/values.ts'
import type { Encoder, Failure } from '../../contract.ts'
import { readErrorMember } from '../../reply/error-body.ts'

/** The exceptions of the Bedrock Runtime API and their HTTP statuses. */
const STATUSES = new Map([
  ['ValidationException', 400],
  ['ServiceQuotaExceededException', 400],
  ['UnrecognizedClientException', 401],
  ['AccessDeniedException', 403],
  ['ResourceNotFoundException', 404],
  ['ModelTimeoutException', 408],
  ['ModelErrorException', 424],
  ['ThrottlingException', 429],
  ['ModelNotReadyException', 429],
  ['InternalServerException', 500],
  ['ServiceUnavailableException', 503],
  // Its own status is 424, but the API's documentation says to retry.
  ['ModelStreamErrorException', 500],
])

/** In a stream the event's name is the exception. Over HTTP a header holds it, and the body has only a message. */
export function readFailure(data: JsonObject, eventName: string | null): Failure | undefined {
  const type = eventName?.endsWith('Exception') ? eventName : asString(data.__type).replace(/.*#/, '')
  const message = asString(data.message) || asString(data.Message)
  if (!type && (!message || data.output)) return readErrorMember(data, eventName)
  const code = type.charAt(0).toUpperCase() + type.slice(1)
  return {
    message: message || asString(data.originalMessage) || code,
    code: code || null,
    status: asNumber(data.originalStatusCode) ?? STATUSES.get(code) ?? null,
  }
}

function exceptionFor(status: number): string {
  const exact = [...STATUSES].find(([, known]) => known === status)?.[0]
  return exact ?? (status === 529 ? exceptionFor(503) : exceptionFor(status >= 500 ? 500 : 400))
}

export const httpError: Encoder['httpError'] = (status, message) => ({
  headers: { 'x-amzn-errortype': exceptionFor(status) },
  body: { message },
})

const IN_STREAM = /^(Validation|Throttling|InternalServer|ServiceUnavailable)/

export const streamError: Encoder['streamError'] = (status, message) => {
  const type = exceptionFor(status)
  if (IN_STREAM.test(type)) {
    return { name: type.charAt(0).toLowerCase() + type.slice(1), data: JSON.stringify({ message }) }
  }
  return { name: 'modelStreamErrorException', data: JSON.stringify({ message, originalStatusCode: status }) }
}
