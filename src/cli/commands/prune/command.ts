import { type Command, Option } from 'commander'
import { plural, printable, shownPath } from '../../../core/text/printable.ts'

const HELP = `
Loads your test files with your own Vitest, runs no test, and prints the files whose test is gone.
Where a test may still exist, its cassette is kept and the reason is given.

Example:
  respool prune
  respool prune --delete`

export function addPrune(program: Command): void {
  program
    .command('prune')
    .description('Find cassettes and goldens whose Vitest test is gone')
    .option('--delete', 'delete them')
    .addOption(new Option('--check', 'exit with 1 if there are any').conflicts('delete'))
    .option('-c, --config <file>', 'the Vitest config file')
    .addHelpText('after', HELP)
    .action(async (options: { delete?: boolean; check?: boolean; config?: string }) => {
      const { deleteOrphans, findOrphans } = await import('./prune.ts')
      const orphans = await findOrphans(options.config)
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
