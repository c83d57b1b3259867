import type { Command } from 'commander'
import { RespoolError } from '../../../core/errors.ts'
import { plural, printable } from '../../../core/text/printable.ts'
import { progress, warn } from '../../terminal.ts'

export function addImport(program: Command): void {
  program
    .command('import')
    .description("Convert cassettes from VCR.py, Ruby VCR, R's vcr, go-vcr, httprr, Polly.js, nock or a HAR file")
    .argument('<file>', "another tool's cassette, or a folder of them")
    .requiredOption('-o, --output <cassette>', 'the cassette to write, or the folder to write into')
    .option('--force', 'replace cassettes that exist')
    .addHelpText('after', '\nExample:\n  respool import tests/cassettes/test_agent.yaml -o cassettes/agent.yaml')
    .action(async (input: string, { output, force }: { output: string; force?: boolean }) => {
      const { importCassettes } = await import('./import.ts')
      const line = progress('Imported')
      const { written, failed, skipped } = importCassettes({
        input,
        output,
        force,
        onProgress: ({ done, total, source }) => line.update(done, total, source),
      })
      line.clear()
      for (const { source, cassette, format, exchanges, leftOut, warnings } of written) {
        const counts = [format, plural(exchanges, 'exchange'), ...(leftOut > 0 ? [`${leftOut} left out`] : [])]
        console.log(printable(`${source} → ${cassette} (${counts.join(', ')})`))
        for (const warning of warnings) warn(`  warning: ${warning}`)
      }
      for (const { reason } of skipped) warn(`skipped ${reason}`)
      for (const { reason } of failed) warn(reason)
      if (written.length + failed.length === 0) {
        throw new RespoolError('usage', `${input}: there is nothing to import in this folder.`)
      }
      if (written.length + failed.length + skipped.length > 1) {
        warn(`${written.length} imported, ${failed.length} failed, ${skipped.length} skipped`)
      }
      if (failed.length > 0) process.exitCode = 2
    })
}
