import type { Command } from 'commander'
import { hasColour } from '../../terminal.ts'

export function addDemo(program: Command): void {
  program
    .command('demo')
    .description('Record, replay, update and review a small coding agent, with no key and no network')
    .argument('[dir]', 'where to leave the cassettes and goldens (default: a new temporary folder)')
    .addHelpText('after', '\nExample:\n  respool demo try-respool')
    .action(async (dir: string | undefined) => {
      const { runDemo } = await import('./demo.ts')
      const { paint } = await import('../../../core/text/paint.ts')
      const { indent } = await import('../../../report/render/format.ts')
      const colour = hasColour(process.stdout)
      let count = 0
      for await (const { title, text } of runDemo(dir, colour)) {
        console.log(`${paint(colour, ['bold'], `${++count}. ${title}`)}\n\n${indent(text, '   ')}\n`)
      }
    })
}
