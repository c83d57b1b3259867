// What a session needs when it both replays and goes live.
//
//   recorded   1   2   3   4
//   this run   1   2   3′  4′  5′     1 and 2 are replayed and kept, 3′ and 4′ replace 3 and 4, and 5′ is new
//
// A live call replaces the unused entry that is most like it. It takes that entry's turn in the recorded order, so that
// the conversations beside it end as they did and go on matching, and in the end it takes its number and its place.
import { hash } from 'node:crypto'
import {
  type Entry,
  type Exchange,
  exchangesOf,
  isExchange,
  type RecordedResponse,
  type Recording,
  type ToolEntry,
  toolEntriesOf,
} from '../../cassette/log.ts'
import { nextMacrotask, sleep } from '../../core/clock.ts'
import type { Json } from '../../core/json/values.ts'
import { excerpt, shownPath } from '../../core/text/printable.ts'
import { goldenPath } from '../../report/golden.ts'
import { mcpInWords } from '../../wire/mcp/calls.ts'
import { isStdio, serverUrlOf } from '../../wire/mcp/stdio.ts'
import { isModelCall } from '../../wire/model-traffic.ts'
import { wireOf } from '../../wire/registry.ts'
import type { Call, Upstream } from '../call.ts'
import { nearestTo } from '../explain/nearest.ts'
import type { LogItem, RedactedLog } from '../log.ts'
import type { HttpRequest } from '../match/live-request.ts'
import type { Matcher } from '../match/matcher.ts'
import { Queue } from '../match/queue.ts'
import { END, type Order, type Turn } from '../order/order.ts'
import { durationOf, isEndedByApp } from '../order/steps.ts'
import type { Timeline } from '../order/timeline.ts'
import type { Gate } from '../record/gate.ts'
import type { Follower } from '../record/recorder.ts'
import type { Replayer } from '../replay/replayer.ts'
import type { SessionSettings } from '../settings.ts'
import type { SideTraffic } from '../side-traffic.ts'
import { editedResultIn } from './edited-result.ts'
import { McpSessions } from './mcp-sessions.ts'
import { placed } from './placement.ts'
import { ReplayedState } from './replayed-state.ts'
import { askersIn } from './stale-results.ts'
import { Tokens } from './tokens.ts'
import { updatedRecording } from './updated-recording.ts'

/** The parts of its session that an updater works with. */
export interface SessionParts {
  settings: SessionSettings
  recording(): Recording
  log: readonly LogItem[]
  matcher: Matcher
  replayer: Replayer
  side: SideTraffic
  order: Order
  timeline: Timeline
  gate: Gate
  closed: AbortSignal
  /** An injected fault has struck, so that what is unused says nothing about the agent. */
  allowsUnused(): boolean
}

/** The longest that a live reply is held for the replayed ones that used to end before it. */
const LONGEST_HOLD_MS = 250
/** How much longer than in the recording a replayed reply waits for a live call that is no model's. That may wait for it. */
const GRACE_MS = 1000

/** Every live call is compared with so many recorded ones. A wrong choice costs only a larger diff. */
const MOST_COMPARED = 6

type Id = Entry['id']

export class Updater {
  readonly tokens: Tokens
  readonly mcpSessions: McpSessions
  readonly #session: SessionParts
  readonly #state: ReplayedState
  /** For a live entry, the recorded one that it is taken to replace. That one may yet be asked for, and then stays. */
  readonly #replaced = new Map<number, number>()
  /** The recorded entries that have been asked for or replaced. */
  readonly #spokenFor = new Set<Id>()
  /** The recorded entries that have been replayed in their turn. */
  readonly #played = new Set<Id>()
  /** The replayed replies that the app no longer reads to their end. */
  readonly #unread = new Set<Id>()
  /** A digest of each call so far. */
  readonly #calls = new Set<string>()
  /** Made when the first tool runs for real. */
  #askers: Map<Id, Id> | undefined

