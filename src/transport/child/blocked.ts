// While `spawnSync` waits, this thread cannot answer the child, and a model call would hang for ever. So the child is
// given ports of another thread (blocked-thread.ts), which refuses each call at once and tells the scope afterwards.

import { createRequire } from 'node:module'
import type { MessagePort } from 'node:worker_threads'
import { RespoolError } from '../../core/errors.ts'
import type { RouteSettings } from '../proxy/routes.ts'
import { refuse, runAsUpstream, type Scope, sessionBehind } from '../scope.ts'
import type { Environment, Link } from './link.ts'
import type { ProxyLink } from './ports.ts'

const threads = process.getBuiltinModule('node:worker_threads')

/** Asks the thread for ports. It posts their `Link` to `channel`, sets `ready`, and then posts the text of each refusal. */
export interface PortsRequest {
  env: Environment
  settings: RouteSettings
  /** A cassette would have taken all that is sent to a vendor, and the guard only model calls. */
  refusesAll: boolean
  channel: MessagePort
  ready: Int32Array
}

const START_TIMEOUT_MS = 60_000

let thread: InstanceType<typeof threads.Worker> | undefined
const opened = new WeakMap<Scope, Map<string, { link: Link & ProxyLink; channel: MessagePort }>>()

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

function openPorts(
  env: Environment,
  settings: RouteSettings,
  refusesAll: boolean,
): { link: Link & ProxyLink; channel: MessagePort } {
  thread ??= startThread()
  const { port1: channel, port2 } = new threads.MessageChannel()
  const ready = new Int32Array(new SharedArrayBuffer(4))
  thread.postMessage({ env, settings, refusesAll, channel: port2, ready } satisfies PortsRequest, [port2])
  Atomics.wait(ready, 0, 0, START_TIMEOUT_MS)
  const link: (Link & ProxyLink) | undefined = receive(channel)
  if (link) return { link, channel }
  throw new RespoolError('unsupported', 'respool could not start the thread that watches a synchronous child process.')
}

function startThread() {
  const require = createRequire(import.meta.url)
  const file = require.resolve('#blocked-thread')
  const worker = runAsUpstream(() => new threads.Worker(file, { execArgv: [], env: {} }))
  worker.unref()
  return worker
}
