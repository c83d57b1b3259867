import { RespoolError } from '../../core/errors.ts'

/** The handle fails as `fetch` does. A client on a socket expects the system error underneath, with its code. */
export function asSocketError(error: unknown): Error {
  if (error instanceof RespoolError) return error
  const cause = error instanceof Error ? error.cause : undefined
  if (cause instanceof Error && 'code' in cause) return cause
  return Object.assign(new Error('socket hang up', { cause: error }), { code: 'ECONNRESET' })
}
