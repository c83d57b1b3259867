import type { Exchange, RecordedRequest, RecordedResponse, Recording, ToolRecord } from '../../cassette/log.ts'
import { learnFromRequest, rewriteOutcome } from '../../cassette/redact.ts'
import { RespoolError } from '../../core/errors.ts'
import type { Json } from '../../core/json/values.ts'
import type { ModelRequest } from '../../wire/model/request.ts'
import { wireOf } from '../../wire/registry.ts'
import type { Handle } from '../call.ts'
import type { Advice } from '../explain/advice.ts'
import { diffOf } from '../explain/describe.ts'
import type { Comparison } from '../explain/differences.ts'
import { compareModelRequests, compareRequests, modelRequestOf } from '../explain/differences.ts'
import { Explainer, type Explanation } from '../explain/explain.ts'
import { type Nearest, nearestTo } from '../explain/nearest.ts'
import type { Matcher } from '../match/matcher.ts'
import { liveCall } from '../match/matcher.ts'
import { Queue } from '../match/queue.ts'
import { acceptedBody, whyNotAcceptable } from './accept.ts'
import { filledResponse } from './fill-placeholders.ts'
import { missReply } from './miss-reply.ts'
import { play } from './play.ts'

/** A request and the recording that it matched. */
export interface Match {
  index: number
  /** The request as it was sent. */
  request(): RecordedRequest
  /** The recorded reply, with this run's values filled in. */
  reply: RecordedResponse
  /** Leaves the recording unused, so that a retry finds it again. */
  putBack(): void
}

/** The one way in for faults and variations. */
export interface ReplayHooks {
  /** Gives the reply to play in place of the recorded one. */
  reply?(match: Match): RecordedResponse | Promise<RecordedResponse>
  miss?(request: RecordedRequest): void
  /** A harness may give up after a fault, and leave the rest of the recording unused. */
  allowsUnused?(): boolean
}

export interface ReplaySettings {
  path: string
  speed: number | undefined
  advice: Advice
  /** Take changed prompts, tools and options into the recording, where a miss would be. */
  accepting: boolean
}

/** One distinct edit that was accepted. */
export interface AcceptedChange {
  headline: string
  diff: string
}

/** Replays one recording. It never calls an upstream. */
export class Replay {
  readonly recording: Recording
  /** The first miss. Later ones mostly follow from it. */
  miss: RespoolError | undefined
  hooks: ReplayHooks | undefined
  readonly accepted: AcceptedChange[] = []
  readonly #matcher: Matcher
  readonly #settings: ReplaySettings
  readonly #exchanges: Queue<Exchange>
  readonly #tools: Queue<ToolRecord>
  readonly #explainer: Explainer
  readonly #closing = new AbortController()

  constructor(recording: Recording, matcher: Matcher, settings: ReplaySettings) {
    this.recording = { ...recording, exchanges: [...recording.exchanges] }
    this.#matcher = matcher
    this.#settings = settings
    this.#exchanges = new Queue(this.recording.exchanges)
    this.#tools = new Queue(recording.tools)
    this.#explainer = new Explainer(settings.path, this.recording, matcher, settings.advice)
  }

