// How a live request differs from a recorded one, in the terms of the person who wrote the agent.
import type { RecordedRequest } from '../cassette/exchange.ts'
import { isObject, type Json, type JsonPath } from '../core/json.ts'
import { excerpt, plural } from '../core/printable.ts'
import { wireOf } from '../wire/registry.ts'
import type { Message, ModelRequest, ToolSpec } from '../wire/request.ts'
import type { Matcher } from './matcher.ts'

export type Section = 'URL' | 'model' | 'system prompt' | 'tools' | 'messages' | 'options' | 'body'

export interface Difference {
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
  differences: Difference[]
  /** How many messages are the same from the start, and how many differ or are on one side only. */
  sharedMessages: number
  otherMessages: number
}

const json = (value: unknown) => value as Json

/** A model call in no vendor's terms, without the parts that matching ignores. */
export function modelRequestOf(request: RecordedRequest, matcher: Matcher): ModelRequest | undefined {
  const [wire, body] = [wireOf(request), matcher.bodyOf(request)]
  return wire && isObject(body) ? wire.readRequest(new URL(request.url), body) : undefined
}

export function compareRequests(recorded: RecordedRequest, live: RecordedRequest, matcher: Matcher): Comparison {
  const sameWire = wireOf(recorded) === wireOf(live)
  const [a, b] = sameWire ? [recorded, live].map((request) => modelRequestOf(request, matcher)) : []
  const comparison =
    a && b ? compareModelRequests(a, b, matcher) : { differences: [], sharedMessages: 0, otherMessages: 0 }
  const { differences } = comparison
  // Some wires name the model in the path.
  if (!matcher.sameRoute(recorded, live) && differences[0]?.section !== 'model') {
    const [before, after] = [recorded, live].map(({ method, url }) => {
      const { host = '', target } = matcher.route(url)
      return `${method} ${host}${target}`
    })
    differences.unshift({ section: 'URL', headline: 'The request goes to another URL', recorded: before, live: after })
  }
  const unequal = differences.length === 0 && matcher.firstUnequal(matcher.bodyOf(recorded), matcher.bodyOf(live))
  if (unequal) {
    const headline = `The request's body changed${unequal.path.length > 0 ? ` at ${dotted(unequal.path)}` : ''}`
    differences.push({ section: a ? 'options' : 'body', headline, ...unequal })
  }
  return comparison
}

export const dotted = (path: JsonPath): string => excerpt(path.join('.'), 120)

export function compareModelRequests(recorded: ModelRequest, live: ModelRequest, matcher: Matcher): Comparison {
  const differences: Difference[] = []
  const check = (
    section: Section,
    headline: string,
    key: 'model' | 'system' | 'previous' | 'stream' | 'outputSchema',
  ) => {
    const unequal = matcher.firstUnequal(recorded[key] ?? undefined, live[key] ?? undefined)
    if (unequal) differences.push({ section, headline, recorded: unequal.recorded, live: unequal.live })
  }
  check('model', 'The model changed', 'model')
  check('system prompt', 'The system prompt changed', 'system')
  differences.push(...toolDifferences(recorded.tools, live.tools, matcher))
  check('messages', 'The request continues another reply', 'previous')

  const length = Math.max(recorded.messages.length, live.messages.length)
  const equal = Array.from({ length }, (_, i) => matcher.same(json(recorded.messages[i]), json(live.messages[i])))
  const sharedMessages = equal.includes(false) ? equal.indexOf(false) : length
  if (sharedMessages < length)
    differences.push(messageDifference(recorded.messages, live.messages, sharedMessages, matcher))

  check('options', 'Streaming was switched on or off', 'stream')
  check('options', 'The output schema changed', 'outputSchema')
  for (const key of new Set([...Object.keys(recorded.options), ...Object.keys(live.options)])) {
    const unequal = matcher.firstUnequal(recorded.options[key], live.options[key])
    const path = [key, ...(unequal?.path ?? [])]
    if (unequal)
      differences.push({ ...unequal, section: 'options', headline: `The option ${dotted(path)} changed`, path })
  }
  return { differences, sharedMessages, otherMessages: equal.filter((same) => !same).length }
}

