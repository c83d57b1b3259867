import type { Cassette } from '../../../api/cassette.ts'
import { sessionOf } from '../../../engine/session-of.ts'
import { type CassetteProxy, type ProxyOptions, proxyFor } from '../../../transport/proxy/proxy.ts'
import { type CommandOptions, type CommandResult, runCommand } from '../../process/child.ts'
import { noteProxy } from '../../process/proxy-notes.ts'

/**
 * Runs a command with its model traffic going to an open cassette. The cassette stays open:
 * the caller reads the session's `failure` and then closes or discards it.
 */
export async function runBehindProxy(
  cassette: Cassette,
  command: string[],
  options: ProxyOptions & CommandOptions & { ready?: (proxy: CassetteProxy) => void } = {},
): Promise<CommandResult> {
  const proxy = await proxyFor(sessionOf(cassette), options)
  options.ready?.(proxy)
  // With RESPOOL_MODE=record, a command that has cassettes of its own would fill them from a replay.
  const mode = sessionOf(cassette).replays && { RESPOOL_MODE: undefined }
  let removeNote = () => {}
  const started = (pid: number) => {
    removeNote = noteProxy(pid, proxy.url)
    // Node loads its `fetch` classes on first use, which can be done while the program starts.
    setImmediate(() => new Response())
  }
  try {
    return await runCommand(command, {
      ...options,
      started,
      env: { ...(options.env ?? process.env), ...proxy.env, ...mode },
    })
  } finally {
    removeNote()
    await proxy.close()
  }
}