  get used(): Exchange[] {
    return this.recording.exchanges.filter((_, index) => this.#exchanges.isUsed(index))
  }

  readonly handle: Handle = async (call) => {
    const live = liveCall(call)
    this.#matcher.bindings.run.noteToday()
    let index = this.#exchanges.take(({ request }) => this.#matcher.matches(request, live))
    if (index === undefined) {
      learnFromRequest(this.#matcher.bindings.secrets, live.read(), call.headers())
      const outcome = this.#acceptOrExplain(live.read(), (recorded) =>
        compareRequests(recorded, live.read(), this.#matcher),
      )
      if (typeof outcome !== 'number') return missReply(call, outcome.headline)
      index = outcome
    }
    return play(await this.#replyAt(index, live.read), this.#playback(call.signal))
  }

  /**
   * Replays the model call that has this system prompt, these messages and these tools, whatever its wire,
   * model and options. `asSent` gives the request as the recorded call's wire would carry it,
   * and `essence` the part of either side that is compared.
   */
  async byContent(
    asSent: (recorded: RecordedRequest) => RecordedRequest | undefined,
    essence: (request: ModelRequest) => ModelRequest,
    signal: AbortSignal | null,
  ): Promise<{ exchange: Exchange; reply: RecordedResponse; response: Promise<Response> }> {
    const matcher = this.#matcher
    const compare = (recorded: RecordedRequest) => {
      const [a, b] = [recorded, asSent(recorded)].map((request) => request && modelRequestOf(request, matcher))
      return a && b && compareModelRequests(essence(a), essence(sameSettings(b, a)), matcher)
    }
    matcher.bindings.run.noteToday()
    let index = this.#exchanges.take(({ request }) =>
      matcher.bindings.trial(() => compare(request)?.differences.length === 0),
    )
    const like =
      index === undefined
        ? this.recording.exchanges.find(({ request }) => wireOf(request))
        : this.recording.exchanges[index]
    const live = (like && asSent(like.request)) ?? { method: 'POST', url: '/' }
    if (index === undefined) {
      const outcome = this.#acceptOrExplain(live, compare)
      if (typeof outcome !== 'number') throw new RespoolError('miss', outcome.message)
      index = outcome
    }
    const reply = await this.#replyAt(index, () => live)
    return {
      exchange: this.recording.exchanges[index] as Exchange,
      reply,
      response: play(reply, this.#playback(signal)),
    }
  }

  /** The recorded outcome of a wrapped tool's call. */
  tool(name: string, args: Json[]): ToolRecord {
    const { tools } = this.recording
    this.#matcher.bindings.run.noteToday()
    const index = this.#tools.take((record) => record.name === name && this.#matcher.same(record.args, args))
    if (index !== undefined) return rewriteOutcome(tools[index] as ToolRecord, this.#matcher.bindings.fill)
    const named = tools
      .map((record, i) => ({ record, used: this.#tools.isUsed(i) }))
      .filter(({ record }) => record.name === name)
    const nearest =
      named.find(({ record }) => this.#matcher.same(record.args, args)) ??
      named.find(({ used }) => !used) ??
      named.at(-1)
    const error = new RespoolError('miss', this.#explainer.toolMiss(name, args, nearest?.record).message)
    this.miss ??= error
    throw error
  }

  /** The failure for what the run never asked for, if there is any. */
  unused(): RespoolError | undefined {
    if (this.hooks?.allowsUnused?.()) return undefined
    const [first, ...rest] = this.#exchanges.unused()
    if (first !== undefined) return new RespoolError('unused', this.#explainer.unusedExchanges([first, ...rest]))
    const tools = this.recording.tools.filter((_, index) => !this.#tools.isUsed(index))
    return tools.length > 0 ? new RespoolError('unused', this.#explainer.unusedTools(tools)) : undefined
  }

  /** Ends the replies that are being held open. */
  stop(): void {
    // A reason saves building the default one, with its stack.
    this.#closing.abort('closed')
  }

  #playback(signal: AbortSignal | null) {
    return { signal, speed: this.#settings.speed, closed: this.#closing.signal }
  }

  #replyAt(index: number, request: () => RecordedRequest): RecordedResponse | Promise<RecordedResponse> {
    const reply = filledResponse(this.recording.exchanges[index] as Exchange, this.#matcher.bindings)
    return this.hooks?.reply?.({ index, request, reply, putBack: () => this.#exchanges.putBack(index) }) ?? reply
  }

  /** Gives the index of the recording that took the request in, or else why there is none. */
  #acceptOrExplain(
    live: RecordedRequest,
    compare: (recorded: RecordedRequest) => Comparison | undefined,
  ): number | Explanation {
    const matcher = this.#matcher
    const { bindings } = matcher
    const isUsed = (index: number) => this.#exchanges.isUsed(index)
    const nearest = nearestTo(live, this.recording.exchanges, isUsed, (recorded) =>
      bindings.tentatively(() => compare(recorded)),
    )
    const refusal = whyNotAcceptable(live, nearest, matcher)
    if (this.#settings.accepting && nearest && refusal === undefined) {
      // What has not changed is bound first, so that a folder which is new cannot take the name of one in the replies.
      compare(nearest.exchange.request)
      return this.#accept(live, nearest)
    }
    const explanation = bindings.tentatively(() => {
      // What the nearest recording binds decides which placeholders the live side is shown with.
      if (nearest) compare(nearest.exchange.request)
      return this.#explainer.miss(live, nearest, refusal === undefined)
    })
    const lead = this.#settings.accepting ? `This cannot be accepted: ${refusal}.\n` : ''
    this.miss ??= new RespoolError('miss', lead + explanation.message)
    this.hooks?.miss?.(live)
    return explanation
  }

  #accept(live: RecordedRequest, { exchange, index, differences }: Nearest): number {
    const changes = differences.map((difference) => this.#explainer.shown(difference))
    this.accepted.push(...changes.map((change) => ({ headline: change.headline, diff: diffOf(change) })))
    const json = acceptedBody(exchange.request.json, live.json ?? null, this.#matcher)
    this.recording.exchanges[index] = { ...exchange, request: { ...exchange.request, json }, accepted: true }
    this.recording.variables = this.#matcher.bindings.variables
    return this.#exchanges.takeAt(index)
  }
}

function sameSettings(request: ModelRequest, { model, stream, options, outputSchema }: ModelRequest): ModelRequest {
  return { ...request, model, stream, options, outputSchema }
}
