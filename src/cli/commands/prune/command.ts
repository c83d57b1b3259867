import { type Command, Option } from 'commander'
import { plural, printable, shownPath } from '../../../core/text/printable.ts'

const HELP = `
Loads your test files with your own Vitest, Jest or node:test, runs no test, and prints the files whose test is gone.
Where a test may still exist, its cassette is kept and the reason is given.

Example:
  respool prune
  respool prune --delete
  respool prune -- node --import tsx --test 'test/**/*.ts'`

export function addPrune(program: Command): void {
  program
    .command('prune')
    .description('Find cassettes and goldens whose test is gone')
    .usage('[options] [-- <test command...>]')
    .argument('[command...]', 'the command that runs your tests, if Jest or node:test needs flags of yours')
    .option('--delete', 'delete them')
    .addOption(new Option('--check', 'exit with 1 if there are any').conflicts('delete'))
    .option('-c, --config <file>', 'the config file of Vitest or Jest')
    .addHelpText('after', HELP)
    .action(async (command: string[], options: { delete?: boolean; check?: boolean; config?: string }) => {
      const { deleteOrphans, findOrphans } = await import('./prune.ts')
      const orphans = await findOrphans(options.config, command)
      const { gone, kept } = orphans
      for (const { path, reason } of kept) console.error(`Kept ${shownPath(path)}: ${printable(reason)}.`)
      if (options.delete) deleteOrphans(orphans)
      for (const path of gone) console.log(shownPath(path))

      const files = plural(gone.length, 'file')
      if (gone.length === 0) console.error('Nothing to prune.')
      else
        console.error(options.delete ? `Deleted ${files}.` : `${files} with no test. To delete: respool prune --delete`)
      if (options.check && gone.length > 0) process.exitCode = 1
    })
}
