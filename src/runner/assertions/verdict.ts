// What the three checks share: the run that they look at, the shape of their answer, and how they quote the run.
import { learnFromOutcome, learnFromRequest } from '../../cassette/credentials.ts'
import { RespoolError } from '../../core/errors.ts'
import { excerpt } from '../../core/text/printable.ts'
import type { Session } from '../../engine/session.ts'
import { hasSession, sessionOf } from '../../engine/session-of.ts'

/** What `expect.extend` takes back from a matcher. The message says why it failed, or under `.not` why it passed. */
export interface Verdict {
  pass: boolean
  message(): string
}

/** Throws after a miss, since the run was not the one that the test describes. */
export function sessionIn(received: unknown, matcher: string): Session {
  if (!hasSession(received)) {
    throw new RespoolError('usage', `${matcher}() takes a cassette, or what withScript gives its function.`)
  }
  const session = sessionOf(received)
  if (session.failure) throw session.failure
  return session
}

/** Gives a function that hides the run's secrets. Use it before a text is cut or compared: half a secret is not found. */
export function secretHider(session: Session): (text: string) => string {
  const { secrets } = session
  // A replay does not look for secrets in what has matched, and a recording has not yet looked at its latest replies.
  secrets.catchUp()
  for (const exchange of session.actualExchanges) {
    learnFromRequest(secrets, exchange.request, [])
    learnFromOutcome(secrets, exchange)
  }
  return (text) => session.scrub(text)
}

/** The same, which also makes a text one short line. */
export function lineQuoter(session: Session): (text: string) => string {
  const hide = secretHider(session)
  return (text) => excerpt(hide(text), 200)
}
