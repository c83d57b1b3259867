// Commands load their work lazily, so that `--help` and a usage error cost only the start of Node.
import { readFileSync } from 'node:fs'
import { Command, CommanderError } from 'commander'
import { type ErrorCode, RespoolError } from '../core/errors.ts'
import { printable } from '../core/text/printable.ts'
import { addAccept } from './commands/accept/command.ts'
import { addDemo } from './commands/demo/command.ts'
import { addDiff } from './commands/diff/command.ts'
import { addFuzz } from './commands/fuzz/command.ts'
import { addImport } from './commands/import/command.ts'
import { addLearn } from './commands/learn/command.ts'
import { addMcp } from './commands/mcp/command.ts'
import { addProxyCommands } from './commands/proxy/command.ts'
import { addPrune } from './commands/prune/command.ts'
import { addRelink } from './commands/relink/command.ts'
import { addReport } from './commands/report/command.ts'
import { addShow } from './commands/show/command.ts'
import { addVerify } from './commands/verify/command.ts'

/** These are findings, and exit with 1. Any other error is bad usage or unreadable input, and exits with 2. */
const FAILED_CHECKS: ErrorCode[] = ['miss', 'unused', 'refused', 'check-failed', 'provider']

const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'))

const program = new Command('respool')
  .description("Record an agent's model traffic once, replay it in every test run, and review what changed.")
  .version(version)
  .exitOverride()
  .showHelpAfterError('Add --help to see the usage and an example.')
  .addHelpText(
    'after',
    '\nExample:\n  respool demo\n\nExit codes: 0 good, 1 a difference or a failed check, 2 bad usage or unreadable input.',
  )

const commands = [
  addDemo,
  addReport,
  addVerify,
  addDiff,
  addShow,
  addProxyCommands,
  addMcp,
  addLearn,
  addAccept,
  addRelink,
  addPrune,
  addImport,
  addFuzz,
]
for (const add of commands) add(program)

// A reader such as `head` may leave before the output ends.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error
})

try {
  await program.parseAsync()
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2
  else if (error instanceof RespoolError) {
    console.error(printable(error.message))
    process.exitCode = FAILED_CHECKS.includes(error.code) ? 1 : 2
  } else throw error
}
