import type { Exchange, RecordedRequest, ToolEntry } from '../../cassette/log.ts'
import { RespoolError } from '../../core/errors.ts'
import { type Json, parseJson } from '../../core/json/values.ts'
import { excerpt, plural, shownPath } from '../../core/text/printable.ts'
import { findingEncoded } from '../../values/edit/encoded-parts.ts'
import { jsonRewriter } from '../../values/edit/rewrite.ts'
import { withMasks } from '../../values/match-text.ts'
import { MASK } from '../../values/placeholders.ts'
import { mcpInWords } from '../../wire/mcp/calls.ts'
import { isMcp } from '../../wire/mcp/traffic.ts'
import type { Message } from '../../wire/model/request.ts'
import { isModelPath, wireOf } from '../../wire/registry.ts'
import { outcomeOf } from '../../wire/reply/read-reply.ts'
import { OPEN } from '../../wire/sockets/messages.ts'
import { protocolOf } from '../../wire/sockets/protocols.ts'
import type { Matcher } from '../match/matcher.ts'
import type { DroppedReply } from '../reading.ts'
import type { AwaitedMessage } from '../replay/sockets.ts'
import { SideTraffic } from '../side-traffic.ts'
import type { Advice } from './advice.ts'
import { answered, asText, callText, diffOf, MOST_SHOWN, sent, unchanged } from './describe.ts'
import { lineOf } from './locate.ts'
import { argumentsOf } from './mcp.ts'
import type { Mismatch } from './mismatches.ts'
import type { Nearest } from './nearest.ts'
import { type Noise, noiseIn } from './noise.ts'
import { signatureOf } from './signature.ts'

/** A run and its cassette disagree. The message is the whole explanation, with advice, and the members are its parts. */
export class Disagreement extends RespoolError {
  /** One line, short enough for the reply that the client gets. */
  readonly headline: string
  /** The headline of a miss without the number of the nearest call, so that like misses read alike. */
  readonly reason: string
  /** The file, and the line in it if there is one. */
  readonly place: string
  /** The two sides of the first difference. */
  readonly diff: string | undefined
  /** For a changed call: equal to that of any other miss which the same edit has caused. */
  readonly signature: string | undefined
  /** `respool accept` could take the change in. */
  readonly isAcceptable: boolean

  constructor(
    code: 'miss' | 'unused',
    message: string,
    parts: Pick<Disagreement, 'headline' | 'reason' | 'place' | 'diff' | 'signature' | 'isAcceptable'>,
  ) {
    super(code, message)
    this.headline = parts.headline
    this.reason = parts.reason
    this.place = parts.place
    this.diff = parts.diff
    this.signature = parts.signature
    this.isAcceptable = parts.isAcceptable
  }
}

interface Details {
  code?: 'miss' | 'unused'
  /** Which call it is, for the brackets after the headline. */
  which?: string
  diff?: string
  signature?: string
  /** `respool accept` could take the change in. */
  acceptable?: boolean
  /** The difference looks like a value that changes in every run. */
  noise?: Noise | undefined
  /** A line before the headline. */
  lead?: string | undefined
  /** Who would be asked again. The model, by default. */
  source?: 'server'
}

const isModelCall = ({ url }: RecordedRequest) => isModelPath(URL.parse(url)?.pathname ?? '')

const OFFLINE = 'Nothing was sent to the network.'
const NOT_STARTED = 'Nothing was sent to the server.'
const NOT_RUN = 'It did not run.'
/** The replies of so many calls on each side of a miss are read, to see whether they quote the value that changed. */
const NEARBY = 50
const LEADING_NOTES = /^(?:<([\w-]+)>.*?<\/\1>\s*)+/s

/** Words the failures of a replay. Whatever comes from the live run is redacted first, with the secrets known by now. */
export class Explainer {
  readonly #path: string
  readonly #exchanges: readonly Exchange[]
  readonly #matcher: Matcher
  readonly #advice: Advice

  constructor(path: string, exchanges: readonly Exchange[], matcher: Matcher, advice: Advice) {
    this.#path = path
    this.#exchanges = exchanges
    this.#matcher = matcher
    this.#advice = advice
    matcher.bindings.secrets.catchUp()
  }

