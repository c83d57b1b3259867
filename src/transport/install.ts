// Every patch that interception makes to the process. A new kind of traffic adds its line here.
import { wrapGlobalFetch } from './fetch/global-fetch.ts'
import { guardHttp2 } from './private-api/node-http2.ts'
import { interception } from './scope.ts'
import { interceptSockets } from './socket/connections.ts'
import { followRequestsToSockets } from './socket/request-owner.ts'

export async function install(): Promise<void> {
  guardHttp2()
  await interceptSockets()
  followRequestsToSockets()
  wrapGlobalFetch()
  interception.installed = true
}
