// A WebSocket that was opened outside any cassette is connected to its real server, perhaps since before interception
// began. Its session there cannot be replayed, so all that can be done is to stop a replay from sending on it.

import { OPEN } from '../../wire/sockets/messages.ts'
import { protocolOf } from '../../wire/sockets/protocols.ts'
import { shownUrl } from '../http/message.ts'
import { type ClientSocket, loadedSocketPrototypes } from '../private-api/websocket-classes.ts'
import { currentOwner, interception, refuse, sessionBehind } from '../scope.ts'

const GUARDED = Symbol.for('respool.guarded-send')

/** Call this as a scope begins. A socket that is older has its class loaded by then. */
export function guardOutsideSockets(): void {
  for (const prototype of loadedSocketPrototypes()) {
    if (GUARDED in prototype) continue
    const { send } = prototype
    Object.defineProperty(prototype, GUARDED, { value: true })
    prototype.send = function (this: ClientSocket, ...args) {
      if (this.readyState === 1 && this.url) check(this.url)
      return Reflect.apply(send, this, args)
    }
  }
}

function check(address: string): void {
  const owner = currentOwner()
  const session = typeof owner === 'object' ? sessionBehind(owner) : undefined
  if (!session || session.closed.aborted || !(session.replays || session.policy.isScripted)) return
  const url = URL.parse(address.replace(/^ws/, 'http'))
  if (!url || !protocolOf({ method: OPEN, url }) || !session.captures(url, { method: OPEN })) return
  const sessions = [session, ...Array.from(interception.running, ({ scope }) => sessionBehind(scope))]
  if (sessions.some((it) => it?.hasSocketTo(url))) return
  throw refuse(
    [session],
    `The WebSocket to ${shownUrl(url)} was opened outside any cassette, so it is live and cannot be replayed. ` +
      'This message was not sent. Connect inside the test, and record it again.',
  )
}
