import type { Wire } from '../../wire/contract.ts'
import { wireOf } from '../../wire/registry.ts'
import { MISS_PREFIX } from '../../wire/reply/provider-error.ts'
import type { Call } from '../call.ts'

/** Every SDK shows a 400 at once, where it would retry a 5xx or a thrown error. With a `wire`, it has that vendor's shape. */
export function refusal(reason: string, wire?: Wire): Response {
  const message = MISS_PREFIX + reason
  const shaped = wire?.encoder.httpError(400, message)
  const body = shaped?.body ?? { type: 'error', error: { type: 'invalid_request_error', message } }
  return Response.json(body, { status: 400, headers: { ...shaped?.headers, 'x-should-retry': 'false' } })
}

/**
 * It is short because a sub-agent's failure ends up in its parent's next prompt.
 * The whole explanation comes when the cassette is closed.
 */
export function missReply(call: Call, headline: string): Response {
  return refusal(`no recorded reply. ${headline}.`, wireOf(call))
}

/** For marked side traffic that was never recorded. What is sent is taken, but what is asked for cannot be made up. */
export function unrecordedSideReply({ method }: Call): Response {
  return method === 'GET' ? refusal('no reply was recorded for this side traffic.') : Response.json({})
}
