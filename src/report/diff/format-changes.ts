import type { Json } from '../../core/json/values.ts'
import { paint, type Style } from '../../core/text/paint.ts'
import { plural, printable } from '../../core/text/printable.ts'
import { formatWordDiff } from '../../core/text/word-diff.ts'
import type { Change } from './change.ts'

/** A wholly different run has hundreds of changes. The first are the important ones. */
const MOST_CHANGES = 50

/** Changes for a terminal, with no final newline. Empty when there are none. */
export function formatChanges(changes: Change[], { colour = false }: { colour?: boolean } = {}): string {
  const lines = changes.slice(0, MOST_CHANGES).map((change) => formatChange(change, colour))
  const hidden = changes.length - lines.length
  if (hidden > 0) lines.push(`… and ${plural(hidden, 'more change')}. \`respool diff --format json\` lists them all.`)
  return lines.join('\n')
}

function formatChange({ kind, summary, where, before, after }: Change, colour: boolean): string {
  const [sign, hue]: [string, Style] = kind.endsWith('_added')
    ? ['+', 'green']
    : kind.endsWith('_removed')
      ? ['-', 'red']
      : ['~', 'yellow']
  const head = `${paint(colour, [hue, 'bold'], sign)} ${printable(summary)}   ${paint(colour, ['dim'], printable(where))}`
  // A summary that ends here had no room for the values.
  if (!summary.endsWith(' changed')) return head
  const bothText = typeof before !== 'object' && typeof before === typeof after
  const text = (value: Json) => (bothText ? String(value) : JSON.stringify(value, null, 2))
  return `${head}\n${formatWordDiff(text(before), text(after), { colour })}`
}
