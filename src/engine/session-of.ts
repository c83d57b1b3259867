import { RespoolError } from '../core/errors.ts'
import type { Session } from './session.ts'

// A registered symbol, because a test runner may load this module more than once.
const SESSION = Symbol.for('respool.session')

/** Lets our own code get from a user's cassette to its session, with no member that the user would see. */
export function attachSession<T extends object>(cassette: T, session: Session): T {
  return Object.defineProperty(cassette, SESSION, { value: session })
}

export const hasSession = (value: unknown): value is object => Boolean((value as { [SESSION]?: Session })?.[SESSION])

/** `caller` names the public function that was given the cassette, for the error if it is none. */
export function sessionOf(cassette: object, caller = 'respool'): Session {
  const session = (cassette as { [SESSION]?: Session } | undefined)?.[SESSION]
  if (!session) throw new RespoolError('usage', `${caller}: the first argument must be an open cassette.`)
  return session
}
