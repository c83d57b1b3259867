import type { Json } from '../../core/json/values.ts'
import { paint, type Style } from '../../core/text/paint.ts'
import { plural, printable } from '../../core/text/printable.ts'
import { formatWordDiff } from '../../core/text/word-diff.ts'

/** Lower is more important. */
export const RANKS = {
  status: 1,
  stop_reason: 1,
  error: 1,
  conversation_added: 2,
  conversation_removed: 2,
  tool_call_added: 2,
  tool_call_removed: 2,
  tool_call_moved: 2,
  tool_args: 2,
  tool_output: 2,
  action_added: 2,
  action_removed: 2,
  action: 2,
  role: 2,
  structured_output: 3,
  final_message: 4,
  media: 4,
  turns: 5,
  turn_text: 5,
  finish_reason: 5,
  model: 6,
  api_schema: 6,
  usage: 7,
  totals: 7,
}

export type ChangeKind = keyof typeof RANKS

/** One difference in behaviour between two Reports. It is JSON data. */
export interface Change {
  /** What changed, such as `status` or `tool_args`. */
  kind: ChangeKind
  /** From 1 (how the run ended) to 7 (usage). */
  rank: number
  /** The prompt of the conversation that changed. `null` for the main one. */
  conversation: string | null
  /** The place in the second Report, such as `tool_calls[2].args.path`. For something removed, in the first. */
  where: string
  /** `null` for something added. */
  before: Json
  /** `null` for something removed. */
  after: Json
  /** One line, safe for a terminal. */
  summary: string
}

/** A change before it is ranked and placed in its conversation. `where` is relative to that conversation. */
export type LocalChange = Omit<Change, 'rank' | 'conversation'>

/** A wholly different run has hundreds of changes. The first are the important ones. */
const MOST_CHANGES = 50

/** Changes for a terminal, with no final newline. Empty when there are none. */
export function formatChanges(changes: Change[], { colour = false }: { colour?: boolean } = {}): string {
  const lines = changes.slice(0, MOST_CHANGES).map((change) => formatChange(change, colour))
  const hidden = changes.length - lines.length
  if (hidden > 0) lines.push(`… and ${plural(hidden, 'more change')}. \`respool diff --format json\` lists them all.`)
  return lines.join('\n')
}

function formatChange({ kind, summary, before, after }: Change, colour: boolean): string {
  const [sign, hue]: [string, Style] = kind.endsWith('_added')
    ? ['+', 'green']
    : kind.endsWith('_removed')
      ? ['-', 'red']
      : ['~', 'yellow']
  const head = `${paint(colour, [hue, 'bold'], sign)} ${printable(summary)}`
  // A summary that ends in "changed" had no room for the two values, so they follow as a word diff.
  if (!summary.endsWith(' changed')) return head
  const bothText = typeof before !== 'object' && typeof before === typeof after
  const text = (value: Json) => (bothText ? String(value) : JSON.stringify(value, null, 2))
  return `${head}\n${formatWordDiff(text(before), text(after), { colour })}`
}
