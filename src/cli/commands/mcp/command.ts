import { type Command, Option } from 'commander'
import { RespoolError } from '../../../core/errors.ts'
import { DASHES_HINT } from '../../arguments.ts'
import { orUpdate, withValueFlags } from '../proxy/command.ts'
import type { ProxyFlags } from '../proxy/flags.ts'

type Flags = ProxyFlags & { record?: boolean; update?: boolean }

const EXAMPLES = `
Give it to an MCP client as the server's command. Examples:
  respool mcp -- npx my-server                          inside respool record, update or replay
  respool mcp cassettes/files.yaml -- npx my-server     with a cassette of its own`

export function addMcp(program: Command): void {
  withValueFlags(program.command('mcp'))
    .description('Stand in for an MCP server on stdio, and record or replay it')
    .usage('[cassette] [options] -- <command...>')
    .argument('<words...>', "a cassette of its own, if it has one, and after -- the server's command")
    .option('--record', 'record, and save when the client leaves')
    .addOption(new Option('--update', 'replay what still matches, and record the rest').conflicts('record'))
    .showHelpAfterError(DASHES_HINT)
    .addHelpText('after', EXAMPLES)
    .action(async (words: string[], flags: Flags) => {
      const dashes = process.argv.indexOf('--')
      const command = dashes < 0 ? [] : process.argv.slice(dashes + 1)
      const [path, ...extra] = words.slice(0, words.length - command.length)
      if (command.length === 0 || extra.length > 0) {
        throw new RespoolError('usage', 'Name the server after "--": respool mcp [cassette] -- <command...>')
      }
      if (path === undefined) {
        if (Object.keys(flags).length > 0) {
          const advice = 'Name one before "--", or give the options to the respool command around the program.'
          throw new RespoolError('usage', `These options are for a cassette of its own. ${advice}`)
        }
        const { joinCassette } = await import('./join.ts')
        process.exitCode = await joinCassette(command)
      } else {
        const mode = orUpdate(flags.record ? 'record' : flags.update ? 'update' : 'replay')
        const { standAlone } = await import('./stand-alone.ts')
        process.exitCode = await standAlone({ ...flags, path, mode }, command)
      }
    })
}
