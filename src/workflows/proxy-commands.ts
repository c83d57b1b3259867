// `respool record`, `replay` and `serve`: a proxy, and what becomes of its cassette afterwards.
import { RespoolError } from '../core/errors.ts'
import { plural } from '../core/printable.ts'
import { shownPath } from '../engine/describe.ts'
import type { Cassette } from '../recorder/cassette.ts'
import type { CassetteOptions } from '../recorder/options.ts'
import { codeOf, watchStops } from './child.ts'
import { type CassetteProxy, proxyFor, runBehindProxy } from './proxy.ts'
import { openWithFlags, type ProxyFlags } from './proxy-flags.ts'

export interface ProxyJob extends ProxyFlags {
  path: string
  mode: 'record' | 'replay'
  upstream?: string
  port?: number
  colour: boolean
  /** Shows a message to the user. It is printable already. */
  tell(message: string): void
  /** Shows a message that may hold anything. */
  warn(message: string): void
}

/** Gives the exit code. Throws when the command succeeded and the cassette did not. */
export async function runWithCassette(job: ProxyJob, command: string[]): Promise<number> {
  const cassette = await open(job, command)
  try {
    const { code, interrupted } = await runBehindProxy(cassette, command, job)
    if (code === 0) await finish(cassette, job)
    else if (cassette.fault && !interrupted) job.warn(cassette.fault.message)
    return code
  } finally {
    await cassette.discard()
  }
}

/** Serves until a signal comes. SIGINT and SIGTERM end the run as a success would, and any other as a failure. */
export async function serveCassette(job: ProxyJob, ready: (proxy: CassetteProxy) => void): Promise<number> {
  const miss = () => job.warn('respool: a request has no recorded reply. The reason follows when the server stops.')
  const cassette = await open(job, undefined, { hooks: { miss } })
  const proxy = await proxyFor(cassette, job)
  const stops = watchStops()
  try {
    ready(proxy)
    const signal = await stops.first
    if (signal === 'SIGINT' || signal === 'SIGTERM') return await finish(cassette, job).then(() => 0)
    if (cassette.fault) job.warn(cassette.fault.message)
    return codeOf(signal)
  } finally {
    await cassette.discard()
    await proxy.close()
    stops.release()
  }
}

async function open(job: ProxyJob, command: string[] | undefined, options?: CassetteOptions): Promise<Cassette> {
  const cassette = await openWithFlags(job.path, command, job, { mode: job.mode, ...options })
  if (cassette.mode !== job.mode)
    job.warn('respool: replaying instead of recording, as `respool accept` stays offline.')
  return cassette
}

async function finish(cassette: Cassette, job: ProxyJob): Promise<void> {
  if (cassette.mode === 'replay' || cassette.fault) return cassette.close()
  if (cassette.calls === 0) {
    const advice = 'The program must take its base URL from RESPOOL_URL, or from the variable that its SDK reads.'
    throw new RespoolError(
      'refused',
      `${shownPath(cassette.path)} was not saved: no request reached the proxy. ${advice}`,
    )
  }
  const { saveWithGolden } = await import('./proxy-golden.ts')
  const changes = await saveWithGolden(cassette, job.colour)
  job.warn(`respool: recorded ${plural(cassette.calls, 'exchange')} in ${shownPath(cassette.path)}`)
  job.tell(changes)
}
