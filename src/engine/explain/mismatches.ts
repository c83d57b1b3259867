// How a live request differs from a recorded one, in the terms of the person who wrote the agent. Both bodies are read
// as model calls and compared part by part, so a change at `messages.3.content` comes out as
// "The result of read_file({"path":"a.js"}) changed".
import type { RecordedRequest } from '../../cassette/log.ts'
import type { Difference } from '../../core/json/differences.ts'
import { type Json, type JsonPath, keysOfBoth } from '../../core/json/values.ts'
import { excerpt, plural } from '../../core/text/printable.ts'
import { isMcp } from '../../wire/mcp/traffic.ts'
import type { Message, ModelRequest, ToolMessage, ToolSpec } from '../../wire/model/request.ts'
import { wireOf } from '../../wire/registry.ts'
import type { LiveRequest } from '../match/live-request.ts'
import type { Matcher } from '../match/matcher.ts'
import { askAlike, mcpHeadline, mcpText } from './mcp.ts'

export type Section = 'URL' | 'model' | 'system prompt' | 'tools' | 'messages' | 'options' | 'body'

export interface Mismatch {
  section: Section
  /** A sentence without its full stop. */
  headline: string
  /** The two sides at the place where they differ. `undefined` is absence. */
  recorded: Json | undefined
  live: Json | undefined
  /** Where that is in the body, when it has such a place. */
  path?: JsonPath
  /** A value on the cassette's line for this, where the recorded side itself would not be found. */
  landmark?: string
}

export interface Comparison {
  /** In the order in which a model would meet them. */
  mismatches: Mismatch[]
  /** How many messages are the same from the start, and how many differ or are on one side only. */
  sharedMessages: number
  otherMessages: number
}

export const dotted = (path: JsonPath): string => excerpt(path.join('.'), 120)

const sidesOf = ({ before, after }: Difference) => ({ recorded: before, live: after })

/** `undefined` for a recording that could not answer the request whatever it held. */
export function compareRequests(
  recorded: RecordedRequest,
  live: LiveRequest,
  matcher: Matcher,
): Comparison | undefined {
  if (live.kind === 'http') return compareHttpRequests(recorded, live.read(), matcher)
  const sides = matcher.contentSides(recorded, live)
  return sides && compareModelRequests(...sides, matcher)
}

function mcpMismatches(recorded: RecordedRequest, live: RecordedRequest, matcher: Matcher): Mismatch[] {
  if (!askAlike(recorded, live, matcher)) {
    return [{ section: 'URL', headline: 'Another call was made', recorded: mcpText(recorded), live: mcpText(live) }]
  }
  const unequal = matcher.firstDifference(matcher.bodyOf(recorded), matcher.bodyOf(live))
  return unequal
    ? [{ section: 'body', headline: mcpHeadline(live, unequal.path), ...sidesOf(unequal), path: unequal.path }]
    : []
}

function compareHttpRequests(recorded: RecordedRequest, live: RecordedRequest, matcher: Matcher): Comparison {
  if (isMcp(live)) return { mismatches: mcpMismatches(recorded, live, matcher), sharedMessages: 0, otherMessages: 0 }
  const sameWire = wireOf(recorded) === wireOf(live)
  const [a, b] = sameWire ? [recorded, live].map((request) => matcher.modelRequestOf(request)) : []
  const comparison =
    a && b ? compareModelRequests(a, b, matcher) : { mismatches: [], sharedMessages: 0, otherMessages: 0 }
  const { mismatches } = comparison
  // Some wires name the model in the path.
  if (!matcher.sameRoute(recorded, live) && mismatches[0]?.section !== 'model') {
    const [before, after] = [recorded, live].map(({ method, url }) => {
      const { host = '', target } = matcher.route(url)
      return `${method} ${host}${target}`
    })
    mismatches.unshift({ section: 'URL', headline: 'The request goes to another URL', recorded: before, live: after })
  }
  const unequal = mismatches.length === 0 && matcher.firstDifference(matcher.bodyOf(recorded), matcher.bodyOf(live))
  if (unequal) {
    const headline = `The request's body changed${unequal.path.length > 0 ? ` at ${dotted(unequal.path)}` : ''}`
    mismatches.push({ section: a ? 'options' : 'body', headline, ...sidesOf(unequal), path: unequal.path })
  }
  const header = recorded.headers && matcher.headerDifference(recorded.headers, live.headers ?? {})
  if (header)
    mismatches.push({ section: 'options', headline: `The header ${dotted(header.path)} changed`, ...sidesOf(header) })
  return comparison
}

