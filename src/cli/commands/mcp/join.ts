import { RespoolError } from '../../../core/errors.ts'
import { linkTo, runBridge } from '../../../transport/channel/mcp/bridge.ts'
import { notedProxy } from '../../process/proxy-notes.ts'

/** Stands in for a server, on behalf of the cassette that the client's program runs in. Gives the exit code. */
export async function joinCassette(command: string[]): Promise<number> {
  const origin = process.env.RESPOOL_URL || notedProxy()
  if (origin) return runBridge(command, await linkTo(origin))
  const lines = [
    'respool mcp found no cassette, so the server was not started. Do one of these:',
    '  Run the program under respool record, update or replay.',
    "  Pass the program's RESPOOL_URL on, in the server's environment.",
    '  Name a cassette: respool mcp <cassette> -- <command...>',
  ]
  throw new RespoolError('usage', lines.join('\n'))
}
