import { paint, type Style } from '../../../core/text/paint.ts'
import { indent, manyLines, oneLine } from '../format.ts'

import type { Passage } from './passage.ts'
import type { Transcript } from './transcript.ts'

const STYLES: Record<Passage['role'], Style[]> = {
  setup: ['dim'],
  history: ['bold', 'yellow'],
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
export function transcriptText({ conversations, asides }: Transcript, colour: boolean): string {
  const passageText = ({ role, label, text }: Passage) => {
    const head = paint(colour, STYLES[role], `[${oneLine(label)}]`)
    return text ? `${head}\n${indent(manyLines(text).replace(/\n$/, ''))}` : head
  }
  const section = (title: string, groups: Passage[][]) => [
    paint(colour, ['bold', 'inverse'], `# ${title}`),
    ...groups.map((passages) => passages.map(passageText).join('\n')),
  ]
  const blocks = [
    ...conversations.flatMap(({ title, startedBy, steps }) =>
      section(
        `${title}${startedBy ? ` of ${oneLine(startedBy.tool)}` : ''} (${steps[0]?.call.api})`,
        steps.map((step) => step.passages),
      ),
    ),
    ...asides.flatMap(({ title, entries }) => section(title, [entries.flatMap((it) => it.passages)])),
  ]
  return blocks.join('\n\n') || 'The cassette holds no traffic.'
}
