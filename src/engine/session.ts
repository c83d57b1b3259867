// One run of an agent against one cassette. Every call, HTTP or wrapped tool, takes the same way through it:
//
//   1. If the recording has a match, that is replayed.
//   2. If not, the policy decides: the call goes live, is taken into the nearest recording, or fails the run.
//   3. It joins the log, which is redacted at the end and then saved, staged or dropped.
//
// Recording is this with an empty recording, so that every call reaches step 2. An update has calls of both kinds.

import { learnFromArguments, learnFromRequest, noteModelReply } from '../cassette/credentials.ts'
import {
  type Entry,
  type Exchange,
  isExchange,
  type RecordedRequest,
  type RecordedResponse,
  type Recording,
} from '../cassette/log.ts'
import { inOtherForm, retrofit } from '../cassette/retrofit.ts'
import { rewriteOutcome } from '../cassette/rewrite.ts'
import { invalidFile, messageOf, RespoolError } from '../core/errors.ts'
import type { Json } from '../core/json/values.ts'
import { shownPath } from '../core/text/printable.ts'
import { Bindings } from '../values/bindings.ts'
import { SECRET } from '../values/placeholders.ts'
import { formatPattern } from '../values/rules.ts'
import { RunValues } from '../values/run-values.ts'
import { credentialsInUrl } from '../values/secrets/credentials.ts'
import type { Secrets } from '../values/secrets/secrets.ts'
import { telemetryReply } from '../wire/side-traffic.ts'
import { OPEN } from '../wire/sockets/messages.ts'
import type { Call, Handle, Upstream } from './call.ts'
import { type EndedRun, endAsFailure, endAsSuccess, type Saved } from './ending.ts'
import type { Disagreement } from './explain/explain.ts'
import { Failures } from './failures.ts'
import { type LogItem, type RedactedLog, redacted, withOptional } from './log.ts'
import { asSent, type ContentRequest, type HttpRequest, httpRequestOf, type LiveRequest } from './match/live-request.ts'
import { Matcher } from './match/matcher.ts'
import { Order, type Turn } from './order/order.ts'
import { Timeline } from './order/timeline.ts'
import type { Policy } from './policy.ts'
import { ReplyWatcher } from './reading.ts'
import { Gate } from './record/gate.ts'
import { LiveCalls } from './record/live-calls.ts'
import { Recorder } from './record/recorder.ts'
import { ActualExchanges } from './replay/actual-exchanges.ts'
import { filledResponse } from './replay/fill-placeholders.ts'
import { Learner } from './replay/learner.ts'
import { McpReplay, type Replay } from './replay/mcp.ts'
import { missReply, unrecordedSideReply } from './replay/miss-reply.ts'
import { type Playback, play, playTool } from './replay/play.ts'
import { Replayer } from './replay/replayer.ts'
import { SilenceWatch } from './replay/silence.ts'
import { Sockets } from './replay/sockets.ts'
import type { SessionHooks, SessionSettings } from './settings.ts'
import { SideTraffic, sendUnrecorded } from './side-traffic.ts'
import { replayedOutcome } from './tool-values.ts'
import { Updater } from './update/updater.ts'

/** A recorded exchange that answers a request. */
interface Answer {
  exchange: Exchange
  reply: RecordedResponse | Promise<RecordedResponse>
  turn: Turn | undefined
  late?: Playback['late']
}