function compareModelRequests(recorded: ModelRequest, live: ModelRequest, matcher: Matcher): Comparison {
  const inSetting = (key: Setting, section: Section, headline: string): Mismatch[] => {
    const unequal = matcher.firstDifference(recorded[key] ?? undefined, live[key] ?? undefined)
    return unequal ? [{ section, headline, ...sidesOf(unequal) }] : []
  }
  const inOption = (key: string): Mismatch[] => {
    const unequal = matcher.firstDifference(recorded.options[key], live.options[key])
    if (!unequal) return []
    const path = [key, ...unequal.path]
    return [{ ...sidesOf(unequal), section: 'options', headline: `The option ${dotted(path)} changed`, path }]
  }

  const leading = [
    ...inSetting('model', 'model', 'The model changed'),
    ...inSetting('system', 'system prompt', 'The system prompt changed'),
    ...compareTools(recorded.tools, live.tools, matcher),
    ...inSetting('previous', 'messages', 'The request continues another reply'),
  ]
  const messages = compareMessages(recorded.messages, live.messages, matcher)
  const trailing = [
    ...inSetting('stream', 'options', 'Streaming was switched on or off'),
    ...inSetting('outputSchema', 'options', 'The output schema changed'),
    ...keysOfBoth(recorded.options, live.options).flatMap(inOption),
  ]
  return { ...messages, mismatches: [...leading, ...messages.mismatches, ...trailing] }
}

type Setting = 'model' | 'system' | 'previous' | 'stream' | 'outputSchema'

const inTools = (headline: string, recorded: Json | undefined, live: Json | undefined): Mismatch => ({
  section: 'tools',
  headline,
  recorded,
  live,
})

function compareTools(recorded: ToolSpec[], live: ToolSpec[], matcher: Matcher): Mismatch[] {
  const names = (tools: ToolSpec[]) => tools.map((tool) => tool.name)
  const found = [...new Set([...names(recorded), ...names(live)])].flatMap((name) => {
    const [before, after] = [recorded, live].map((tools) => tools.find((tool) => tool.name === name))
    if (before && after) return changesOf(before, after, matcher)
    const [old, fresh] = [before, after].map((tool) => tool && `${name}: ${tool.description}`)
    return [inTools(`The tool ${excerpt(name)} was ${before ? 'removed' : 'added'}`, old, fresh)]
  })
  const [before, after] = [recorded, live].map((tools) => names(tools).join(', '))
  return found.length > 0 || before === after ? found : [inTools('The tools come in another order', before, after)]
}

function changesOf(before: ToolSpec, after: ToolSpec, matcher: Matcher): Mismatch[] {
  const tool = `the tool ${excerpt(before.name)}`
  const changes = matcher.same(before.description, after.description)
    ? []
    : [inTools(`The description of ${tool} changed`, before.description, after.description)]
  const unequal = matcher.firstDifference(before.parameters, after.parameters)
  if (!unequal) return changes
  const { path, before: recorded, after: live } = unequal
  const headline = `The schema of ${tool} changed${path.length > 0 ? ` at ${dotted(path)}` : ''}`
  const labelled = (side: Json | undefined) =>
    side === undefined ? side : `${path.at(-1) ?? 'schema'}: ${JSON.stringify(side)}`
  return [...changes, { ...inTools(headline, labelled(recorded), labelled(live)), landmark: before.name }]
}

/** A headline, and the recorded and the live value in which to look for the difference. */
type Finding = [headline: string, recorded: unknown, live: unknown]

const json = (value: unknown) => value as Json

/** Only the first message that differs is described, since the later ones mostly follow from it. */
function compareMessages(recorded: Message[], live: Message[], matcher: Matcher): Comparison {
  const length = Math.max(recorded.length, live.length)
  const unequal = [...Array(length).keys()].filter((i) => !matcher.same(json(recorded[i]), json(live[i])))
  const [first] = unequal
  if (first === undefined) return { mismatches: [], sharedMessages: length, otherMessages: 0 }
  const [headline, before, after] = findingAt(first, recorded, live, matcher)
  const place = matcher.firstDifference(json(before), json(after))
  return {
    mismatches: [{ section: 'messages', headline, recorded: place?.before, live: place?.after }],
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
