import { type Command, Option } from 'commander'
import { RespoolError } from '../../../core/errors.ts'
import type { FailKind } from '../../../report/diff/fail-kinds.ts'
import { oneLine } from '../../../report/render/format.ts'
import { type Format, failOnOption, formatOption, repeated } from '../../arguments.ts'
import { progress } from '../../terminal.ts'

const EXAMPLES = `
Examples:
  respool diff old.yaml new.yaml
  my-agent --json | respool diff cassettes/agent.report.json -
  respool diff --base origin/main --format markdown
  respool diff --base origin/main --fail-on prompt,status,tools`

type Flags = { base?: string; format: Format; variable?: string[]; failOn?: FailKind[] }

export function addDiff(program: Command): void {
  program
    .command('diff')
    .description('Show how prompts and behaviour differ between two runs, or since a git revision')
    .argument('[a]', 'the Report or cassette before, or - for stdin')
    .argument('[b]', 'the one after')
    .option('--base <ref>', "compare all the repository's cassettes and goldens with those at this revision")
    .addOption(
      new Option('--variable <name=value>', 'a value in a Report that stands for {{name}} (repeatable)')
        .argParser(repeated)
        .conflicts('base'),
    )
    .addOption(failOnOption())
    .addOption(formatOption())
    .addHelpText('after', EXAMPLES)
    .action((a: string | undefined, b: string | undefined, flags: Flags) => {
      const { base } = flags
      if (base !== undefined && a === undefined) return diffWithBase(base, flags)
      if (base === undefined && a !== undefined && b !== undefined) return diffTwo(a, b, flags)
      throw new RespoolError('usage', `Give either two files or --base <ref>.\n${EXAMPLES}`)
    })
}

async function diffTwo(a: string, b: string, { format, variable, failOn }: Flags): Promise<void> {
  const { diffFiles } = await import('./diff-files.ts')
  const { comparisonText } = await import('../../../report/render/review-text.ts')
  const { printReview } = await import('../../print-review.ts')
  const review = await diffFiles(a, b, variable)
  const changes = review.runs.flatMap((run) => run.changes)
  // The JSON is one list, in which an edit has the members of a change.
  const edits = review.edits.map(({ kind, summary, before, after }) => ({
    kind: 'prompt',
    rank: 0,
    conversation: null,
    where: kind,
    before,
    after,
    summary: oneLine(summary),
  }))
  const text = (colour: boolean) => comparisonText(review, colour)
  await printReview(review, format, { text, data: [...edits, ...changes] }, failOn)
  if (changes.length === 0) console.error('No change in behaviour.')
}

async function diffWithBase(ref: string, { format, failOn }: Flags): Promise<void> {
  const { diffBase } = await import('./diff-base.ts')
  const { reviewTotals } = await import('../../../report/render/review.ts')
  const { reviewText, totalsText } = await import('../../../report/render/review-text.ts')
  const { printReview } = await import('../../print-review.ts')
  const line = progress('Compared')
  const review = await diffBase(ref, line.update).finally(line.clear)
  const text = async (colour: boolean) =>
    `${reviewText(review, colour)}\n${totalsText(await reviewTotals(review), colour)}`
  await printReview(review, format, { text }, failOn)
}
