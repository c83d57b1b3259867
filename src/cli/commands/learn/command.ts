import { type Command, InvalidArgumentError } from 'commander'
import { DASHES_HINT } from '../../arguments.ts'
import { warn } from '../../terminal.ts'

const HELP = `
Runs the command offline a few times. A token that differs between those runs, such as a commit's hash or a
duration, gets a rule in its cassette. One that is the same in all of them, and differs from the recording,
is a real change: it is shown, and nothing is written. The rules stay only if a strict replay then passes.

Example:
  respool learn -- npx vitest run`

export function addLearn(program: Command): void {
  program
    .command('learn')
    .description('Find what varies between runs of your agent, and store rules for it in the cassettes')
    .usage('[options] -- <test command...>')
    .argument('<command...>', 'the command that runs your tests')
    .option('--runs <n>', 'how many runs to compare', runsIn, 3)
    .option('--unchanged', 'vouch that the code is as it was recorded, so that every difference is noise', false)
    .showHelpAfterError(DASHES_HINT)
    .addHelpText('after', HELP)
    .action(async (command: string[], flags: { runs: number; unchanged: boolean }) => {
      const [{ learn }, { printOutcome }] = await Promise.all([import('./learn.ts'), import('./outcome.ts')])
      const result = await learn(command, { ...flags, onRun: (what) => warn(`respool: ${what}`) })
      process.exitCode = printOutcome(result, command)
    })
}

function runsIn(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 2) return Number(text)
  throw new InvalidArgumentError('Give a whole number of 2 or more, since runs are compared with each other.')
}
