import { type Command, Option } from 'commander'
import { hasColour, warn } from '../../terminal.ts'

export function addShow(program: Command): void {
  program
    .command('show')
    .description('Print a cassette as a transcript')
    .argument('<cassette>', 'the cassette to read')
    .addOption(new Option('--json', 'every exchange whole, with its completion').conflicts('html'))
    .option('--html', 'one self-contained page, with a timeline and a plot of context size')
    .addHelpText(
      'after',
      '\nExamples:\n  respool show cassettes/agent.yaml\n  respool show cassettes/agent.yaml --html > agent.html',
    )
    .action(async (path: string, { json, html }: { json?: boolean; html?: boolean }) => {
      const { readWithoutSecrets, reportOfRecording } = await import('../../read-run.ts')
      const { entriesAsWritten, exchangesAsWritten } = await import('../../../cassette/rewrite.ts')
      const recording = readWithoutSecrets(path, warn)
      if (json) {
        const { exchangesJson } = await import('../../../report/render/exchanges-json.ts')
        return print(exchangesJson(exchangesAsWritten(recording)))
      }
      const { transcriptOf } = await import('../../../report/render/transcript/transcript.ts')
      const { transcriptText } = await import('../../../report/render/transcript/text.ts')
      const transcript = transcriptOf(entriesAsWritten(recording), html ? 'time' : 'content')
      if (!html) return print([`${transcriptText(transcript, hasColour(process.stdout))}\n`])
      const { transcriptPage } = await import('../../../report/render/html/transcript-page.ts')
      const output = await transcriptPage(transcript, await reportOfRecording(recording), path)
      return print([`${output}\n`])
    })
}

/** Makes each piece only once the reader has taken the last, and stops if the reader leaves. */
async function print(pieces: Iterable<string>): Promise<void> {
  for (const piece of pieces) if (await new Promise((written) => process.stdout.write(piece, written))) return
}
