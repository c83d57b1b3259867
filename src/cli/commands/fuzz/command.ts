import { type Command, InvalidArgumentError } from 'commander'
import { plural } from '../../../core/text/printable.ts'
import type { InconclusiveCause } from '../../../properties/harness/options.ts'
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
  setup?: string
  rules: boolean
}

const EXAMPLE = `
The result of a run is the command's exit code and stdout. Its stderr is not shown.

With --setup, each run starts in a new folder, which is its {{root}} and is removed afterwards. The setup, the
command and --root take relative paths from there. $INIT_CWD is the folder that you are in.

Examples:
  respool fuzz cassettes/agent.yaml --quirks mistral -- python agent.py "Fix the test"
  respool fuzz cassettes/agent.yaml --setup 'cp -R "$INIT_CWD/fixture/." .' -- python "$PWD/agent.py"`

export function addFuzz(program: Command): void {
  withProgram(program.command('fuzz'))
    .description('Run a program against many variations of a cassette, and show the smallest one that breaks it')
    .option('--variations <names>', 'framing, faults, quirks or all, with commas (default: framing,faults)', repeated)
    .option('--quirks [providers]', "add these providers' dialects, with commas (default: all of them)", repeated)
    .option('--setup <shell command>', 'give each run a new folder, which this command fills')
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
  const [{ fuzz }, { Interrupted }] = await Promise.all([import('./fuzz.ts'), import('./workspace.ts')])
  const { variations, quirks, seed, runs, timeout, save: saveTo, rules, ...matching } = flags
  const shown = progress('Run')
  const options = { variations, quirks, seed, runs, timeout, saveTo, rules, onProgress: shown.update }
  try {
    const summary = await fuzz({ ...matching, path, command, options }).finally(shown.clear)
    const open = summary.inconclusive > 0 ? `, ${summary.inconclusive} of them inconclusive` : ''
    console.log(`No failure in ${plural(summary.runs, 'run')}${open} (seed ${summary.seed}).`)
    for (const cause of summary.causes ?? []) console.log(`\n${describeCause(cause)}`)
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error
    process.exitCode = error.exitCode
  }
}

const VARIATIONS_SHOWN = 5

function describeCause({ miss, variations }: InconclusiveCause): string {
  const more = variations.length - VARIATIONS_SHOWN
  const lines = [...variations.slice(0, VARIATIONS_SHOWN), ...(more > 0 ? [`and ${more} more`] : [])]
  return [`Inconclusive in ${plural(variations.length, 'run')}: ${miss}`, ...lines].join('\n  ')
}

function wholeNumber(text: string): number {
  if (/^-?\d+$/.test(text)) return Number(text)
  throw new InvalidArgumentError('Give a whole number.')
}
