import type { Json } from '../core/json.ts'
import { excerpt, plural } from '../core/printable.ts'
import type { Message, ToolMessage } from '../wire/request.ts'
import type { Comparison } from './comparison.ts'
import type { Matcher } from './matcher.ts'

/** A headline, and the recorded and the live value in which to look for the difference. */
type Finding = [headline: string, recorded: unknown, live: unknown]

const json = (value: unknown) => value as Json

/** Only the first message that differs is described, since the later ones mostly follow from it. */
export function compareMessages(recorded: Message[], live: Message[], matcher: Matcher): Comparison {
  const length = Math.max(recorded.length, live.length)
  const unequal = [...Array(length).keys()].filter((i) => !matcher.same(json(recorded[i]), json(live[i])))
  const [first] = unequal
  if (first === undefined) return { differences: [], sharedMessages: length, otherMessages: 0 }
  const [headline, before, after] = findingAt(first, recorded, live, matcher)
  const place = matcher.firstUnequal(json(before), json(after))
  return {
    differences: [{ section: 'messages', headline, recorded: place?.recorded, live: place?.live }],
    sharedMessages: first,
    otherMessages: unequal.length,
  }
}

function findingAt(at: number, recorded: Message[], live: Message[], matcher: Matcher): Finding {
  const [before, after] = [recorded[at], live[at]]
  const number = `message ${at + 1}`
  if (!before || !after) {
    const extra = (before ? recorded : live).slice(at)
    const [count, listed] = [plural(extra.length, 'message'), extra.slice(-3).map(summary).join('\n')]
    return before
      ? [`The history lacks ${count} that the recorded one ends with`, listed, undefined]
      : [`The conversation goes on for ${count} past the recording`, undefined, listed]
  }
  if (before.role !== after.role) return [`Message ${at + 1} changed`, summary(before), summary(after)]
  if (before.role === 'tool' && after.role === 'tool') {
    const changed = changedResult(before, after, recorded[at - 1], matcher)
    return changed ?? [`The tool results in ${number} answer other calls`, summary(before), summary(after)]
  }
  if (before.role === 'assistant') return [`The model's own turn was sent back changed (${number})`, before, after]
  const isPrompt = recorded.findIndex(({ role }) => role === 'user') === at
  return [isPrompt ? 'The user prompt changed' : `The ${before.role} message changed (${number})`, before, after]
}

/** The first result that differs, if both sides answer the same call of the model's `turn` there. */
function changedResult(
  before: ToolMessage,
  after: ToolMessage,
  turn: Message | undefined,
  matcher: Matcher,
): Finding | undefined {
  const i = before.results.findIndex((result, j) => !matcher.same(json(result), json(after.results[j])))
  const [old, fresh] = [before.results[i], after.results[i]]
  if (!old || !fresh || old.name !== fresh.name || !matcher.same(old.id, fresh.id)) return undefined
  const calls = turn?.role === 'assistant' ? (turn.tool_calls ?? []) : []
  const call = calls.find(({ id }) => id !== null && id === old.id) ?? calls[i]
  const what = `${excerpt(old.name ?? 'a tool')}${call ? `(${excerpt(JSON.stringify(call.arguments), 60)})` : ''}`
  const [recorded, live] = [old, fresh].map(({ content, ok }) => ({ content, ok }))
  return [`The result of ${what} changed`, recorded, live]
}

function summary(message: Message): string {
  return `${message.role}: ${contentOf(message).replaceAll('\n', ' ')}`
}

function contentOf(message: Message): string {
  if (message.role === 'tool') {
    const results = message.results.map(
      ({ name, id, content }) => `${name ?? ''} ${id ?? ''} = ${JSON.stringify(content)}`,
    )
    return results.join(', ')
  }
  const calls = message.role === 'assistant' ? (message.tool_calls ?? []) : []
  return (message.content ?? '') + calls.map((call) => ` -> ${call.name}(${JSON.stringify(call.arguments)})`).join('')
}
