import { paint, type Style } from '../../core/text/paint.ts'
import { indent, manyLines, oneLine } from './spell.ts'
import type { Entry, Transcript } from './transcript.ts'

const STYLES: Record<Entry['role'], Style[]> = {
  setup: ['dim'],
  user: ['bold', 'green'],
  reasoning: ['dim'],
  assistant: ['bold'],
  call: ['bold', 'yellow'],
  result: ['dim'],
  failure: ['bold', 'red'],
  note: ['dim'],
}

/**
 * Made for `git diff` as much as for reading, so turns have no numbers: one inserted turn would change them all.
 * Only labels start at the margin, which keeps a model from forging one.
 */
export function transcriptText({ threads, asides }: Transcript, colour: boolean): string {
  const entryText = ({ role, label, text }: Entry) => {
    const head = paint(colour, STYLES[role], `[${oneLine(label)}]`)
    return text ? `${head}\n${indent(manyLines(text).replace(/\n$/, ''))}` : head
  }
  const section = (title: string, groups: Entry[][]) => [
    paint(colour, ['bold', 'inverse'], `# ${title}`),
    ...groups.map((entries) => entries.map(entryText).join('\n')),
  ]
  const blocks = [
    ...threads.flatMap(({ title, steps }) =>
      section(
        `${title} (${steps[0]?.call.wire.name})`,
        steps.map((step) => step.entries),
      ),
    ),
    ...asides.flatMap(({ title, entries }) => section(title, [entries])),
  ]
  return blocks.join('\n\n') || 'The cassette holds no traffic.'
}
