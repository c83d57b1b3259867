import { existsSync, readFileSync } from 'node:fs'
import { isAbsolute, relative } from 'node:path'
import type { Exchange, RecordedRequest, Recording, ToolRecord } from '../cassette/exchange.ts'
import type { Json } from '../core/json.ts'
import { excerpt, plural, printable } from '../core/printable.ts'
import { formatWordDiff } from '../report/word-diff.ts'
import { jsonRewriter } from '../scrub/rewrite.ts'
import { ProviderError } from '../wire/provider-error.ts'
import { outcomeOf } from '../wire/read-reply.ts'
import { wireOf } from '../wire/registry.ts'
import type { Advice } from './advice.ts'
import { type Difference, modelRequestOf, type Section } from './differences.ts'
import type { Matcher } from './matcher.ts'
import type { Nearest } from './nearest.ts'
import { noiseAdvice } from './noise.ts'

export interface Explanation {
  /** One line, short enough for the reply that the client gets. */
  headline: string
  message: string
}

const OFFLINE = 'Nothing was sent to the network.'
const MOST_SHOWN = 3

/** A path as its reader would type it. */
export function shownPath(path: string): string {
  const near = relative('.', path)
  return printable(near.startsWith('..') || isAbsolute(near) ? path : near)
}

const asText = (value: Json | undefined) => (typeof value === 'string' ? value : (JSON.stringify(value, null, 2) ?? ''))
const listed = (words: string[]) => new Intl.ListFormat('en-GB').format(words)

/** Words the failures of one replay. Whatever comes from the live run is scrubbed first. */
export class Explainer {
  readonly #path: string
  readonly #recording: Recording
  readonly #matcher: Matcher
  readonly #advice: Advice

  constructor(path: string, recording: Recording, matcher: Matcher, advice: Advice) {
    this.#path = path
    this.#recording = recording
    this.#matcher = matcher
    this.#advice = advice
  }

