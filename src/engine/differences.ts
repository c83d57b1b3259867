// How a live request differs from a recorded one, in the terms of the person who wrote the agent.
import type { RecordedRequest } from '../cassette/exchange.ts'
import { isObject, keysOfBoth } from '../core/json.ts'
import { wireOf } from '../wire/registry.ts'
import type { ModelRequest } from '../wire/request.ts'
import { type Comparison, type Difference, dotted, type Section } from './comparison.ts'
import type { Matcher } from './matcher.ts'
import { compareMessages } from './message-differences.ts'
import { toolDifferences } from './tool-differences.ts'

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

export function compareModelRequests(recorded: ModelRequest, live: ModelRequest, matcher: Matcher): Comparison {
  const inSetting = (key: Setting, section: Section, headline: string): Difference[] => {
    const unequal = matcher.firstUnequal(recorded[key] ?? undefined, live[key] ?? undefined)
    return unequal ? [{ section, headline, recorded: unequal.recorded, live: unequal.live }] : []
  }
  const inOption = (key: string): Difference[] => {
    const unequal = matcher.firstUnequal(recorded.options[key], live.options[key])
    if (!unequal) return []
    const path = [key, ...unequal.path]
    return [{ ...unequal, section: 'options', headline: `The option ${dotted(path)} changed`, path }]
  }

  const leading = [
    ...inSetting('model', 'model', 'The model changed'),
    ...inSetting('system', 'system prompt', 'The system prompt changed'),
    ...toolDifferences(recorded.tools, live.tools, matcher),
    ...inSetting('previous', 'messages', 'The request continues another reply'),
  ]
  const messages = compareMessages(recorded.messages, live.messages, matcher)
  const trailing = [
    ...inSetting('stream', 'options', 'Streaming was switched on or off'),
    ...inSetting('outputSchema', 'options', 'The output schema changed'),
    ...keysOfBoth(recorded.options, live.options).flatMap(inOption),
  ]
  return { ...messages, differences: [...leading, ...messages.differences, ...trailing] }
}

type Setting = 'model' | 'system' | 'previous' | 'stream' | 'outputSchema'
