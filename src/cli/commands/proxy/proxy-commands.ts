// `respool record`, `replay` and `serve`: a proxy, and what becomes of its cassette afterwards.

import type { Cassette } from '../../../api/cassette.ts'
import { openFor } from '../../../api/open-cassette.ts'
import { RespoolError } from '../../../core/errors.ts'
import { plural, shownPath } from '../../../core/text/printable.ts'
import { sessionOf } from '../../../engine/session.ts'
import { codeOf, watchStops } from '../../process/child.ts'
import { type CassetteProxy, proxyFor, runBehindProxy } from './proxy.ts'
import { applyFlags, type ProxyFlags, proxyAdvice } from './proxy-flags.ts'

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
  const { cassette, started } = await open(job, command)
  try {
    const { code, interrupted } = await runBehindProxy(cassette, command, { ...job, ready: started })
    if (code === 0) await finish(cassette, job)
    else if (!interrupted) warnOfFailure(cassette, job)
    return code
  } finally {
    await cassette.discard()
  }
}

/** Serves until a signal comes. SIGINT and SIGTERM end the run as a success would, and any other as a failure. */
export async function serveCassette(job: ProxyJob, ready: (proxy: CassetteProxy) => void): Promise<number> {
  const miss = () => job.warn('respool: a request has no recorded reply. The reason follows when the server stops.')
  const { cassette, started } = await open(job, undefined)
  sessionOf(cassette).hooks = { miss }
  const proxy = await proxyFor(cassette, job)
  started(proxy)
  const stops = watchStops()
  try {
    ready(proxy)
    const signal = await stops.first
    if (signal === 'SIGINT' || signal === 'SIGTERM') return await finish(cassette, job).then(() => 0)
    warnOfFailure(cassette, job)
    return codeOf(signal)
  } finally {
    await cassette.discard()
    await proxy.close()
    stops.release()
  }
}

/** Give `started` the proxy, so that advice can name the upstream that the cassette came from. */
async function open(job: ProxyJob, command: string[] | undefined) {
  const { path, mode, ignore, speed } = job
  let proxy: CassetteProxy | undefined
  const advice = proxyAdvice(path, command, job, () => job.upstream ?? proxy?.recordedUpstream())
  const cassette = await openFor({ advice }, path, { mode, ignore, speed })
  applyFlags(cassette, job)
  if (URL.parse(job.upstream ?? '')?.search) {
    job.warn("respool: the upstream's query is recorded, and a replay does not add it. Replay with --ignore '?<name>'.")
  }
  if (cassette.mode !== job.mode)
    job.warn('respool: replaying instead of recording, as `respool accept` stays offline.')
  const started = (it: CassetteProxy) => {
    proxy = it
  }
  return { cassette, started }
}

function warnOfFailure(cassette: Cassette, job: ProxyJob): void {
  const { failure } = sessionOf(cassette)
  if (failure) job.warn(failure.message)
}

async function finish(cassette: Cassette, job: ProxyJob): Promise<void> {
  const session = sessionOf(cassette)
  if (cassette.mode === 'replay' || session.failure) return cassette.close()
  if (session.exchanges.length === 0) {
    const advice = 'The program must take its base URL from RESPOOL_URL, or from the variable that its SDK reads.'
    throw new RespoolError(
      'refused',
      `${shownPath(cassette.path)} was not saved: no request reached the proxy. ${advice}`,
    )
  }
  const { saveWithGolden } = await import('./proxy-golden.ts')
  const changes = await saveWithGolden(cassette, job.colour)
  job.warn(`respool: recorded ${plural(session.exchanges.length, 'exchange')} in ${shownPath(cassette.path)}`)
  job.tell(changes)
}
