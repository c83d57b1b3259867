// The thread that answers synchronous children. See blocked.ts. The test waits for it to start, so it only binds ports.
import { parentPort } from 'node:worker_threads'
import type { Origins, PortsRequest } from './blocked.ts'
import { lazyPort } from './lazy-port.ts'

/** The owner of each pair of ports. It stays until the other thread has let go of the scope that they are for. */
const owners = new Set<object>()

parentPort?.on('message', (request: PortsRequest) => {
  const { channel, ready } = request
  const owner = new WeakRef({})
  owners.add(owner.deref() as object)
  channel.once('close', () => owners.delete(owner.deref() as object))
  const open = (kind: keyof Origins) =>
    lazyPort(owner, async (port) => (await import('./blocked-servers.ts')).refusingServer(kind, request, port))
  channel.postMessage({ relay: open('relay'), proxy: open('proxy') } satisfies Origins)
  Atomics.store(ready, 0, 1)
  Atomics.notify(ready, 0)
})
