// The thread that answers synchronous children. See blocked.ts.
import { parentPort } from 'node:worker_threads'
import { refusal } from '../../engine/replay/miss-reply.ts'
import { isModelCall } from '../../wire/model-traffic.ts'
import { shownUrl } from '../http/message.ts'
import type { Scope } from '../scope.ts'
import type { PortsRequest } from './blocked.ts'
import { proxyLink, relayLink } from './ports.ts'

const WHY = `respool cannot record or replay while spawnSync, execSync or execFileSync blocks the test.
Start the child with spawn, exec or execFile, and await it, in a test that has a cassette.`

/** Ports hold their scopes weakly. These stay until the other thread has let go of theirs. */
const scopes = new Set<Scope>()

parentPort?.on('message', ({ env, settings, refusesAll, channel, ready }: PortsRequest) => {
  const scope: Scope = {
    goesLive: false,
    captures: (url, sent) => refusesAll || isModelCall(url, sent),
    refused: ({ message }) => channel.postMessage(message),
    async handle({ method, url }) {
      const headline = `A model was called from a synchronous child process: ${method} ${shownUrl(url)}`
      channel.postMessage(`${headline}\n\nNothing was sent to the network.\n${WHY}`)
      return refusal(`${headline}. Nothing was sent. ${WHY}`)
    },
  }
  scopes.add(scope)
  channel.once('close', () => scopes.delete(scope))
  channel.postMessage({ ...relayLink(scope, env, settings), ...proxyLink(scope, env, settings) })
  Atomics.store(ready, 0, 1)
  Atomics.notify(ready, 0)
})
