import { existsSync } from 'node:fs'
import type { Command } from 'commander'
import { RespoolError } from '../../../core/errors.ts'
import { type Format, formatOption } from '../../arguments.ts'
import { progress } from '../../terminal.ts'

const DEFAULT_FOLDER = 'cassettes'

export function addVerify(program: Command): void {
  program
    .command('verify')
    .description('Check that every cassette loads, holds no secret and matches its golden')
    .argument('[paths...]', `cassettes, or folders to search (default: ${DEFAULT_FOLDER})`)
    .option('--update', 'write the goldens that are missing or out of date')
    .addOption(formatOption())
    .addHelpText('after', '\nExamples:\n  respool verify\n  respool verify --update cassettes/agent.yaml')
    .action(async (given: string[], { update, format }: { update?: boolean; format: Format }) => {
      const { verifyCassettes } = await import('./verify.ts')
      const { reviewText } = await import('../../../report/render/review-text.ts')
      const { printReview } = await import('../../print-review.ts')
      const paths = given.length > 0 ? given : [DEFAULT_FOLDER].filter(existsSync)
      const line = progress('Verified')
      const review = await verifyCassettes({ paths, update, onProgress: line.update }).finally(line.clear)
      await printReview(review, format, { text: (colour) => reviewText(review, colour) })
      if (review.runs.length === 0) {
        const advice = 'Record one, or name the folder that holds them. `respool import` converts those of other tools.'
        throw new RespoolError(
          'check-failed',
          `There is no cassette in ${given.join(', ') || DEFAULT_FOLDER}. ${advice}`,
        )
      }
      if (format === 'text' && !update && review.runs.some((run) => run.state === 'changed')) {
        console.error('Each change is from the golden to the cassette. If they are right, run again with --update.')
      }
    })
}