export class Session {
  readonly path: string
  /** What there is to replay from. A pattern variable that is declared late puts its placeholders in. */
  recording: Recording
  readonly values: RunValues
  readonly secrets: Secrets
  readonly matcher: Matcher
  readonly order: Order
  readonly captures: SessionSettings['captures']
  readonly capture: SessionSettings['capture']
  readonly hosts: readonly string[]
  readonly policy: Policy
  /** Calls may reach the network. */
  readonly goesLive: boolean
  /** Calls may be answered from the recording. An update does both. */
  readonly replays: boolean
  hooks: SessionHooks = {}
  /** Asked just before a save: whether a recording of the same run leaves the old file as it is. */
  mayKeepFile = async () => true
  /**
   * Told of each call before it is answered, with a way to try it on a session that is of no further use.
   * `onlyOpens` is for the handshake of a model's socket, whose reply has no bearing on the call after it.
   */
  onCall: ((isMatchedBy: (other: Session) => boolean, onlyOpens: boolean) => void) | undefined
  /** Awaited when a run has succeeded, before it is judged: for what the app has sent and is still on its way here. */
  readonly beforeEnd = new Set<() => Promise<void>>()
  readonly #settings: SessionSettings
  readonly #side: SideTraffic
  readonly #replayer: Replayer
  readonly #sockets: Sockets
  readonly #mcp: McpReplay
  readonly #silence: SilenceWatch
  readonly #recorder: Recorder
  readonly #live: LiveCalls
  readonly #updater: Updater | undefined
  readonly #failures: Failures
  readonly #learner: Learner | undefined
  readonly #watcher = new ReplyWatcher()
  readonly #log: LogItem[] = []
  readonly #actual = new ActualExchanges()
  /** Aborts when the session ends, which ends the replies that are being held open. */
  readonly #closed = new AbortController()
  readonly #hasSecrets: boolean
  #ending: Promise<void> | undefined
  #saved: Saved | undefined

  constructor(settings: SessionSettings) {
    const { path, recording, advice } = settings
    this.path = path
    this.recording = recording
    this.captures = settings.captures
    this.capture = settings.capture
    this.hosts = settings.hosts ?? []
    this.policy = settings.policy
    this.goesLive = settings.policy.unmatched === 'live'
    this.replays = settings.policy.replays
    const { rules = {} } = recording
    this.values = RunValues.here(settings.root, {
      ...rules,
      ignore: [...(rules.ignore ?? []), ...(settings.ignore ?? [])],
      sideTraffic: [...(rules.sideTraffic ?? []), ...(settings.sideTraffic ?? [])],
    })
    this.secrets = this.values.secrets
    const bindings = new Bindings(this.values, recording.variables)
    this.matcher = new Matcher(bindings, settings.normalise)
    this.#settings = settings
    this.#hasSecrets = Object.keys(recording.variables).some((name) => name.startsWith(`${SECRET}.`))
    this.#side = new SideTraffic(this.values.sideTraffic)
    if (settings.policy.unmatched === 'learn') this.#learner = new Learner(this.matcher, () => this.recording)
    // An update misses only on what it cannot send, as for `replayProvider`.
    const onMiss = this.goesLive ? { ...advice, update: advice.record } : advice
    const replayer = new Replayer(path, recording, this.matcher, onMiss, this.#side, this.#learner)
    this.#replayer = replayer
    this.#sockets = new Sockets(replayer.exchanges)
    this.#mcp = new McpReplay(recording, this.matcher)
    this.order = new Order(recording.entries, {
      optional: settings.contested ? replayer.optional.union(settings.contested) : replayer.optional,
      longestWaitMs: settings.longestWaitMs,
    })
    this.#failures = new Failures(this.secrets, () => this.order.release())
    this.#silence = new SilenceWatch(this.#sockets, this.closed, {
      explain: (awaited, lead) => replayer.silence(awaited, lead),
      missed: (explain) => this.#failures.firstMiss ?? this.#failures.addMiss(explain),
      isExcused: () => this.hooks.allowsUnused?.() === true,
      goesLive: this.goesLive,
    })

