import { type Command, InvalidArgumentError } from 'commander'
import { plural } from '../../../core/text/printable.ts'
import { checkCassetteComesFirst, repeated } from '../../arguments.ts'
import { progress } from '../../terminal.ts'
import { withProgram } from '../proxy/command.ts'
import type { ProxyFlags } from '../proxy/flags.ts'

interface Flags extends ProxyFlags {
  variations?: string[]
  quirks?: string[] | boolean
  seed?: number
  runs?: number
  timeout?: number
  save?: string
  rules: boolean
}

const EXAMPLE = `
The result of a run is the command's exit code and stdout. Its stderr is not shown.

Example:
  respool fuzz cassettes/agent.yaml --quirks mistral -- python agent.py "Fix the test"`

export function addFuzz(program: Command): void {
  withProgram(program.command('fuzz'))
    .description('Run a program against many variations of a cassette, and show the smallest one that breaks it')
    .option('--variations <names>', 'framing, faults, quirks or all, with commas (default: framing,faults)', repeated)
    .option('--quirks [providers]', "add these providers' dialects, with commas (default: all of them)", repeated)
    .option('--seed <n>', 'repeat an earlier search', wholeNumber)
    .option('--runs <n>', 'how many variations to run (default: 100)', wholeNumber)
    .option('--timeout <ms>', 'when a run has hung (default: ten times the baseline, and at least 10000)', wholeNumber)
    .option('--save <cassette>', 'save a failure as an ordinary cassette')
    .option('--no-rules', 'leave out the rules on requests')
    .addHelpText('after', EXAMPLE)
    .action(run)
}

async function run(path: string, command: string[], flags: Flags): Promise<void> {
  checkCassetteComesFirst('fuzz', command)
  const { fuzz, Interrupted } = await import('./fuzz.ts')
  const { variations, quirks, seed, runs, timeout, save: saveTo, rules, ...matching } = flags
  const shown = progress('Run')
  const options = { variations, quirks, seed, runs, timeout, saveTo, rules, onProgress: shown.update }
  try {
    const summary = await fuzz({ ...matching, path, command, options }).finally(shown.clear)
    const open = summary.inconclusive > 0 ? `, ${summary.inconclusive} of them inconclusive` : ''
    console.log(`No failure in ${plural(summary.runs, 'run')}${open} (seed ${summary.seed}).`)
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error
    process.exitCode = error.exitCode
  }
}

function wholeNumber(text: string): number {
  if (/^-?\d+$/.test(text)) return Number(text)
  throw new InvalidArgumentError('Give a whole number.')
}
