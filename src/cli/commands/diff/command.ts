import { type Command, Option } from 'commander'
import { RespoolError } from '../../../core/errors.ts'
import { type Format, formatOption, repeated } from '../../arguments.ts'
import { progress } from '../../terminal.ts'

const EXAMPLES = `
Examples:
  respool diff old.yaml new.yaml
  my-agent --json | respool diff cassettes/agent.report.json -
  respool diff --base origin/main --format markdown`

type Flags = { base?: string; format: Format; variable?: string[] }

export function addDiff(program: Command): void {
  program
    .command('diff')
    .description('Show how behaviour differs between two runs, or since a git revision')
    .argument('[a]', 'the Report or cassette before, or - for stdin')
    .argument('[b]', 'the one after')
    .option('--base <ref>', "compare all the repository's cassettes and goldens with those at this revision")
    .addOption(
      new Option('--variable <name=value>', 'a value in a Report that stands for {{name}} (repeatable)')
        .argParser(repeated)
        .conflicts('base'),
    )
    .addOption(formatOption())
    .addHelpText('after', EXAMPLES)
    .action((a: string | undefined, b: string | undefined, { base, format, variable }: Flags) => {
      if (base !== undefined && a === undefined) return diffWithBase(base, format)
      if (base === undefined && a !== undefined && b !== undefined) return diffTwo(a, b, format, variable)
      throw new RespoolError('usage', `Give either two files or --base <ref>.\n${EXAMPLES}`)
    })
}

async function diffTwo(a: string, b: string, format: Format, variables?: string[]): Promise<void> {
  const { diffFiles } = await import('./diff-files.ts')
  const { formatChanges } = await import('../../../report/diff/change.ts')
  const { printReview } = await import('../../print-review.ts')
  const review = await diffFiles(a, b, variables)
  const changes = review.runs.flatMap((run) => run.changes)
  await printReview(review, format, { text: (colour) => formatChanges(changes, { colour }), data: changes })
  if (changes.length === 0) console.error('No change in behaviour.')
}

async function diffWithBase(ref: string, format: Format): Promise<void> {
  const { diffBase } = await import('./diff-base.ts')
  const { reviewText, totalsText } = await import('../../../report/render/review-text.ts')
  const { printReview } = await import('../../print-review.ts')
  const line = progress('Compared')
  const review = await diffBase(ref, line.update).finally(line.clear)
  await printReview(review, format, {
    text: (colour) => `${reviewText(review, colour)}\n${totalsText(review, colour)}`,
  })
}