    const timeline = new Timeline(recording.entries)
    const gate = new Gate(settings, bindings, this.refused)
    this.#recorder = new Recorder(bindings, timeline, settings, {
      began: (entry) => this.#log.push({ source: 'live', entry }),
      failed: this.refused,
    })
    if (this.goesLive && this.replays) {
      const { matcher, order, closed } = this
      const allowsUnused = () => this.hooks.allowsUnused?.() === true
      const parts = { settings, log: this.#log, side: this.#side, matcher, replayer, order, timeline, gate, closed }
      this.#updater = new Updater({ ...parts, recording: () => this.recording, allowsUnused })
    }
    this.#live = new LiveCalls(gate, this.#recorder, this.#updater)
    if (settings.refusal) this.refused(settings.refusal)
  }

  /** Answers an HTTP call. */
  handle: Handle = async (call, upstream) => {
    if (call.channel) this.#sockets.add(call.channel)
    const live = call.channel ? httpRequestOf(call, this.#sockets.placeOf(call)) : this.#mcp.read(call)
    this.secrets.later(credentialLearner(this.secrets, call))
    const aside = this.#answerSideTraffic(call, live, upstream)
    if (aside) return aside
    this.#beginCall((other) => other.#sockets.cannotJudge(call) || other.wouldReplay(call), call)
    this.#learnFromBody(() => live.read())
    // A real MCP server waits for the response to its request, even if a recorded one is like it.
    if (this.#updater && this.#mcp.answersReplayed(live) === false) return this.#live.forward(call, live, upstream)
    const index = this.#replayer.takeExchange(live) ?? this.#replayer.takeOtherForm(live, this.hooks.otherForm)
    const unrecorded =
      index === undefined && (this.#sockets.unrecordedReply(call) || this.#mcp.spareReply(live, this.goesLive))
    if (unrecorded) return unrecorded
    if (index === undefined && this.#mcp.answersReplayed(live)) this.#updater?.refuseOtherResponse(live)
    if (index !== undefined) this.#sockets.noteReplayed(call, index)
    else if (this.goesLive && this.#sockets.followsReplay(call)) return this.#live.refuseMessage(call)
    else if (this.goesLive) return this.#live.forward(call, live, upstream)
    const answer = index === undefined ? this.#answerMiss(live) : this.#answer(index, live)
    if ('headline' in answer) return missReply(call, answer.headline)
    this.#updater?.noteReplayed(call, live, upstream, answer.exchange, answer.reply)
    const reply = await answer.reply
    const watch: Playback['watch'] = (body) => this.#watcher.watch(answer.exchange, reply, body, call.viaProxy)
    return this.#play(reply, call, answer.turn, answer.late ? { late: answer.late } : { watch })
  }

  /** Whether the recording has a reply for this call. Nothing is used up. */
  wouldReplay(call: Call): boolean {
    const live = httpRequestOf(call, this.#sockets.placeOf(call))
    const kind = this.#side.kindOf({ method: call.method, url: call.url, body: live.read })
    this.values.span.note()
    this.secrets.later(credentialLearner(this.secrets, call))
    this.#learnFromBody(() => live.read())
    return kind === 'telemetry' || (kind === 'marked' && call.method !== 'GET') || this.#replayer.hasReplyFor(live)
  }

  /** Answers `replayProvider`, once the recorded reply has played out. Rejects on a miss, and when `signal` aborts. */
  async complete(live: ContentRequest, signal: AbortSignal | null): Promise<Exchange> {
    this.#beginCall((other) => other.#replayer.takeExchange(live) !== undefined)
    const index = this.#replayer.takeExchange(live)
    const answer = index === undefined ? this.#answerMiss(live) : this.#answer(index, live)
    if ('headline' in answer) throw answer
    const response = await answer.reply
    // A recorded reset rejects here. The caller reads that from the recording, as it does everything else.
    await this.#play(response, { method: 'POST', signal }, answer.turn)
      .then((played) => played.arrayBuffer())
      .catch(() => signal?.throwIfAborted())
    return { ...answer.exchange, response }
  }

  /** Answers a call of a wrapped tool. `run` runs the real one. */
  async tool(name: string, args: Json[], run: () => Promise<unknown>): Promise<unknown> {
    this.#beginCall((other) => {
      learnFromArguments(other.secrets, args)
      return other.#replayer.takeTool(name, args) !== undefined
    })
    if (this.replays) learnFromArguments(this.secrets, args)
    const entry = this.#replayer.takeTool(name, args)
    if (entry) {
      this.#log.push({ source: 'replayed', entry })
      this.#updater?.noteReplayedTool(entry, args)
      await playTool(entry, { speed: this.#settings.speed, closed: this.#closed.signal, turn: this.#begin(entry) })
      this.#watcher.noteToolEnd()
      try {
        return replayedOutcome(rewriteOutcome(this.#learner?.fedResult(entry) ?? entry, this.matcher.bindings.fill))
      } catch (error) {
        this.refused(invalidFile(shownPath(this.path), messageOf(error), entry.line))
        throw this.failure
      }
    }
    if (this.goesLive) return this.#live.runTool(name, args, run)
    throw this.#failures.firstMiss ?? this.#failures.addMiss(this.#replayer.toolMissOf(name, args))
  }

  /** A wrapped tool that is running for real is about to send a request. Gives the error that stops it, if it must not go. */
  checkToolRequest(target: string, headers: Iterable<[string, string]>): RespoolError | undefined {
    return this.#live.checkToolRequest(target, headers)
  }

  /** Whether one of the run's own WebSockets has this URL. */
  hasSocketTo(url: URL): boolean {
    return this.#sockets.hasOpened(url)
  }

  /** The test runner has given up on the run. If a socket's client had gone silent, that becomes the failure. */
  noteTimeout(): void {
    this.#silence.noteTimeout()
  }

  /** A recording that was made without the pattern is read as if it had been there. Its file and its Report stay as they are. */
  declarePattern(name: string, pattern: RegExp): void {
    this.values.patterns.declare(name, pattern)
    const [before, stored] = [this.recording, formatPattern(pattern)]
    if (before.entries.length === 0 || before.rules?.variables?.[name]?.includes(stored)) return
    this.recording = retrofit(before, { variables: { [name]: [stored] } }).recording
    this.matcher.bindings.list(this.recording.variables)
    this.#replayer.continueWith(this.recording, before)
    for (const item of this.#log)
      if (item.source !== 'live') item.entry = inOtherForm(item.entry, before, this.recording)
  }

  /** Fails the run, even if the app swallows the error. */
  readonly refused = (error: RespoolError): void => this.#failures.add(error)

  /** Aborts when the session ends. */
  get closed(): AbortSignal {
    return this.#closed.signal
  }

  /** The first miss or other failure. */
  get failure(): RespoolError | undefined {
    return this.#failures.first
  }

  /** The exchanges that have gone by: the recording's own objects where they were replayed. */
  get exchanges(): Exchange[] {
    return this.#log.map(({ entry }) => entry).filter(isExchange)
  }

  /** The same as the app sent and got them, with this run's values and secrets. */
  get actualExchanges(): Exchange[] {
    return this.#actual.of(this.#log)
  }

  /** Those of them that went live, as they really were. */
  get liveExchanges(): Exchange[] {
    return this.#log.flatMap(({ source, entry }) => (source === 'live' && isExchange(entry) ? entry : []))
  }

  /** The session has saved, and found the old file to hold the same run. */
  get keptFile(): boolean {
    return this.#saved?.isNew === false
  }

  /** The run so far as it is stored. After a save, that is what the file holds. */
  traffic(): Recording {
    if (this.#saved) return this.#saved.recording
    const [{ recording }, stored] = [this.redacted(), this.#settings.recording]
    if (this.recording === stored || this.#updater?.isChanged) return recording
    return { ...recording, entries: recording.entries.map((entry) => inOtherForm(entry, this.recording, stored)) }
  }

  redacted(): RedactedLog {
    if (this.#updater?.isChanged) return this.#updater.redacted()
    const log = this.#updater ? this.#log.filter(({ source }) => source !== 'live') : this.#log
    return redacted(withOptional(log, this.recording, this.#replayer.optional), this.recording, this.matcher)
  }

  /** Hides the secrets that this session knows of. */
  scrub(text: string): string {
    this.secrets.catchUp()
    return this.secrets.scrub(text)
  }

  /** The failure for the recorded entries that the run never asked for, if there are any. */
  unused(): Disagreement | undefined {
    return this.goesLive || this.hooks.allowsUnused?.() ? undefined : this.#replayer.unused()
  }

  /** The failure for a reply that the recording read to its end and this run has dropped, if there is one. */
  async unread(): Promise<Disagreement | undefined> {
    this.#recorder.markUnread()
    const dropped = this.hooks.allowsUnused?.() ? [] : await this.#watcher.dropped()
    this.#updater?.markUnread(dropped.map(({ exchange }) => exchange))
    return dropped[0] && !this.goesLive ? this.#replayer.unread(dropped[0]) : undefined
  }

  /** Ends a run that succeeded. Rejects on any miss, unused entry or dropped reply, and if the log cannot be saved. */
  close(): Promise<void> {
    if (this.beforeEnd.size > 0) {
      const waits = [...this.beforeEnd].map((wait) => wait().finally(() => this.beforeEnd.delete(wait)))
      return Promise.all(waits).then(() => this.close())
    }
    this.#ending ??= this.#finish().catch(async (error) => {
      await this.#abandon(error instanceof RespoolError ? error : undefined)
      throw error
    })
    return this.#ending
  }

  /** Ends a run that failed. */
  async discard(): Promise<void> {
    this.#ending ??= this.#abandon()
    await this.#ending.catch(() => {})
  }

  /** Ends the replies that are still arriving, or are being held open. */
  stop(): void {
    this.#recorder.stop()
    this.#sockets.close()
    this.order.release()
    // A reason saves building the default one, with its stack.
    this.#closed.abort('closed')
  }

  #beginCall(isMatchedBy: (other: Session) => boolean, call?: Call): void {
    if (this.#settings.refusal) throw this.#settings.refusal
    // What a client has sent on a socket may still be on its way when the run ends.
    if (call?.channel && call.method !== OPEN ? this.closed.aborted : this.#ending) {
      const problem = 'is closed, so this call was neither replayed nor sent. Await every call before the test ends.'
      throw new RespoolError('usage', `${shownPath(this.path)} ${problem}`)
    }
    this.values.span.note()
    this.#silence.noteCall()
    const tryOn = (other: Session) => {
      other.values.span.note()
      return isMatchedBy(other)
    }
    this.onCall?.(tryOn, call !== undefined && this.#sockets.opensForModel(call) && this.wouldReplay(call))
  }

  /** A request that matches can hold a secret only where the recording has one, so most replays need not look. */
  #learnFromBody(request: () => RecordedRequest): void {
    if (!this.#hasSecrets) return
    this.secrets.catchUp()
    learnFromRequest(this.secrets, request(), [])
  }

  /** Telemetry and what the user has marked are never compared, and are answered even after the end. */
  #answerSideTraffic(call: Call, live: HttpRequest, upstream: Upstream): Response | Promise<Response> | undefined {
    const request = { method: call.method, url: call.url, body: live.read }
    const kind = this.#side.kindOf(request)
    if (kind === 'telemetry') return this.replays ? telemetryReply(request) : sendUnrecorded(call, upstream)
    const recorded = this.#replayer.takeMarked(live)
    if (recorded) return this.#play(filledResponse(recorded, this.matcher.bindings), call)
    if (kind !== 'marked') return undefined
    // What a run reports about replayed calls is not sent. What it asks for cannot be made up.
    if (!this.goesLive || (this.replays && call.method !== 'GET')) return unrecordedSideReply(call)
    return this.#ending ? sendUnrecorded(call, upstream) : this.#live.forward(call, live, upstream, true)
  }

  #answer(index: number, live: LiveRequest, item?: LogItem): Answer {
    const { exchanges } = this.#replayer
    const exchange = exchanges.items[index] as Exchange
    const logged = item ?? { source: 'replayed', entry: exchange }
    this.#log.push(logged)
    noteModelReply(this.secrets, exchange)
    const fill = (it: Exchange) => filledResponse(this.#learner?.fedExchange(it) ?? it, this.matcher.bindings)
    const { reply, late }: Replay = this.#mcp.replay(live, exchange, fill) ?? { reply: fill(exchange) }
    this.#actual.note(logged, live, reply)
    const putBack = () => {
      exchanges.putBack(index)
      this.#log.splice(this.#log.lastIndexOf(logged), 1)
    }
    const hooked = this.hooks.reply?.({ index, request: () => asSent(live, [exchange]), reply, putBack })
    // Side traffic may come at any time, and a try that was put back is not the recorded call yet.
    const isInOrder = exchanges.isUsed(index) && !this.#side.includes(exchange)
    const turn = isInOrder ? this.#begin(exchange, live.kind === 'http' && live.viaProxy) : undefined
    return { exchange, reply: hooked ?? reply, turn, late }
  }

  #begin(entry: Entry, inOtherProcess?: boolean): Turn | undefined {
    const turn = this.order.begin(entry, inOtherProcess)
    return this.#updater ? this.#updater.onTimeline(entry, turn) : turn
  }

  #answerMiss(live: LiveRequest): Answer | Disagreement {
    if (this.#failures.hasMissed) {
      const request = asSent(live, this.#replayer.exchanges.items)
      learnFromRequest(this.secrets, request, [])
      this.hooks.miss?.(request)
      return this.#failures.firstMiss as Disagreement
    }
    const accepting = this.#settings.policy.unmatched === 'accept'
    const otherForm = accepting ? undefined : this.hooks.otherForm
    const { request, nearest, unacceptable, explain } = this.#replayer.missOf(live, otherForm)
    this.secrets.catchUp()
    learnFromRequest(this.secrets, request, [])
    this.values.note(request.json ?? null)
    if (accepting && nearest && unacceptable === undefined) {
      const { exchange: entry, mismatches } = nearest
      return this.#answer(this.#replayer.takeNearest(live, nearest), live, {
        source: 'accepted',
        entry,
        request,
        mismatches,
      })
    }
    const error = this.#failures.addMiss(() =>
      explain(accepting ? `This cannot be accepted: ${unacceptable}.` : undefined),
    )
    this.hooks.miss?.(request)
    return error
  }

  #play(
    reply: RecordedResponse,
    { method, signal }: Pick<Call, 'method' | 'signal'>,
    turn?: Turn,
    more?: Pick<Playback, 'watch' | 'late'>,
  ) {
    return play(reply, { method, signal, turn, ...more, speed: this.#settings.speed, closed: this.#closed.signal })
  }

  async #finish(): Promise<void> {
    if (!this.#sockets.isEmpty) await this.#sockets.settle()
    if (this.goesLive && !this.failure) await this.#recorder.drain()
    this.stop()
    const failure = this.failure ?? this.unused() ?? (await this.unread())
    if (failure) throw failure
    this.#saved = await endAsSuccess(this.#ended())
    if (this.#saved?.isNew) await this.#settings.onSaved?.()
  }

  async #abandon(failure?: RespoolError): Promise<void> {
    this.stop()
    await endAsFailure(this.#ended(), failure ?? this.failure)
  }

  #ended(): EndedRun {
    return {
      settings: this.#settings,
      log: this.#log,
      matcher: this.matcher,
      replayer: this.#replayer,
      learner: this.#learner,
      updater: this.#updater,
      redacted: () => this.redacted().recording,
      mayKeepFile: () => this.mayKeepFile(),
    }
  }
}

/** In a function of its own, so that what it keeps until the run ends does not include the call's body. */
function credentialLearner(secrets: Secrets, { url, headers }: Call): () => void {
  return () => {
    secrets.learnRequestHeaders(headers())
    secrets.learn(credentialsInUrl(url))
  }
}
