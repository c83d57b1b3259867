import type { Command } from 'commander'
import { printable } from '../../../core/text/printable.ts'
import { warn } from '../../terminal.ts'

export function addReport(program: Command): void {
  program
    .command('report')
    .description("Print a cassette's Report as JSON")
    .argument('<cassette>', 'the cassette to read')
    .addHelpText('after', '\nExample:\n  respool report cassettes/agent.yaml | jq .tool_calls')
    .action(async (path: string) => {
      const { formatReport } = await import('../../../report/schema/parse-report.ts')
      const { readWithoutSecrets, reportOfRecording } = await import('../../read-run.ts')
      const report = await reportOfRecording(readWithoutSecrets(path, warn))
      if (report.api_schema === 'unknown') {
        const notice =
          'there is no conversation with a model here, so the Report has no answer. `respool show` lists the traffic.'
        warn(`${path}: ${notice}`)
      }
      // The escapes that keep model text from driving a terminal read back as the same characters.
      process.stdout.write(printable(formatReport(report)))
    })
}
