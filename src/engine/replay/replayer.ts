import {
  type Entry,
  type Exchange,
  exchangesOf,
  type RecordedRequest,
  type Recording,
  type ToolEntry,
  toolEntriesOf,
} from '../../cassette/log.ts'
import { inOtherForm } from '../../cassette/retrofit.ts'
import type { Json } from '../../core/json/values.ts'
import { allowsIds } from '../../wire/mcp/ids.ts'
import type { Advice } from '../explain/advice.ts'
import { diffOf } from '../explain/describe.ts'
import { type Disagreement, Explainer } from '../explain/explain.ts'
import { compareRequests, type Mismatch } from '../explain/mismatches.ts'
import { type Nearest, nearestTo } from '../explain/nearest.ts'
import { RequestContents } from '../match/landmarks.ts'
import { asSent, type HttpRequest, type LiveRequest } from '../match/live-request.ts'
import type { Matcher } from '../match/matcher.ts'
import { Queue } from '../match/queue.ts'
import type { DroppedReply } from '../reading.ts'
import type { SideKind, SideTraffic } from '../side-traffic.ts'
import { comparedArguments } from '../tool-values.ts'
import { whyNotAcceptable } from './accept.ts'
import type { Learner } from './learner.ts'
import type { AwaitedMessage } from './sockets.ts'

/** A request that matches nothing, beside the recording that it was most likely meant to be. */
export interface Miss {
  request: RecordedRequest
  nearest: Nearest | undefined
  /** Why the nearest recording's reply cannot stand for this request. `undefined` if `respool accept` can take it in. */
  unacceptable: string | undefined
  /** Words the miss, hiding the secrets that are known by the time it is called. */
  explain(lead?: string): Disagreement
}

/** One distinct edit that was accepted. */
export interface AcceptedEdit {
  headline: string
  diff: string
}

/** A recorded request in the form in which `asked` was sent, if it has one. */
export type OtherForm = (exchange: Exchange, asked: RecordedRequest) => RecordedRequest | undefined

/** Finds the recorded entry for each call, uses each entry once, and says what is wrong when there is none. */
export class Replayer {
  readonly exchanges: Queue<Exchange>
  /** The entries that may go unused. */
  optional: Set<Entry>
  /** Whether an entry may answer a call that could go live instead. */
  mayAnswer: (entry: Entry) => boolean = () => true
  /** The indexes of the exchanges that are side traffic. */
  readonly #side: Partial<Record<SideKind, number[]>>
  readonly #tools: Queue<ToolEntry>
  readonly #matcher: Matcher
  readonly #contents: RequestContents
  readonly #path: string
  readonly #advice: Advice
  readonly #learner: Learner | undefined

  /** With a `learner`, a call that differs from a recorded one only in single tokens counts as a match. */
  constructor(
    path: string,
    recording: Recording,
    matcher: Matcher,
    advice: Advice,
    side: SideTraffic,
    learner?: Learner,
  ) {
    this.#learner = learner
    this.#contents = new RequestContents(matcher.bindings, recording.variables)
    this.exchanges = new Queue(exchangesOf(recording), ({ request }) => this.#contents.ofRecorded(request))
    this.optional = side.optionalIn(recording.entries)
    const kinds = this.exchanges.items.map(({ request, response }) => side.kindOfRecorded(request, response))
    this.#side = Object.groupBy(kinds.keys(), (i) => kinds[i] ?? 'own')
    this.#tools = new Queue(toolEntriesOf(recording), ({ name, args }) => [name, args])
    this.#matcher = matcher
    this.#path = path
    this.#advice = advice
  }

  /** Goes on with the same entries in another form. What is used up stays so. */
  continueWith(recording: Recording, before: Recording): void {
    this.exchanges.items = exchangesOf(recording)
    this.#tools.items = toolEntriesOf(recording)
    this.optional = new Set([...this.optional].map((entry) => inOtherForm(entry, before, recording)))
  }

  /** Uses up the exchange that matches, and gives its index. A lookup can be used again. */
  takeExchange(live: LiveRequest): number | undefined {
    this.#noteIds(live)
    const candidates = live.kind === 'http' ? live.candidates : undefined
    const match = candidates?.find((index) => this.#answers(this.exchanges.items[index] as Exchange, live))
    if (match !== undefined) return this.exchanges.takeAt(match)
    if (candidates) return this.#learner?.takeExchange(this.exchanges, live)
    return (
      this.#take(this.exchanges, this.#contentOf(live), (exchange) => this.#answers(exchange, live)) ??
      this.#lookupFor(live) ??
      this.#learner?.takeExchange(this.exchanges, live)
    )
  }

  /** Whether `takeExchange` or `takeMarked` would give something. */
  hasReplyFor(live: HttpRequest): boolean {
    this.#noteIds(live)
    const { exchanges } = this
    const hasMatch = () =>
      (live.candidates ?? exchanges.unused()).some((index) =>
        this.#answers(exchanges.items[index] as Exchange, live),
      ) || this.#lookupFor(live) !== undefined
    return this.#markedLike(live).length > 0 || this.#matcher.bindings.tentatively(hasMatch)
  }

  /** Like `takeExchange`, with each recorded request in another form. */
  takeOtherForm(live: HttpRequest, otherForm: OtherForm | undefined): number | undefined {
    if (!otherForm || live.candidates) return undefined
    return this.#take(this.exchanges, this.#contentOf(live), (exchange) => {
      const request = otherForm(exchange, live.read())
      return request !== undefined && this.#matcher.matches(request, live)
    })
  }

