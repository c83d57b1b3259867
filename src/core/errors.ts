import { types } from 'node:util'

/** What kind of problem a `RespoolError` reports. */
export type ErrorCode =
  /** A wrong option, flag or argument. */
  | 'usage'
  /** A file that does not exist. */
  | 'missing-file'
  /** A file that cannot be read as what it should be, or is past a limit. */
  | 'invalid-file'
  /** A file that could not be written. */
  | 'write-failed'
  /** A request that the cassette has no reply for. */
  | 'miss'
  /** Recorded exchanges that the run never asked for. */
  | 'unused'
  /** A recording that is not worth keeping, or an edit that cannot be accepted. */
  | 'refused'
  /** A client that cannot be intercepted safely. */
  | 'unsupported'
  /** A model call that failed; see `ProviderError`. */
  | 'provider'
  /** A property or golden that does not hold. */
  | 'check-failed'

/** Every error that respool raises on purpose. The message names the cause and the next step. */
export class RespoolError extends Error {
  override name = 'RespoolError'
  readonly code: ErrorCode

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options)
    this.code = code
  }
}

export function invalidFile(path: string, problem: string, line?: number): RespoolError {
  return new RespoolError('invalid-file', `${path}${line === undefined ? '' : `:${line}`}: ${problem}`)
}

/** Whether a value is an error, of this realm or another. */
export const isError = (value: unknown): value is Error => value instanceof Error || types.isNativeError(value)

export function messageOf(thrown: unknown): string {
  return isError(thrown) ? thrown.message : String(thrown)
}
