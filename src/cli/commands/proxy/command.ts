import { type Command, InvalidArgumentError, Option } from 'commander'
import { RespoolError } from '../../../core/errors.ts'
import { checkValue, is } from '../../../core/validate.ts'
import { checkCassetteComesFirst, DASHES_HINT, repeated } from '../../arguments.ts'
import { warn } from '../../terminal.ts'
import type { ProxyFlags } from './flags.ts'
import type { ProxyJob } from './record-replay.ts'

type Flags = ProxyFlags & { upstream?: string; port?: number; record?: boolean; update?: boolean; json?: boolean }

const UPSTREAM = "where to send requests (default: what the SDK's base-URL variable holds, else the vendor)"
const SPEED = 'replay at the recorded pace, this many times faster (default: no waiting)'

export function addProxyCommands(program: Command): void {
  runningProgram(program.command('record'), 'record')
    .description('Run any program behind a loopback proxy, and record its model traffic')
    .option('--upstream <url>', UPSTREAM)
    .addHelpText('after', '\nExample:\n  respool record cassettes/agent.yaml -- python agent.py "Fix the test"')

  runningProgram(program.command('update'), 'update')
    .description('The same, but replay what still matches, and pay only for the rest')
    .option('--upstream <url>', UPSTREAM)
    .addHelpText('after', '\nExample:\n  respool update cassettes/agent.yaml -- python agent.py "Fix the test"')

  runningProgram(program.command('replay'), 'replay')
    .description('Run any program against a cassette, with no key and no network')
    .option('--speed <factor>', SPEED, speedIn)
    .addHelpText('after', '\nExample:\n  respool replay cassettes/agent.yaml -- python agent.py "Fix the test"')

  withMatchingFlags(program.command('serve'))
    .description('Print the origin of a loopback proxy, and keep it up until Ctrl-C or SIGTERM')
    .argument('<cassette>', 'the cassette file')
    .option('--port <port>', 'the port on 127.0.0.1 (default: a free one)', portIn)
    .option('--record', 'record, and save when stopped')
    .addOption(
      new Option('--update', 'replay what still matches, record the rest, and save when stopped').conflicts('record'),
    )
    .option('--upstream <url>', `with --record or --update, ${UPSTREAM}`)
    .option('--speed <factor>', SPEED, speedIn)
    .option('--json', 'print { url, env } instead, with the variables that a program needs')
    .addHelpText('after', '\nExample:\n  respool serve cassettes/agent.yaml --port 4010')
    .action(async (path: string, flags: Flags) => {
      const mode = orUpdate(flags.record ? 'record' : flags.update ? 'update' : 'replay')
      if (flags.upstream !== undefined && mode === 'replay') {
        throw new RespoolError('usage', 'A replay has no upstream. Add --update or --record, or leave out --upstream.')
      }
      const { serveCassette } = await import('./record-replay.ts')
      process.exitCode = await serveCassette({ ...flags, path, mode }, ({ url, env }) => {
        console.log(flags.json ? JSON.stringify({ url, env }) : url)
        const ending = mode === 'replay' ? 'stops it, and explains any miss' : 'saves the recording'
        if (process.stderr.isTTY) warn(`Use that as your program's base URL, with or without /v1. Ctrl-C ${ending}.`)
      })
    })
}

/** The flags that say which requests are taken, and how they are compared and scrubbed. */
function withMatchingFlags(command: Command): Command {
  return withValueFlags(command)
    .option('--host <name>', "intercept this HTTPS host too, beside the vendors' (repeatable)", hostsIn)
    .option('--side-traffic <host/path>', 'never compare these requests, and let them go unused (repeatable)', repeated)
}

/** Those of them that are about the values in a request. */
export function withValueFlags(command: Command): Command {
  return command
    .option('--variable <name=value>', "this run's value stands for the recorded one (repeatable)", repeated)
    .option('--pattern <name=regex>', 'each distinct match stands for a recorded one (repeatable)', repeated)
    .option('--mask <name=regex>', 'ignore matching text when requests are compared (repeatable)', repeated)
    .option('--ignore <path>', 'leave a body path, or ?parameter, out of matching (repeatable)', repeated)
    .option('--secret <NAME>', "keep this environment variable's value out of files (repeatable)", repeated)
    .option('--root <folder>', 'the folder that {{root}} stands for (default: the working directory)')
}

/** The arguments of a command that runs a program against a cassette. */
export function withProgram(command: Command): Command {
  return withMatchingFlags(command)
    .usage('<cassette> [options] -- <command...>')
    .argument('<cassette>', 'the cassette file')
    .argument('<command...>', 'the program and its arguments, after --')
    .showHelpAfterError(DASHES_HINT)
}

function runningProgram(command: Command, mode: ProxyJob['mode']): Command {
  return withProgram(command).action(async (path: string, words: string[], flags: Flags) => {
    checkCassetteComesFirst(mode, words)
    const { runWithCassette } = await import('./record-replay.ts')
    process.exitCode = await runWithCassette({ ...flags, path, mode: orUpdate(mode) }, words)
  })
}

/** `RESPOOL_MODE=update npm test` also updates the cassettes of the commands in that script. No other value has an effect. */
export const orUpdate = (mode: ProxyJob['mode']): ProxyJob['mode'] =>
  process.env.RESPOOL_MODE === 'update' ? 'update' : mode

function hostsIn(text: string, earlier: string[] = []): string[] {
  checkValue('respool', '--host', text, is.host)
  return [...earlier, text]
}

function speedIn(text: string): number {
  if (Number(text) > 0) return Number(text)
  throw new InvalidArgumentError('Give a number above 0, where 1 is the recorded pace.')
}

function portIn(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text)
  throw new InvalidArgumentError('Give a number from 0 to 65535.')
}