  /** The next marked exchange with this URL, or failing that with this path. The last one answers all further calls. */
  takeMarked(live: HttpRequest): Exchange | undefined {
    const alike = this.#markedLike(live)
    const equal = alike.filter((i) => this.#matcher.sameRoute(this.#requestAt(i), live))
    const best = equal.length > 0 ? equal : alike
    const index = best.find((i) => !this.exchanges.isUsed(i)) ?? best.at(-1)
    return index === undefined ? undefined : this.exchanges.items[this.exchanges.takeAt(index)]
  }

  /** Uses up the exchange that a miss is nearest to, as if it had matched. */
  takeNearest(live: LiveRequest, { exchange, index }: Nearest): number {
    // Binding what has not changed keeps a new folder from taking the name of one that the replies use.
    compareRequests(exchange.request, live, this.#matcher)
    return this.exchanges.takeAt(index)
  }

  takeTool(name: string, args: Json[]): ToolEntry | undefined {
    const index = this.#take(
      this.#tools,
      () => [name, args],
      (entry) =>
        entry.name === name && this.mayAnswer(entry) && this.#matcher.same(entry.args, comparedArguments(entry, args)),
    )
    return this.#tools.items[index ?? this.#learner?.takeTool(this.#tools, name, args) ?? -1]
  }

  missOf(live: LiveRequest, otherForm?: OtherForm): Miss {
    // What the other form allows to differ is not why the request missed. A failed try has no reply to hold it to.
    const formed = this.exchanges.items.map((exchange) => {
      const request = live.kind === 'http' && exchange.response.status === 200 && otherForm?.(exchange, live.read())
      return request ? { ...exchange, request } : exchange
    })
    const nearest = nearestTo(live, this.exchanges, this.#forExplaining(), formed)
    // The miss may be worded much later, so it keeps the bindings of this moment, with what the nearest recording adds.
    const matcher = this.#forExplaining()
    if (nearest) compareRequests(nearest.exchange.request, live, matcher)
    const isEdit = live.kind === 'content' && nearest?.mismatches.every(({ section }) => section !== 'messages')
    const request =
      isEdit && nearest
        ? live.takenInto(nearest.exchange.request)
        : asSent(live, nearest ? [nearest.exchange] : this.exchanges.items)
    const unacceptable = whyNotAcceptable(request, nearest, matcher)
    const explain = (lead?: string) =>
      this.#explainer(matcher).miss(request, nearest, { acceptable: unacceptable === undefined, lead })
    return { request, nearest, unacceptable, explain }
  }

  /** Like `Miss.explain`, for a call of a wrapped tool. */
  toolMissOf(name: string, args: Json[]): () => Disagreement {
    const matcher = this.#forExplaining()
    const named = this.#tools.items
      .map((entry, i) => ({ entry, used: this.#tools.isUsed(i) }))
      .filter(({ entry }) => entry.name === name)
    const nearest =
      named.find(({ entry }) => matcher.same(entry.args, comparedArguments(entry, args))) ??
      named.find(({ used }) => !used) ??
      named.at(-1)
    const compared = nearest ? comparedArguments(nearest.entry, args) : args
    return () => this.#explainer(matcher).toolMiss(name, compared, nearest?.entry)
  }

  /** The failure for what the run never asked for, if there is any. */
  unused(): Disagreement | undefined {
    const [first, ...rest] = this.exchanges.unused().filter((i) => !this.optional.has(this.exchanges.items[i] as Entry))
    if (first !== undefined) return this.#explainer().unusedExchanges([first, ...rest])
    const tools = this.#tools.items.filter((entry, i) => !this.#tools.isUsed(i) && !this.optional.has(entry))
    return tools.length > 0 ? this.#explainer().unusedTools(tools) : undefined
  }

  silence(awaited: AwaitedMessage, lead?: string): Disagreement {
    return this.#explainer().silence(awaited, lead)
  }

  unread(dropped: DroppedReply): Disagreement {
    return this.#explainer().droppedReply(dropped)
  }

  describeEdits(mismatches: Mismatch[]): AcceptedEdit[] {
    const explainer = this.#explainer()
    const { secrets } = this.#matcher.bindings
    return mismatches.map((it) => ({ headline: secrets.scrub(it.headline), diff: diffOf(explainer.shown(it)) }))
  }

  /** An id may stand bare before the place where its pattern finds it. */
  #noteIds(live: LiveRequest): void {
    const { run } = this.#matcher.bindings
    if (live.kind === 'http' && run.patterns.declared.byName.size > 0) run.note(live.read().json ?? null)
  }

  #answers(exchange: Exchange, live: LiveRequest): boolean {
    if (live.kind === 'http' && !allowsIds(exchange, live.read)) return false
    return (live.kind === 'content' || this.mayAnswer(exchange)) && this.#matcher.matches(exchange.request, live)
  }

  #lookupFor(live: LiveRequest): number | undefined {
    return this.#side.lookup?.findLast((index) => this.#matcher.matches(this.#requestAt(index), live))
  }

  #markedLike(live: HttpRequest): number[] {
    const withoutQuery = ({ method, url }: Pick<RecordedRequest, 'method' | 'url'>) => ({
      method,
      url: url.replace(/\?.*/, ''),
    })
    const { marked = [] } = this.#side
    return marked.filter((i) => this.#matcher.sameRoute(withoutQuery(this.#requestAt(i)), withoutQuery(live)))
  }

  /**
   * The earliest that matches, unless it would bind a value that is unlike the recorded one, and a later one would not.
   * `content` is the call's, for finding the likely ones among many.
   */
  #take<T>(queue: Queue<T>, content: () => Json[], matches: (item: T) => boolean): number | undefined {
    const { bindings } = this.#matcher
    const tried = new Set<number>()
    let best: { index: number; doubt: number } | undefined
    const isSure = (index: number) => {
      const before = bindings.doubt
      if (!matches(queue.items[index] as T)) return false
      const doubt = bindings.doubt - before
      if (doubt < (best?.doubt ?? Infinity)) best = { index, doubt }
      return doubt === 0
    }
    const sureAmong = (indexes: Iterable<number>) => {
      for (const index of indexes) {
        if (!tried.has(index) && bindings.trial(() => isSure(index))) return index
        tried.add(index)
      }
      return undefined
    }
    const sure = sureAmong(queue.next()) ?? sureAmong(queue.alike(content)) ?? sureAmong(queue.unused())
    // Its trial was undone, so it is matched again to bind its values.
    const index = sure ?? (best && matches(queue.items[best.index] as T) ? best.index : undefined)
    return index === undefined ? undefined : queue.takeAt(index)
  }

  #contentOf(live: LiveRequest): () => Json[] {
    return () => this.#contents.ofLive(asSent(live, this.exchanges.items))
  }

  #forExplaining(): Matcher {
    return this.#matcher.fork(this.#learner !== undefined)
  }

  #requestAt(index: number): RecordedRequest {
    return (this.exchanges.items[index] as Exchange).request
  }

  #explainer(matcher = this.#matcher): Explainer {
    return new Explainer(this.#path, this.exchanges.items, matcher.fork(), this.#advice)
  }
}
