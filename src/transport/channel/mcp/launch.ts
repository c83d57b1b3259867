import type { Session } from '../../../engine/session.ts'
import { bridgePath } from '../../child/link.ts'
import { relayLink } from '../../child/ports.ts'

/** The command line of a bridge that stands in for this server. It needs no variable, since a client passes few on. */
export function bridgeFor(session: Session, command: string, args: readonly string[]) {
  const { relay } = relayLink(session, { ...process.env }, {})
  return { command: process.execPath, args: [bridgePath(), relay, command, ...args] }
}
