// Every patch that interception makes to the process. A new kind of traffic adds its line here.
import { guardOutsideSockets } from './channel/outside-sockets.ts'
import { followChildren } from './child/children.ts'
import { wrapGlobalFetch } from './fetch/global-fetch.ts'
import { guardHttp2 } from './private-api/node-http2.ts'
import { interception } from './scope.ts'
import { importMsw, interceptSockets, isMswNeededNow, type MswModules, requireMsw } from './socket/connections.ts'
import { followRequestsToSockets } from './socket/request-owner.ts'

export async function install(): Promise<void> {
  patchProcess(isMswNeededNow() ? await importMsw() : undefined)
}

/** For a module that installs as it loads, and that CommonJS must be able to load. */
export function installAtOnce(): void {
  patchProcess(isMswNeededNow() ? requireMsw() : undefined)
}

/** A child's preload cannot wait, so it calls this directly. */
export function patchProcess(msw?: MswModules): void {
  if (interception.installed) return
  guardHttp2()
  interceptSockets(msw)
  followRequestsToSockets()
  wrapGlobalFetch()
  followChildren()
  interception.beforeScope = guardOutsideSockets
  interception.installed = true
}
