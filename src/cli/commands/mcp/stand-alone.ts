// `respool mcp <cassette>`: the bridge and its cassette in one process.
import { PassThrough } from 'node:stream'
import { openFor } from '../../../api/open-cassette.ts'
import { shellWord } from '../../../core/text/printable.ts'
import { sessionOf } from '../../../engine/session-of.ts'
import { Golden } from '../../../runner/golden.ts'
import { runBridge } from '../../../transport/channel/mcp/bridge.ts'
import { McpConnection } from '../../../transport/channel/mcp/connection.ts'
import { watchStops } from '../../process/child.ts'
import { applyFlags, proxyAdvice } from '../proxy/flags.ts'
import { finish, type ProxyJob } from '../proxy/record-replay.ts'

/** Gives the server's exit code. Throws if the cassette has failed. */
export async function standAlone(job: ProxyJob, command: string[]): Promise<number> {
  const { path, mode, ignore, root } = job
  const withFlag = (flag: string) => `add ${flag} to "respool mcp ${shellWord(path)}", and run its client again`
  const advice = { ...proxyAdvice(path, undefined, job), update: withFlag('--update'), record: withFlag('--record') }
  const cassette = await openFor({ advice }, path, { mode, ignore, root })
  // A client that has closed the connection goes on to send SIGTERM, which must not cut the save short.
  const stops = watchStops()
  let isProbe = false
  try {
    applyFlags(cassette, job)
    const golden = new Golden(cassette)
    const [up, down] = [new PassThrough(), new PassThrough()]
    const connection = new McpConnection(sessionOf(cassette), { input: up, output: down }, { probes: true })
    const bridge = runBridge(command, { input: down, output: up })
    await connection.serve()
    // A client may start the command once only to probe it, and that run is not the cassette's.
    isProbe = !connection.isInUse && !sessionOf(cassette).failure
    if (!isProbe) await finish(cassette, golden).finally(() => bridge)
    return await bridge
  } finally {
    if (!isProbe) await cassette.discard()
    stops.release()
  }
}