  miss(live: RecordedRequest, nearest: Nearest | undefined, details: Details): Disagreement {
    if (isMcp(live)) return this.#mcpMiss(live, nearest, details)
    const exchanges = this.#exchanges
    const aside = this.#sideTrafficAdvice(live, nearest?.mismatches[0]?.section === 'URL' || !nearest)
    if (!nearest && live.socket !== undefined && live.method !== OPEN) {
      const message = this.#hidden(this.#matcher.bodyOf(live) ?? '')
      const body = [`It is ${excerpt(asText(message), 200)}`, OFFLINE]
      const reason = 'The agent sent a message after the last one that was recorded on its socket'
      return this.#explain(reason, undefined, body, { ...details, which: this.#route(live) })
    }
    if (!nearest) {
      return this.#explain(`${this.#route(live)} is not in the cassette`, undefined, [OFFLINE, ...aside], details)
    }
    const named = isModelCall(live) ? '' : `${this.#route(live)}, `
    const { mismatches, exchange, index, used } = nearest
    const call = this.#call(index)
    const [first, ...others] = mismatches.slice(0, MOST_SHOWN).map((mismatch) => this.shown(mismatch))
    if (!first) {
      const why =
        'An equal request has already used up its reply, so the agent now repeats a call or retries more often.'
      const reason = 'This request was sent once more than it was recorded'
      return this.#explain(reason, exchange.line, [why, OFFLINE, ...aside], { lead: details.lead, which: named + call })
    }
    const last = this.#matcher.modelRequestOf(live)?.messages.at(-1)
    if (used && last && nearest.sharedMessages === 0 && nearest.otherMessages > 0 && others.length > 0) {
      const what = `It sends ${sent(this.#hidden(last as unknown as Json) as unknown as Message)}, and no unused recording is like it.`
      return this.#explain('The agent made a call that was not recorded', undefined, [what, OFFLINE], {
        lead: details.lead,
      })
    }

    const elsewhere = first.section === 'URL' && !last
    const [reason, which] = elsewhere
      ? [`${this.#route(live)} is not in the cassette`, `the nearest is ${call}`]
      : [first.headline, named + call]
    const more = mismatches.length - MOST_SHOWN
    const body = [
      ...others.map((other) => `${other.headline}:\n${diffOf(other)}\n`),
      ...(more > 0 ? [`And ${plural(more, 'more difference')}.`] : []),
      ...this.#conversation(index),
      ...(used ? [`Call ${index + 1} has already been replayed, and no unused one is nearer.`] : []),
      [...unchanged(mismatches), OFFLINE].join(' '),
      ...this.#undeclared(first),
      ...aside,
    ]
    return this.#explain(reason, lineOf(first, exchanges, index, this.#path), body, {
      ...details,
      which,
      diff: diffOf(first),
      signature: signatureOf([first, ...others]),
      noise: this.#noiseIn(first, exchange.line),
    })
  }

  #mcpMiss(live: RecordedRequest, nearest: Nearest | undefined, given: Details): Disagreement {
    const details = { ...given, source: 'server' as const }
    const [mismatch] = nearest?.mismatches ?? []
    const hidden = { ...live, json: this.#hidden(live.json) }
    const what = mcpInWords(hidden)
    if (!nearest || mismatch?.section === 'URL') {
      return this.#explain(`The cassette lacks ${what}`, undefined, [...argumentsOf(hidden), NOT_STARTED], details)
    }
    const { exchange, index } = nearest
    const which = this.#call(index)
    if (!mismatch) {
      const reason = `The agent sent ${what} once more than it was recorded`
      return this.#explain(reason, exchange.line, [NOT_STARTED], { ...details, which })
    }
    const first = this.shown(mismatch)
    const line = lineOf(first, this.#exchanges, index, this.#path)
    const body = [NOT_STARTED, ...this.#undeclared(first)]
    return this.#explain(first.headline, line, body, {
      ...details,
      which,
      diff: diffOf(first),
      noise: this.#noiseIn(first, exchange.line),
    })
  }

  toolMiss(name: string, args: Json[], nearest: ToolEntry | undefined): Disagreement {
    const tool = `The tool ${excerpt(name)}`
    if (!nearest) return this.#explain(`${tool} was called, and the cassette has no call of it`, undefined, [NOT_RUN])
    const unequal = this.#matcher.firstDifference(nearest.args, args)
    if (!unequal) return this.#explain(`${tool} was called once more than it was recorded`, nearest.line, [NOT_RUN])
    const shown = this.shown({ section: 'body', headline: '', recorded: unequal.before, live: unequal.after })
    const body = [NOT_RUN, ...this.#undeclared(shown)]
    return this.#explain(`${tool} was called with other arguments`, nearest.line, body, {
      diff: diffOf(shown),
      signature: signatureOf([{ ...shown, headline: tool }]),
      noise: this.#noiseIn(shown, nearest.line),
    })
  }

  unusedExchanges(indexes: [number, ...number[]]): Disagreement {
    const exchanges = this.#exchanges
    const { request, line } = exchanges[indexes[0]] as Exchange
    const numbers = indexes.slice(0, 8).map((index) => index + 1)
    const which = `call ${numbers.join(', ')}${indexes.length > numbers.length ? ', …' : ''}`
    const headline = `The agent stopped early: ${indexes.length} of ${plural(exchanges.length, 'recorded call')} went unused (${which})`
    if (isMcp(request)) {
      const next = `Next it would have sent ${mcpInWords(request)}.`
      return this.#explain(headline, line, [next, ...argumentsOf(request), ''], { code: 'unused', source: 'server' })
    }
    const aside =
      isModelCall(request) || request.socket
        ? []
        : [
            'If it is kept in a cache for the whole process, an earlier test has made the call already.',
            `  Let it go unused:         ${this.#advice.sideTraffic(this.#patternOf(request))}`,
          ]
    const body = [this.#next(indexes[0]), '', ...this.#conversation(indexes[0]), ...aside]
    return this.#explain(headline, line, body, { code: 'unused' })
  }

  silence({ index, heldAudio }: AwaitedMessage, lead?: string): Disagreement {
    const audio = heldAudio > 0 ? [`It has sent only ${plural(heldAudio, 'byte')} of that audio.`] : []
    const body = [
      this.#next(index),
      ...audio,
      'What the server said after that message is not replayed without it.',
      '',
    ]
    const reason = 'The agent went silent on a socket before its next recorded message'
    return this.#explain(reason, this.#exchanges[index]?.line, body, { which: this.#call(index), lead })
  }

  droppedReply({ exchange, events, hungUp }: DroppedReply): Disagreement {
    const { request, response, line } = exchange
    const index = this.#exchanges.indexOf(exchange)
    const did = hungUp ? 'hung up on' : events > 0 ? 'stopped reading' : 'never read'
    const after = events > 0 ? ` after ${events} of its ${response.frames.length} events` : ''
    const headline = `The agent ${did} a reply${after} (${this.#call(index)})`
    const wire = wireOf(request)
    const what = wire ? `The model ${answered(outcomeOf(wire, response))}` : `It answers ${this.#route(request)}`
    const body = ['When it was recorded, the agent read this reply to its end.', `${what}.`, '']
    return this.#explain(headline, line, [...body, ...this.#conversation(index)], { code: 'unused' })
  }

  unusedTools(tools: ToolEntry[]): Disagreement {
    const calls = tools
      .slice(0, MOST_SHOWN)
      .map(({ name, args }) => `  ${callText(name, JSON.stringify(args).slice(1, -1))}`)
    const headline = `The agent left ${plural(tools.length, 'recorded tool call')} unused`
    return this.#explain(headline, tools[0]?.line, ['It would have called:', ...calls, ''], { code: 'unused' })
  }

  /** A difference with its live side as it would have been recorded. */
  shown(mismatch: Mismatch): Mismatch {
    const live = this.#hidden(mismatch.live)
    const { bindings } = this.#matcher
    const scrubbed = (value: Json | undefined) => value && jsonRewriter(findingEncoded(bindings.secrets))(value)
    // A mask that was declared after the recording hides its text on that side too.
    const masked = (value: Json): Json =>
      typeof value === 'string'
        ? withMasks(value, bindings)
        : (parseJson(withMasks(JSON.stringify(value), bindings)) ?? value)
    const recorded = mismatch.recorded && scrubbed(masked(mismatch.recorded))
    if (asText(live) !== asText(recorded)) return { ...mismatch, recorded, live }
    // Two values can differ and yet be hidden alike, as when a folder stands where another was bound.
    const barely = mismatch.live && masked(scrubbed(mismatch.live) as Json)
    return { ...mismatch, recorded, live: barely }
  }

  /** A sentence on a recorded call that the run has not made. */
  #next(index: number): string {
    const { request, response } = this.#exchanges[index] as Exchange
    const [wire, last] = [wireOf(request), this.#matcher.modelRequestOf(request)?.messages.at(-1)]
    const message = request.socket && this.#matcher.bodyOf(request)
    const next =
      wire && last
        ? `${sent(last)},\nand the model would have ${answered(outcomeOf(wire, response))}`
        : this.#route(request) + (message ? ` ${excerpt(asText(message), 200)}` : '')
    return `Next it would have sent ${next}.`
  }

  #hidden(live: Json | undefined): Json | undefined {
    const { bindings } = this.#matcher
    return live && bindings.tentatively(() => jsonRewriter(bindings.hideInRequest)(live))
  }

  /** `line` is that of the entry which the difference is in. */
  #noiseIn(mismatch: Mismatch, line = 0): Noise | undefined {
    const at = this.#exchanges.findLastIndex((exchange) => (exchange.line ?? 0) <= line)
    const nearby = this.#exchanges.slice(Math.max(0, at - NEARBY), at + NEARBY)
    const isRepeated = (text: string) =>
      nearby.some(({ request, response }) => {
        const wire = wireOf(request)
        return wire && JSON.stringify(outcomeOf(wire, response)).includes(text)
      })
    return this.#matcher.isLenient ? undefined : noiseIn(mismatch, this.#advice, isRepeated)
  }

  #undeclared(mismatch: Mismatch): string[] {
    const { bindings } = this.#matcher
    const live = asText(mismatch.live)
    const undeclared = bindings
      .placeholdersIn(asText(mismatch.recorded))
      .find((found) => bindings.awaitsDeclaration(found) && !live.includes(found.source))
    if (!undeclared) return []
    const [kind, name] =
      undeclared.name === MASK ? (['mask', undeclared.form ?? ''] as const) : (['variable', undeclared.name] as const)
    return [`The ${kind} "${name}" is not declared yet. ${this.#advice.declare(kind, name)}.`]
  }

  /** For a request that is no model call. `isNew` if nothing was recorded for its URL. */
  #sideTrafficAdvice(request: RecordedRequest, isNew: boolean): string[] {
    if (isModelCall(request) || protocolOf(request)) return []
    const mark = `  If it is side traffic:    ${this.#advice.sideTraffic(this.#patternOf(request))}`
    if (!isNew) return [mark]
    const cached =
      'If it is kept in a cache for the whole process, only the first test recorded it. Record this one alone.'
    // A lookup may go unused already, and marking it would not give it a reply.
    return new SideTraffic().kindOfRecorded(request) === 'lookup' ? [cached] : [cached, mark]
  }

  /** A request's host and path, as far as they hold no secret and nothing that looks like an id. */
  #patternOf({ url }: RecordedRequest): string {
    const { host = '', target } = this.#matcher.route(this.#matcher.bindings.secrets.scrubUrl(url))
    const segments = target.replace(/\?.*/, '').split('/')
    const path = segments.map((segment) => (/[^\w.:@~-]|\d.*\d.*\d/.test(segment) ? '*' : segment)).join('/')
    return excerpt(host + path, 120)
  }

  /** Calls are counted in order. After an update the file may have another number for one. */
  #call(index: number): string {
    const { number = index + 1 } = this.#exchanges[index] as Exchange
    return `call ${index + 1} of ${this.#exchanges.length}${number === index + 1 ? '' : `, numbered ${number}`}`
  }

  /** Names a sub-agent's conversation. */
  #conversation(index: number): string[] {
    const promptOf = (exchange: Exchange | undefined) => {
      const request = exchange && this.#matcher.modelRequestOf(exchange.request)
      const first = request?.previous === null ? request.messages.find(({ role }) => role === 'user') : undefined
      // Some agents open every conversation with the same tagged notes, such as <system-reminder>.
      return first?.role === 'user' ? first.content.replace(LEADING_NOTES, '') || first.content : undefined
    }
    const exchanges = this.#exchanges
    const [main, own] = [promptOf(exchanges.find(({ request }) => wireOf(request))), promptOf(exchanges[index])]
    if (own === undefined || own === main) return []
    return [`This is in another conversation than the first, one that starts "${excerpt(own)}".`]
  }

  #route({ method, url }: RecordedRequest): string {
    const { host = '', target } = this.#matcher.route(this.#matcher.bindings.secrets.scrubUrl(url))
    return `${method} ${excerpt(host + target, 120)}`
  }

  #explain(reason: string, line: number | undefined, body: string[], details: Details = {}): Disagreement {
    const { code = 'miss', diff, noise, lead, which, source = 'model' } = details
    const headline = which ? `${reason} (${which})` : reason
    const acceptable = details.acceptable && (!noise || noise.couldBeEdit)
    const place = `${shownPath(this.#path)}${line === undefined ? '' : `:${line}`}`
    const lines = [
      ...(lead ? [lead] : []),
      `${headline}   ${place}`,
      '',
      ...(diff ? [diff, ''] : []),
      ...body,
      ...(noise?.advice ?? []),
      `  ${noise ? 'If the change is real:   ' : `Ask the ${source} again:`.padEnd(25)} ${this.#advice.update}`,
      ...(acceptable ? [`  Keep the old responses:   ${this.#advice.accept}`] : []),
    ]
    const scrub = (text: string) => this.#matcher.bindings.secrets.scrub(text)
    return new Disagreement(code, scrub(lines.join('\n')), {
      headline: scrub(headline),
      reason: scrub(reason),
      place,
      diff: diff && scrub(diff),
      signature: details.signature,
      isAcceptable: acceptable === true,
    })
  }
}
