// Phrases for failure messages.
import type { Json } from '../../core/json/values.ts'
import { excerpt } from '../../core/text/printable.ts'
import { formatWordDiff } from '../../core/text/word-diff.ts'
import type { Message } from '../../wire/model/request.ts'
import { ProviderError } from '../../wire/reply/provider-error.ts'
import type { Outcome } from '../../wire/reply/reply-reader.ts'
import type { Mismatch, Section } from './mismatches.ts'

export const MOST_SHOWN = 3

export const asText = (value: Json | undefined): string =>
  typeof value === 'string' ? value : (JSON.stringify(value, null, 2) ?? '')

const listed = (words: string[]) => [words.slice(0, -1).join(', '), ...words.slice(-1)].filter(Boolean).join(' and ')

export const callText = (name: string, args: string): string => excerpt(`${name}(${args})`, 120)

export function diffOf({ recorded, live }: Pick<Mismatch, 'recorded' | 'live'>): string {
  // Without quotes, the text "1" and the number 1 would look the same.
  const mixed = recorded !== undefined && live !== undefined && typeof recorded !== typeof live
  const [before, after] = [recorded, live].map((side) => (mixed || side === '' ? JSON.stringify(side) : asText(side)))
  return formatWordDiff(before ?? '', after ?? '')
}

/** What a request's last message sends: "the result of read_file". */
export function sent(message: Message): string {
  if (message.role !== 'tool') return `the ${message.role} message "${excerpt(message.content ?? '')}"`
  const byTool = Map.groupBy(message.results, ({ name }) => excerpt(name ?? 'a tool'))
  const calls = [...byTool].map(([name, { length }]) => (length > 1 ? `${length} ${name} calls` : name))
  return `the result${message.results.length > 1 ? 's' : ''} of ${listed(calls)}`
}

/** What the model did: `said "Done."`. */
export function answered(outcome: Outcome): string {
  if (outcome instanceof ProviderError) return `failed: ${excerpt(outcome.message)}`
  const calls = outcome.tool_calls
    .slice(0, MOST_SHOWN)
    .map((call) => `called ${callText(call.name, JSON.stringify(call.arguments))}`)
  return listed([...(outcome.text ? [`said "${excerpt(outcome.text, 160)}"`] : []), ...calls]) || 'said nothing'
}

/** A sentence on the parts of a model call that did not change, if there are any. */
export function unchanged(mismatches: Mismatch[]): string[] {
  const changed = new Set(mismatches.map(({ section }) => section))
  const same = (['model', 'system prompt', 'tools', 'messages'] satisfies Section[]).filter(
    (section) => !changed.has(section),
  )
  if (same.length === 0 || changed.has('URL') || changed.has('body')) return []
  const subject = same.length === 1 ? `the ${same[0]}` : listed(same)
  return [
    `${subject[0]?.toUpperCase()}${subject.slice(1)} ${same.length > 1 || subject.endsWith('s') ? 'are' : 'is'} the same.`,
  ]
}
