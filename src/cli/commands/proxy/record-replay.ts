// `respool record`, `update`, `replay` and `serve`: a proxy, and what becomes of its cassette afterwards.

import type { Cassette } from '../../../api/cassette.ts'
import { openFor } from '../../../api/open-cassette.ts'
import { outcomeInWords } from '../../../api/tally.ts'
import { RespoolError } from '../../../core/errors.ts'
import { shownPath } from '../../../core/text/printable.ts'
import { sessionOf } from '../../../engine/session-of.ts'
import { formatChanges } from '../../../report/diff/change.ts'
import { Golden } from '../../../runner/golden.ts'
import { type CassetteProxy, proxyFor } from '../../../transport/proxy/proxy.ts'
import { codeOf, watchStops } from '../../process/child.ts'
import { hasColour, warn } from '../../terminal.ts'
import { applyFlags, type ProxyFlags, proxyAdvice } from './flags.ts'
import { runBehindProxy } from './proxy.ts'

export interface ProxyJob extends ProxyFlags {
  path: string
  mode: 'record' | 'update' | 'replay'
  upstream?: string
  port?: number
}

/** Gives the exit code. Throws when the command succeeded and the cassette did not. */
export async function runWithCassette(job: ProxyJob, command: string[]): Promise<number> {
  const { cassette, golden, started } = await open(job, command)
  try {
    const { code, interrupted } = await runBehindProxy(cassette, command, {
      upstream: job.upstream,
      warn,
      ready: started,
    })
    if (code === 0) {
      // A signal must not come between the cassette and its golden.
      const stops = watchStops()
      await finish(cassette, golden).finally(stops.release)
    } else if (!interrupted) warnOfFailure(cassette)
    return code
  } finally {
    await cassette.discard()
  }
}

/** Serves until a signal comes. SIGINT and SIGTERM end the run as a success would, and any other as a failure. */
export async function serveCassette(job: ProxyJob, ready: (proxy: CassetteProxy) => void): Promise<number> {
  const miss = () => warn('respool: a request has no recorded reply. The reason follows when the server stops.')
  const { cassette, golden, started } = await open(job, undefined)
  sessionOf(cassette).hooks = { miss }
  const proxy = await proxyFor(sessionOf(cassette), { upstream: job.upstream, port: job.port, warn })
  started(proxy)
  const stops = watchStops()
  try {
    ready(proxy)
    const signal = await stops.first
    if (signal === 'SIGINT' || signal === 'SIGTERM') return await finish(cassette, golden).then(() => 0)
    warnOfFailure(cassette)
    return codeOf(signal)
  } finally {
    await cassette.discard()
    await proxy.close()
    stops.release()
  }
}

/** Give `started` the proxy, so that advice can name the upstream that the cassette came from. */
async function open(job: ProxyJob, command: string[] | undefined) {
  const { path, mode, ignore, sideTraffic, speed, root } = job
  let proxy: CassetteProxy | undefined
  const advice = proxyAdvice(path, command, job, () =>
    job.upstream ? { upstream: job.upstream } : { ...proxy?.recordedRouting() },
  )
  const cassette = await openFor({ advice }, path, { mode, ignore, sideTraffic, speed, root, hosts: job.host })
  applyFlags(cassette, job)
  if (cassette.mode === 'replay' && job.mode !== 'replay')
    warn('respool: replaying instead of recording, as `respool accept` and `respool learn` stay offline.')
  const started = (it: CassetteProxy) => {
    proxy = it
  }
  return { cassette, golden: new Golden(cassette), started }
}

function warnOfFailure(cassette: Cassette): void {
  const { failure } = sessionOf(cassette)
  if (failure) warn(failure.message)
}

/** Ends a run that went well, and says what was saved. */
export async function finish(cassette: Cassette, golden: Golden): Promise<void> {
  const session = sessionOf(cassette)
  if (cassette.mode === 'replay' || session.failure) return cassette.close()
  if (session.exchanges.length === 0) {
    const advice =
      "If its host is no known vendor's, name it with --host. If it ignores HTTPS_PROXY, give it RESPOOL_URL as its base URL."
    throw new RespoolError(
      'refused',
      `${shownPath(cassette.path)} was not saved: no request reached the proxy. ${advice}`,
    )
  }
  await cassette.close()
  const { changes } = await golden.save()
  warn(await outcomeInWords(session))
  if (!changes) warn(`Its golden is ${shownPath(golden.path)}`)
  else if (changes.length === 0) warn('Behaviour is unchanged.')
  else {
    const list = formatChanges(changes, { colour: hasColour(process.stderr) })
    console.error(`Behaviour changed in ${shownPath(golden.path)}:\n${list}`)
  }
}