function toolDifferences(recorded: ToolSpec[], live: ToolSpec[], matcher: Matcher): Difference[] {
  const names = (tools: ToolSpec[]) => tools.map((tool) => tool.name)
  const found = [...new Set([...names(recorded), ...names(live)])].flatMap((name): Omit<Difference, 'section'>[] => {
    const [before, after] = [recorded, live].map((tools) => tools.find((tool) => tool.name === name))
    const tool = `the tool ${excerpt(name)}`
    if (!before || !after) {
      const [old, fresh] = [before, after].map((spec) => spec && `${name}: ${spec.description}`)
      return [{ headline: `The tool ${excerpt(name)} was ${before ? 'removed' : 'added'}`, recorded: old, live: fresh }]
    }
    const changes: Omit<Difference, 'section'>[] = []
    if (!matcher.same(before.description, after.description)) {
      changes.push({
        headline: `The description of ${tool} changed`,
        recorded: before.description,
        live: after.description,
      })
    }
    const schema = matcher.firstUnequal(before.parameters, after.parameters)
    if (schema) {
      const headline = `The schema of ${tool} changed${schema.path.length > 0 ? ` at ${dotted(schema.path)}` : ''}`
      const [old, fresh] = [schema.recorded, schema.live].map((side) =>
        side === undefined ? side : `${schema.path.at(-1) ?? 'schema'}: ${JSON.stringify(side)}`,
      )
      changes.push({ headline, recorded: old, live: fresh, landmark: name })
    }
    return changes
  })
  const [before, after] = [recorded, live].map((tools) => names(tools).join(', '))
  if (found.length === 0 && before !== after)
    found.push({ headline: 'The tools come in another order', recorded: before, live: after })
  return found.map((difference) => ({ ...difference, section: 'tools' }))
}

function messageDifference(recorded: Message[], live: Message[], at: number, matcher: Matcher): Difference {
  const [before, after] = [recorded[at], live[at]]
  const difference = (headline: string, a: unknown, b: unknown): Difference => {
    const unequal = matcher.firstUnequal(json(a), json(b))
    return { section: 'messages', headline, recorded: unequal?.recorded, live: unequal?.live }
  }
  if (!before || !after) {
    const extra = (before ? recorded : live).slice(at)
    const headline = before
      ? `The history lacks ${plural(extra.length, 'message')} that the recorded one ends with`
      : `The conversation goes on for ${plural(extra.length, 'message')} past the recording`
    const listed = extra.slice(-3).map(summary).join('\n')
    return difference(headline, before && listed, after && listed)
  }
  if (before.role !== after.role) return difference(`Message ${at + 1} changed`, summary(before), summary(after))
  if (before.role === 'tool' && after.role === 'tool') {
    const i = before.results.findIndex((result, j) => !matcher.same(json(result), json(after.results[j])))
    const [old, fresh] = [before.results[i], after.results[i]]
    if (!old || !fresh || old.name !== fresh.name || !matcher.same(old.id, fresh.id)) {
      return difference(`The tool results in message ${at + 1} answer other calls`, summary(before), summary(after))
    }
    const turn = recorded[at - 1]
    const calls = turn?.role === 'assistant' ? (turn.tool_calls ?? []) : []
    const call = calls.find(({ id }) => id !== null && id === old.id) ?? calls[i]
    const what = `${excerpt(old.name ?? 'a tool')}${call ? `(${excerpt(JSON.stringify(call.arguments), 60)})` : ''}`
    return difference(
      `The result of ${what} changed`,
      { content: old.content, ok: old.ok },
      { content: fresh.content, ok: fresh.ok },
    )
  }
  const isPrompt = recorded.findIndex(({ role }) => role === 'user') === at
  const what =
    before.role === 'assistant'
      ? "The model's own turn was sent back changed"
      : `The ${isPrompt ? 'user prompt' : `${before.role} message`} changed`
  return difference(isPrompt ? what : `${what} (message ${at + 1})`, before, after)
}

function summary(message: Message): string {
  const calls =
    message.role === 'assistant'
      ? (message.tool_calls ?? []).map((call) => ` -> ${call.name}(${JSON.stringify(call.arguments)})`)
      : []
  const text =
    message.role === 'tool'
      ? message.results
          .map(({ name, id, content }) => `${name ?? ''} ${id ?? ''} = ${JSON.stringify(content)}`)
          .join(', ')
      : (message.content ?? '') + calls.join('')
  return `${message.role}: ${text.replaceAll('\n', ' ')}`
}
