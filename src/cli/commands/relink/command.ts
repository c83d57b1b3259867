import type { Command } from 'commander'
import { RespoolError } from '../../../core/errors.ts'
import { plural, printable, shownPath } from '../../../core/text/printable.ts'
import { DASHES_HINT } from '../../arguments.ts'
import { warn } from '../../terminal.ts'
import type { RelinkResult } from './relink.ts'

const HELP = `
Runs the command offline, a few times. A test with no cassette tries those whose test is gone, and gets the one
that it replays from start to end, with its golden. Nothing ambiguous is moved, and no file is replaced.
The exit code is 1 if a test is left without a cassette that it replays.

Example:
  respool relink -- npx vitest run`

export function addRelink(program: Command): void {
  program
    .command('relink')
    .description('Give renamed and moved tests their cassettes, with no key')
    .usage('-- <test command...>')
    .argument('<command...>', 'the command that runs your tests')
    .showHelpAfterError(DASHES_HINT)
    .addHelpText('after', HELP)
    .action(async (command: string[]) => {
      const { relink } = await import('./relink.ts')
      const result = await relink(command, (tests) =>
        warn(tests > 0 ? `Trying cassettes on ${plural(tests, 'test')}` : 'Running the tests offline'),
      )
      if (result.outcome === 'done') return report(result)
      if (result.outcome === 'interrupted') {
        warn('The command was interrupted, so nothing was moved.')
        process.exitCode = result.code
      } else if (result.code === 0) {
        throw new RespoolError(
          'usage',
          'No test of the command took the cassette fixture, so there is nothing to relink.',
        )
      } else throw new RespoolError('check-failed', `Nothing was moved. ${failed(result.code)}`)
    })
}

const failed = (code: number) => `The command fails with exit code ${code}. Run it by itself to see why.`

const MOST_DOUBTS = 5

function report({ moves, left, doubts, code }: Extract<RelinkResult, { outcome: 'done' }>): void {
  for (const { from, to } of moves) console.log(`${shownPath(from)} → ${shownPath(to)}`)
  for (const { titles, reason } of left) if (reason) warn(`\n${titles.join(' > ')}\n  ${reason}`)
  const unmatched = left.flatMap(({ titles, reason }) => (reason ? [] : titles.join(' > ')))
  if (unmatched.length > 0) {
    warn(`\nNo cassette replays for these. If they are new or have changed, run them with RESPOOL_MODE=update:`)
    warn(indented(unmatched))
    const more = doubts.length > MOST_DOUBTS ? [`and ${doubts.length - MOST_DOUBTS} more`] : []
    const shown = indented([...doubts.slice(0, MOST_DOUBTS), ...more])
    if (shown) warn(`Cassettes whose test may still exist were not tried:\n${shown}`)
  }
  if (moves.length + left.length === 0) {
    warn(`Nothing to relink: no test that ran lacks its cassette.${code === 0 ? '' : ` ${failed(code)}`}`)
    if (code !== 0) process.exitCode = 1
    return
  }
  const rest = left.length > 0 ? `, and left ${plural(left.length, 'test')} without one` : ''
  warn(`\nMoved ${plural(moves.length, 'cassette')}${rest}.`)
  if (left.length > 0) process.exitCode = 1
}

const indented = (lines: string[]) => printable(lines.map((line) => `  ${line}`).join('\n'))
