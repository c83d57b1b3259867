// The servers behind the ports of a synchronous child. See blocked.ts.
import type { Server } from 'node:http'
import { refusal } from '../../engine/replay/miss-reply.ts'
import { isModelCall } from '../../wire/model-traffic.ts'
import { shownUrl } from '../http/message.ts'
import { HttpsProxy } from '../proxy/https/https-proxy.ts'
import { Routes } from '../proxy/routes.ts'
import type { Scope } from '../scope.ts'
import type { Origins, PortsRequest } from './blocked.ts'
import { childProxyServer, relayServer } from './servers.ts'

const WHY = `respool cannot record or replay while spawnSync, execSync or execFileSync blocks the test.
Start the child with spawn, exec or execFile, and await it, in a test that has a cassette.`

export function refusingServer(kind: keyof Origins, request: PortsRequest, port: number): Server {
  const { env, settings, credentials, refusesAll, channel } = request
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
  const owner = { deref: () => scope }
  if (kind === 'relay') return relayServer(owner, env, port)
  const routes = new Routes(env, undefined, settings)
  return childProxyServer(owner, { routes, https: new HttpsProxy(routes.hosts, env, credentials), env }, port)
}