  /** `refusal` says why `respool accept` cannot take this change, and is `undefined` if it can. */
  miss(live: RecordedRequest, nearest: Nearest | undefined, refusal: string | undefined): Explanation {
    const request = this.#route(live)
    const total = this.#recording.exchanges.length
    if (!nearest)
      return this.#explain(`${request} is not in the cassette, which holds no exchange`, undefined, [OFFLINE])
    const { differences, exchange, index } = nearest
    const call = `call ${index + 1} of ${total}`
    const [first] = differences.map((difference) => this.shown(difference))
    if (!first) {
      const why =
        'An equal request has already used up its reply, so the agent now repeats a call or retries more often.'
      return this.#explain(`This request was sent once more than it was recorded (${call})`, exchange.line, [
        why,
        OFFLINE,
      ])
    }

    const unrelated = first.section === 'URL' && differences.length === 1 && wireOf(live) === undefined
    const headline = unrelated
      ? `${request} is not in the cassette (the nearest is ${call})`
      : `${first.headline} (${call})`
    const others = differences.slice(1, MOST_SHOWN).map((difference) => this.shown(difference))
    const more = differences.length - MOST_SHOWN
    return this.#explain(
      headline,
      this.#lineOf(first, index),
      [
        ...[diffOf(first), ...others.map((other) => `${other.headline}:\n${diffOf(other)}`)].map(
          (block) => `${block}\n`,
        ),
        ...(more > 0 ? [`And ${plural(more, 'more difference')}.`] : []),
        ...this.#conversation(index),
        ...(nearest.used ? [`Call ${index + 1} has already been replayed, and no later one is nearer.`] : []),
        [...unchanged(nearest, wireOf(live) !== undefined), OFFLINE].join(' '),
        ...noiseAdvice(first, this.#advice),
      ],
      refusal === undefined,
    )
  }

  toolMiss(name: string, args: Json[], nearest: { record: ToolRecord; used: boolean } | undefined): Explanation {
    const tool = `The tool ${excerpt(name)}`
    if (!nearest)
      return this.#explain(`${tool} was called, and the cassette has no call of it`, undefined, ['It did not run.'])
    const { record } = nearest
    const unequal = this.#matcher.firstUnequal(record.args, args)
    if (!unequal)
      return this.#explain(`${tool} was called once more than it was recorded`, record.line, ['It did not run.'])
    const shown = this.shown({ section: 'body', headline: '', recorded: unequal.recorded, live: unequal.live })
    const lines = [`${diffOf(shown)}\n`, 'It did not run.', ...noiseAdvice(shown, this.#advice)]
    return this.#explain(`${tool} was called with other arguments`, record.line, lines)
  }

  unused(indexes: number[], tools: ToolRecord[]): string {
    const { exchanges } = this.#recording
    const [first] = indexes
    const next = first === undefined ? undefined : (exchanges[first] as Exchange)
    if (!next) {
      const calls = tools
        .slice(0, MOST_SHOWN)
        .map(({ name, args }) => `  ${excerpt(`${name}(${JSON.stringify(args).slice(1, -1)})`, 120)}`)
      const headline = `The agent left ${plural(tools.length, 'recorded tool call')} unused`
      return this.#explain(headline, tools[0]?.line, ['It would have called:', ...calls, '']).message
    }
    const numbers =
      indexes
        .slice(0, 8)
        .map((index) => index + 1)
        .join(', ') + (indexes.length > 8 ? ', …' : '')
    const headline = `The agent stopped early: ${indexes.length} of ${plural(exchanges.length, 'recorded call')} went unused (call ${numbers})`
    const lines = [...this.#nextStep(next), '', ...this.#conversation(first as number)]
    return this.#explain(headline, next.line, lines).message
  }

  /** A difference with its live side as it would have been recorded. */
  shown(difference: Difference): Difference {
    const { bindings } = this.#matcher
    bindings.secrets.learnEnvironment()
    const hide = (value: Json | undefined, find = bindings.secrets.find) =>
      value === undefined ? value : jsonRewriter(find)(value)
    const live = bindings.trial(
      () => hide(difference.live, bindings.hideInRequest),
      () => false,
    )
    const recorded = hide(difference.recorded)
    // Two values can differ and yet be hidden alike, as when a folder stands where another was bound.
    const alike = asText(live) === asText(recorded)
    return { ...difference, recorded, live: alike ? hide(difference.live) : live }
  }

  #nextStep({ request, response }: Exchange): string[] {
    const wire = wireOf(request)
    const last = modelRequestOf(request, this.#matcher)?.messages.at(-1)
    if (!wire || !last) return [`Next it would have sent ${this.#route(request)}.`]
    const sent =
      last.role === 'tool'
        ? `the result of ${listed(last.results.map(({ name }) => excerpt(name ?? 'a tool')))}`
        : `the ${last.role} message "${excerpt(last.content ?? '')}"`
    const outcome = outcomeOf(wire, response)
    const answer =
      outcome instanceof ProviderError
        ? [`failed: ${excerpt(outcome.message)}`]
        : [
            ...(outcome.text ? [`said "${excerpt(outcome.text, 160)}"`] : []),
            ...outcome.tool_calls
              .slice(0, MOST_SHOWN)
              .map((call) => `called ${excerpt(`${call.name}(${JSON.stringify(call.arguments)})`, 120)}`),
          ]
    return [`Next it would have sent ${sent},`, `and the model would have ${listed(answer) || 'said nothing'}.`]
  }

  /** Names a sub-agent's conversation. */
  #conversation(index: number): string[] {
    const promptOf = (exchange: Exchange | undefined) => {
      const request = exchange && modelRequestOf(exchange.request, this.#matcher)
      const first = request?.previous === null ? request.messages.find(({ role }) => role === 'user') : undefined
      return first?.role === 'user' ? first.content : undefined
    }
    const { exchanges } = this.#recording
    const [main, own] = [promptOf(exchanges.find(({ request }) => wireOf(request))), promptOf(exchanges[index])]
    return own !== undefined && own !== main
      ? [`This is in another conversation than the first, one that starts "${excerpt(own)}".`]
      : []
  }

  #route({ method, url }: RecordedRequest): string {
    const { host = '', target } = this.#matcher.route(this.#matcher.bindings.secrets.scrubUrl(url))
    return `${method} ${excerpt(host + target, 120)}`
  }

  /** The line that holds the recorded text at the difference. History is stored once, so it may be in an earlier call. */
  #lineOf({ recorded, live }: Difference, index: number): number | undefined {
    const { exchanges } = this.#recording
    const start = exchanges[index]?.line
    const after = asText(live).split('\n')
    const wanted = asText(recorded)
      .split('\n')
      .find((line, i) => line !== after[i])
      ?.trim()
      .slice(0, 60)
    if (!wanted || wanted.length < 4 || start === undefined || !existsSync(this.#path)) return start
    const lines = readFileSync(this.#path, 'utf8').split('\n', (exchanges[index + 1]?.line ?? 2 ** 31) - 1)
    const holds = (line: string) => line.includes(wanted) && !/^\s*(?:# ["-]|[\d-]+ \d+ ")/.test(line)
    const own = lines.findIndex((line, i) => i >= start - 1 && holds(line))
    return (own >= 0 ? own : lines.findLastIndex(holds)) + 1 || start
  }

  #explain(headline: string, line: number | undefined, body: string[], acceptable = false): Explanation {
    const { secrets } = this.#matcher.bindings
    const lines = [
      `${headline}   ${shownPath(this.#path)}${line === undefined ? '' : `:${line}`}`,
      '',
      ...body,
      `  Ask the model again:      ${this.#advice.record}`,
      ...(acceptable ? [`  Keep the old responses:   ${this.#advice.accept}`] : []),
    ]
    return { headline: secrets.scrub(headline), message: secrets.scrub(lines.join('\n')) }
  }
}

export function diffOf({ recorded, live }: Difference): string {
  // Without quotes, the text "1" and the number 1 would look the same.
  const mixed = recorded !== undefined && live !== undefined && typeof recorded !== typeof live
  const [before, after] = [recorded, live].map((side) => (mixed || side === '' ? JSON.stringify(side) : asText(side)))
  return formatWordDiff(before ?? '', after ?? '')
}

function unchanged({ differences }: Nearest, isModelCall: boolean): string[] {
  const sections: Section[] = ['model', 'system prompt', 'tools', 'messages']
  const same = sections.filter((section) => !differences.some((difference) => difference.section === section))
  if (!isModelCall || same.length === 0 || differences.some(({ section }) => section === 'URL' || section === 'body'))
    return []
  const subject = listed(same)
  return [
    `${subject[0]?.toUpperCase()}${subject.slice(1)} ${same.length > 1 || subject.endsWith('s') ? 'are' : 'is'} the same.`,
  ]
}
