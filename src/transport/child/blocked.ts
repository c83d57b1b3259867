// While `spawnSync` waits, this thread cannot answer the child, and a model call would hang for ever. So the child is
// given ports of another thread (blocked-thread.ts), which refuses each call at once and tells the scope afterwards.

import type { MessagePort } from 'node:worker_threads'
import { RespoolError } from '../../core/errors.ts'
import { type Credentials, HttpsProxy } from '../proxy/https/https-proxy.ts'
import { type RouteSettings, Routes } from '../proxy/routes.ts'
import { refuse, runAsUpstream, type Scope, sessionBehind } from '../scope.ts'
import { blockedThreadPath, type Environment, type Link } from './link.ts'
import { type ProxyLink, proxyLinkTo } from './ports.ts'

const threads = process.getBuiltinModule('node:worker_threads')

/** Asks the thread for ports. It posts their `Origins` to `channel`, sets `ready`, and then posts the text of each refusal. */
export interface PortsRequest {
  env: Environment
  settings: RouteSettings
  credentials: Credentials
  /** A cassette would have taken all that is sent to a vendor, and the guard only model calls. */
  refusesAll: boolean
  channel: MessagePort
  ready: Int32Array
}

export interface Origins {
  relay: string
  proxy: string
}

interface Ports {
  link: Link & ProxyLink
  channel: MessagePort
}

const START_TIMEOUT_MS = 60_000

let thread: InstanceType<typeof threads.Worker> | undefined
const opened = new WeakMap<Scope, Map<string, Ports>>()

export function refusingLink(scope: Scope, env: Environment, settings: RouteSettings): Link & ProxyLink {
  const known = opened.get(scope) ?? new Map()
  const key = JSON.stringify([env, settings])
  const ports = known.get(key) ?? openPorts(env, settings, sessionBehind(scope) !== undefined)
  opened.set(scope, known.set(key, ports))
  // This runs when the child has ended, and before the test can.
  queueMicrotask(() => {
    for (let next = receive(ports.channel); next; next = receive(ports.channel)) refuse([scope], next)
  })
  return ports.link
}

const receive = (channel: MessagePort) => threads.receiveMessageOnPort(channel)?.message

function openPorts(env: Environment, settings: RouteSettings, refusesAll: boolean): Ports {
  // First, so that it starts up while the certificate is being made.
  thread ??= startThread()
  const routes = new Routes(env, undefined, settings)
  const https = new HttpsProxy(routes.hosts, env)
  const { port1: channel, port2 } = new threads.MessageChannel()
  const ready = new Int32Array(new SharedArrayBuffer(4))
  const request: PortsRequest = { env, settings, credentials: https.credentials, refusesAll, channel: port2, ready }
  thread.postMessage(request, [port2])
  Atomics.wait(ready, 0, 0, START_TIMEOUT_MS)
  const origins: Origins | undefined = receive(channel)
  if (!origins) {
    throw new RespoolError(
      'unsupported',
      'respool could not start the thread that watches a synchronous child process.',
    )
  }
  const proxy = proxyLinkTo(origins.proxy, routes, https)
  return { link: { relay: origins.relay, hosts: settings.hosts ?? [], offersAll: false, ...proxy }, channel }
}

function startThread() {
  const worker = runAsUpstream(() => new threads.Worker(blockedThreadPath(), { execArgv: [], env: {} }))
  worker.unref()
  return worker
}
