import type { Command } from 'commander'
import { plural, printable } from '../../../core/text/printable.ts'
import { DASHES_HINT } from '../../arguments.ts'

const HELP = `
Runs the command offline. Changed system prompts, tool definitions and request options are taken into the
cassettes, whose replies stay as they are and are marked as recorded under an older prompt. Nothing is written
if a conversation diverged, the model changed, a tool that a recording calls is gone, or the command fails.

Example:
  respool accept -- npx vitest run`

export function addAccept(program: Command): void {
  program
    .command('accept')
    .description('Take a prompt edit into the cassettes, with no key')
    .usage('-- <test command...>')
    .argument('<command...>', 'the command that runs your tests')
    .showHelpAfterError(DASHES_HINT)
    .addHelpText('after', HELP)
    .action(async (command: string[]) => {
      const { accept, briefly } = await import('./accept.ts')
      const result = await accept(command)
      if (result.outcome === 'accepted') {
        for (const { headline, diff, calls, cassettes } of result.changes) {
          console.log(
            printable(`\n${headline} (${plural(calls, 'call')} in ${plural(cassettes, 'cassette')})\n\n${diff}`),
          )
        }
        console.error(
          result.paths.length === 0
            ? '\nNothing to accept: no replayed request differed from its cassette.'
            : `\nUpdated ${plural(result.paths.length, 'cassette')}. The replies answer the older prompt: \`respool verify\` lists them until an update asks the model again.`,
        )
        return
      }
      if (result.outcome === 'refused') {
        console.error(printable(`\n${result.refusals.map(briefly).join('\n')}`))
        console.error(
          `\nRefused ${plural(result.refusals.length, 'cassette')}, so none was changed. Run those with RESPOOL_MODE=update, then accept the rest.`,
        )
      } else {
        const what = result.outcome === 'failed' ? `failed with exit code ${result.code}` : 'was interrupted'
        console.error(`\nThe command ${what}, so no cassette was changed.`)
      }
      process.exitCode = result.outcome === 'interrupted' ? result.code : 1
    })
}