  constructor(session: SessionParts) {
    this.#session = session
    this.tokens = new Tokens(session.gate, session.matcher.bindings.secrets, session.closed)
    this.mcpSessions = new McpSessions(session.gate, session.closed, (call) => this.tokens.renew(call))
    this.#state = new ReplayedState(() => this.#entriesFrom('replayed'), session.matcher.bindings)
    session.replayer.mayAnswer = (entry) => this.#mayAnswer(entry)
  }

  /** A recorded exchange answers this call. */
  noteReplayed(
    call: Call,
    live: HttpRequest,
    upstream: Upstream,
    exchange: Exchange,
    reply: RecordedResponse | Promise<RecordedResponse>,
  ): void {
    this.#spokenFor.add(exchange.id)
    this.#noteRequest(call)
    if (!('frames' in reply)) return
    if (this.#session.side.includes(exchange)) this.tokens.note(call, live.read(), upstream, reply)
    this.mcpSessions.note(call, live.read, upstream, reply)
  }

  /** The app has answered a replayed request of an MCP server in another way, so the rest of that reply is out of date. */
  refuseOtherResponse(live: HttpRequest): void {
    const problem = `${mcpInWords(live.read())} has changed, and the real server never made that request.`
    this.#session.gate.stopForRecording(problem)
  }

  noteReplayedTool(entry: ToolEntry, args: Json[]): void {
    this.#spokenFor.add(entry.id)
    this.#noteCall(entry.name, JSON.stringify(args))
  }

  /** Puts a replayed entry on the timeline. Gives its turn, which now also notes its end. */
  onTimeline(entry: Entry, turn: Turn | undefined): Turn {
    this.#played.add(entry.id)
    const end = this.#session.timeline.pass(entry)
    return {
      before: (frame, stop) => turn?.before(frame, stop),
      handedOver(body) {
        if (!isEndedByApp(entry)) end()
        turn?.handedOver(body)
      },
    }
  }

  /** Stops the run if a call cannot go live from where the replay has brought it. */
  check(call: Call, live: HttpRequest): void {
    const { gate } = this.#session
    const problem = this.#state.whyNotSent(call, live.read().json)
    if (problem) gate.stopForRecording(`${gate.nameOf(call)} ${problem}. Nothing was sent.`)
    else if (!this.#hasAny('live')) this.#checkForEditedResult(live)
  }

  /** A call is about to go live. A repeat replaces nothing, so that equal requests keep their order in the file. */
  forwarding(call: Call, live: HttpRequest, upstream: Upstream): [Upstream, Follower] {
    const { gate, side } = this.#session
    const { isRepeat } = this.#noteRequest(call)
    const isSide = side.kindOfRecorded(live.read()) !== undefined
    if (!isSide && !isModelCall(call.url, { ...call, body: live.read }) && call.method !== 'GET') this.#noteRealAction()
    const { turn, began, ended } = this.#succeed(isSide || isRepeat ? undefined : this.#nearestTo(live))
    const held: Upstream = async (signal) => {
      const response = await upstream(signal)
      if (turn && this.#hasAny('replayed')) {
        const limit = new AbortController()
        void sleep(LONGEST_HOLD_MS, limit.signal).then(() => limit.abort(), noop)
        await turn.before(END, AbortSignal.any([signal, limit.signal]))
        limit.abort()
        // If the entry that it was taken to replace has been asked for after all, that goes first.
        await nextMacrotask()
      }
      return response
    }
    const checkOutcome = (entry: Entry) => {
      ended()
      const problem = this.#state.whyFailed(call, entry as Exchange)
      if (problem) gate.stopForRecording(`${gate.nameOf(call)} ${problem}.`)
    }
    return [held, { began, ended: checkOutcome }]
  }

  /** A wrapped tool is about to run for real. */
  running(name: string, args: Json[]): Follower {
    const { isRepeat } = this.#noteCall(name, JSON.stringify(args))
    this.#noteRealAction()
    const { matcher, recording } = this.#session
    const named = toolEntriesOf(recording()).filter((it) => it.name === name && !this.#spokenFor.has(it.id))
    const same = named.find((entry) => matcher.bindings.tentatively(() => matcher.same(entry.args, args)))
    return this.#succeed(isRepeat ? undefined : (same ?? named[0]))
  }

  /** The app has dropped these replayed replies, which a replay must no longer ask it to read. */
  markUnread(exchanges: Exchange[]): void {
    for (const { id } of exchanges) this.#unread.add(id)
  }

  /** Whether the run so far is another than the recorded one. Marked side traffic alone never makes it so. */
  get isChanged(): boolean {
    const { side, recording, settings } = this.#session
    const isMarked = (entry: Entry) => isExchange(entry) && side.kindOfRecorded(entry.request) === 'marked'
    return (
      settings.contested !== undefined ||
      this.#unread.size > 0 ||
      !this.#entriesFrom('live').every(isMarked) ||
      this.#kept().length < recording().entries.length
    )
  }

  /** The run so far as it would be stored. */
  redacted(): RedactedLog {
    const { recording, timeline, matcher, side } = this.#session
    const source = recording()
    const live = this.#entriesFrom('live')
    const withMark = (entry: Entry) =>
      isExchange(entry) && this.#unread.has(entry.id)
        ? { ...entry, response: { ...entry.response, unread: true } }
        : entry
    const arrange = (kept: Entry[]) => {
      const keptIds = new Set(kept.map(({ id }) => id))
      const replaced = new Map([...this.#replaced].filter(([, id]) => !keptIds.has(id)))
      return placed({ old: source.entries, kept: kept.map(withMark), live, seen: timeline.steps, replaced })
    }
    const kept = this.#kept()
    let entries = arrange(kept)
    // An abandoned call may go unused only while the agent goes on after it.
    const asked = new Set(this.#session.log.map(({ entry }) => entry.id))
    const optional = side.optionalIn(entries)
    const overdue = new Set(entries.filter((it) => !asked.has(it.id) && !optional.has(it)).map(({ id }) => id))
    if (overdue.size > 0 && !this.#session.allowsUnused()) entries = arrange(kept.filter(({ id }) => !overdue.has(id)))
    const liveIds = new Set(live.map(({ id }) => id))
    return updatedRecording(entries, ({ id }) => liveIds.has(id), source, matcher)
  }

  /** For a run that failed by itself. It may be over a recorded failure, which an update never asks again. */
  mentionRecordedFailure(): void {
    const { path, advice } = this.#session.settings
    const last = this.#session.log.at(-1)
    if (last?.source !== 'replayed' || !isExchange(last.entry)) return
    const { status, end } = last.entry.response
    if (status < 400 && end === 'complete') return
    const place = `${shownPath(path)}${last.entry.line ? `:${last.entry.line}` : ''}`
    const what = status >= 400 ? `an HTTP ${status}` : 'one that broke off'
    console.error(`respool: the last reply was ${what}, replayed from ${place}. To ask again:   ${advice.record}`)
  }

  #noteRequest({ method, url, body }: Call): { isRepeat: boolean } {
    return this.#noteCall(method, url.pathname + url.search, body)
  }

  /** A call is a repeat if an equal one came before it. */
  #noteCall(...parts: (string | Uint8Array | null)[]): { isRepeat: boolean } {
    const digest = parts.map((part) => hash('sha256', part ?? '')).join()
    const isRepeat = this.#calls.has(digest)
    this.#calls.add(digest)
    return { isRepeat }
  }

  #hasAny(source: LogItem['source']): boolean {
    return this.#session.log.some((item) => item.source === source)
  }

  #entriesFrom(source: LogItem['source']): Entry[] {
    return this.#session.log.flatMap((item) => (item.source === source ? item.entry : []))
  }

  /** What was replayed, and what may go unused and has not been replaced. */
  #kept(): Entry[] {
    const { recording, replayer, allowsUnused, settings } = this.#session
    const [replayed, replaced] = [new Set(this.#entriesFrom('replayed')), new Set<Id>(this.#replaced.values())]
    // A server on stdio that this run never started takes its lists and its standing stream with it.
    const started = new Set(exchangesOf({ entries: [...replayed] }).map(serverUrlOf))
    const isGone = (entry: Entry) => isExchange(entry) && isStdio(entry.request.url) && !started.has(serverUrlOf(entry))
    const mayGoUnused = (entry: Entry) =>
      (replayer.optional.has(entry) && !isGone(entry)) || (allowsUnused() && !settings.contested?.has(entry))
    return recording().entries.filter((it) => replayed.has(it) || (mayGoUnused(it) && !replaced.has(it.id)))
  }

  #mayAnswer(entry: Entry): boolean {
    if (isExchange(entry) && entry.accepted) return false
    const asker = this.#askers?.get(entry.id)
    return asker === undefined || this.#played.has(asker) || this.#session.side.includes(entry)
  }

  #checkForEditedResult(live: HttpRequest): void {
    const { gate, matcher, settings } = this.#session
    const nearest = settings.contested ? undefined : this.#nearestTo(live)
    const tool = nearest && editedResultIn(nearest.request, live.read(), matcher.fork(), settings.path)
    if (!tool) return
    const lines = [
      `the result of ${excerpt(tool)} seems to have been edited in the request at line ${nearest.line}. Nothing was sent.`,
      'The tool is not wrapped, so it has run, and the agent has sent what the golden has.',
      'To go on from another result, wrap the tool with cassette.tool, update, and edit its "result".',
      `To put the real result back, undo the edit, or delete ${shownPath(goldenPath(settings.path))} and update.`,
    ]
    gate.stop(lines.join('\n  '))
  }

  #noteRealAction(): void {
    this.#askers ??= askersIn(this.#session.recording().entries)
  }

  #nearestTo(live: HttpRequest): Exchange | undefined {
    const { replayer, side, matcher } = this.#session
    const wire = wireOf(live.read())
    const free = replayer.exchanges.items.filter(
      (it) => !this.#spokenFor.has(it.id) && wireOf(it.request) === wire && !side.includes(it),
    )
    const nearest = nearestTo(live, new Queue<Exchange>(free), matcher.fork(), free, MOST_COMPARED)
    if (nearest?.sharedMessages === 0 && this.#continuesReplayed(nearest.exchange)) return undefined
    // An abandoned call stays if it is not asked for, so it is given up only for one that is plainly its successor.
    const isUnlike = nearest && new Set(nearest.mismatches.map(({ section }) => section)).size > 1
    return isUnlike && replayer.optional.has(nearest.exchange) ? undefined : nearest?.exchange
  }

  /** Whether an exchange is of a conversation that is being replayed, which is likely to ask for it. */
  #continuesReplayed(exchange: Exchange): boolean {
    const openingOf = (entry: Entry) => {
      const request = isExchange(entry) ? this.#session.matcher.modelRequestOf(entry.request) : undefined
      return request?.previous === null ? JSON.stringify(request.messages[0]) : undefined
    }
    const opening = openingOf(exchange)
    const latest = this.#entriesFrom('replayed').slice(-MOST_COMPARED)
    return opening !== undefined && latest.some((entry) => openingOf(entry) === opening)
  }

  /** Has the live entry that is about to begin take the turn of `old`. */
  #succeed(old: Entry | undefined): { turn?: Turn | undefined; began(entry: Entry): void; ended(): void } {
    if (!old) return { began: noop, ended: noop }
    this.#spokenFor.add(old.id)
    const turn = this.#session.order.begin(old)
    const ended = () => turn?.handedOver()
    if (turn && !(isExchange(old) && wireOf(old.request))) {
      void sleep(durationOf(old) + GRACE_MS, this.#session.closed).then(ended, noop)
    }
    return { turn, ended, began: ({ id }) => this.#replaced.set(id as number, old.id as number) }
  }
}

const noop = () => {}
