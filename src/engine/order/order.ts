// Replays the order of a recording. A part of a reply is held until this run has taken every step that came before it:
//
//   recorded   slow  ├──────────┤        A replay has both replies ready at once. It holds `slow` until the app has
//              quick  ├───┤              asked for `quick` and has had its reply, and no longer.
//
// A run that does what the recorded one did is thus held by events alone. One that does not would wait for a call that
// never comes, so a call that is overdue is passed over.
import type { Entry } from '../../cassette/log.ts'
import { nextMacrotask, now, sleep } from '../../core/clock.ts'
import type { ResponseBodyQueue } from '../response-body.ts'
import { hasWaits, isEndedByApp, type Step, stepsOf } from './steps.ts'

/** Stands for an entry's end, where a frame's index is expected. */
export const END = Infinity

/** One replayed entry's place in the order. */
export interface Turn {
  /** Resolves when a frame, or the `END`, may go to the app, or when `stop` aborts. `undefined` if it may go now. */
  before(frame: number, stop?: AbortSignal | null): Promise<void> | undefined
  /** All of it has been handed over, in `body` if it is a reply that has one. */
  handedOver(body?: ResponseBodyQueue): void
}

export interface OrderSettings {
  /** The entries that may go unused, and so are never waited for. */
  optional: ReadonlySet<Entry>
  /** The longest that a call may be overdue, for a caller that knows how long a whole run takes. */
  longestWaitMs?: number | undefined
}

/** A call is overdue when the app has taken this many times as long as it did in the recording, and the grace on top. */
const SLOWDOWN = 1.5
const GRACE_MS = 1000
const POLL_MS = 10
/** Calls that began this close together are taken to have one cause. */
const BURST_MS = 50
/** A reply needs this many turns of the event loop to get through a socket. */
const SOCKET_TURNS = 3
/** Between two ends, the most that the app gets to act on the first, in our process and in another. */
const SETTLE_MS = { busy: 20, otherProcess: 10 }
/** How much longer a pending file operation is waited for. Once that runs out, later waits go without it. */
const FILE_GRACE_MS = 1000

interface Hold {
  /** How many steps must have been taken. */
  steps: number
  /** When its entry began in the recording. */
  at: number
  release(): void
}

export class Order {
  /** The milliseconds for which something was held by the clock, and not by an event. */
  readonly heldByTime = { settling: 0, overdue: 0 }
  readonly #steps: Step[]
  /** Where in `#steps` each entry, by its id, began and ended. */
  readonly #places = { began: new Map<unknown, number>(), ended: new Map<unknown, number>() }
  readonly #taken = new Set<Step>()
  readonly #workTimes: Map<Step, number>
  readonly #longestWaitMs: number
  readonly #holds = new Set<Hold>()
  /** How many steps from the start have all been taken. */
  #reached = 0
  #lastProgress = 0
  #graceMs = GRACE_MS
  #fileGraceMs = FILE_GRACE_MS
  #isWatching = false

  constructor(entries: readonly Entry[], { optional, longestWaitMs = Infinity }: OrderSettings) {
    this.#steps = hasWaits(entries) ? stepsOf(entries) : []
    this.#longestWaitMs = longestWaitMs
    for (const [place, step] of this.#steps.entries()) {
      const { entry, kind } = step
      this.#places[kind].set(keyOf(entry), place)
      if (optional.has(entry) || (kind === 'ended' && isEndedByApp(entry))) this.#taken.add(step)
    }
    this.#workTimes = workTimesOf(this.#steps.filter((step) => !this.#taken.has(step)))
    this.#advance()
  }

  /** The app has made this call. `undefined` where there is no order to keep. */
  begin(entry: Entry, inOtherProcess = false): Turn | undefined {
    const end = this.#places.ended.get(keyOf(entry))
    if (end === undefined) return undefined
    this.#take(this.#places.began.get(keyOf(entry)) as number)
    const needed = this.#stepsBeforeFrames(entry, end)
    return {
      before: (frame, stop) => this.#hold(needed.get(frame) ?? 0, entry.at ?? 0, stop),
      handedOver: (body) => void this.#settle(end, body, inOtherProcess).then(() => this.#take(end)),
    }
  }

  /** Lets everything go, now and from now on. Under `NODE_DEBUG=respool` it prints what holding has cost. */
  release(): void {
    if (this.#steps.length === 0 || this.#reached === Infinity) return
    const { settling, overdue } = this.heldByTime
    const debug = process.getBuiltinModule('node:util').debuglog('respool')
    debug('held by the clock: %i ms for the app to act on a reply, %i ms for overdue calls', settling, overdue)
    this.#reached = Infinity
    this.#advance()
  }

  /** For each frame that waits, how many steps come before it. The last one to wait comes just before the `end`. */
  #stepsBeforeFrames(entry: Entry, end: number): Map<number, number> {
    const needed = new Map<number, number>()
    let last = 0
    for (const { frame = END, entry: id, until } of entry.waits ?? []) {
      const steps = (this.#places[until].get(id) ?? -1) + 1
      needed.set(frame, Math.min(end, Math.max(steps, needed.get(frame) ?? 0)))
      last = Math.max(last, frame)
    }
    return isEndedByApp(entry) ? needed : needed.set(last, end).set(END, end)
  }

  #hold(steps: number, at: number, stop?: AbortSignal | null): Promise<void> | undefined {
    this.#lastProgress = now()
    if (steps <= this.#reached || stop?.aborted) return undefined
    return new Promise((resolve) => {
      const release = () => {
        this.#holds.delete(hold)
        stop?.removeEventListener('abort', release)
        resolve()
      }
      const hold = { steps, at, release }
      this.#holds.add(hold)
      stop?.addEventListener('abort', release)
      if (!this.#isWatching) void this.#passOverdueCalls()
    })
  }

  #take(place: number): void {
    this.#taken.add(this.#steps[place] as Step)
    this.#lastProgress = now()
    this.#advance()
  }

  #advance(): void {
    while (this.#taken.has(this.#steps[this.#reached] as Step)) this.#reached++
    for (const hold of this.#holds) if (hold.steps <= this.#reached) hold.release()
  }

  /** Waits until the app has had the entry that ends at `place`. */
  async #settle(place: number, body: ResponseBodyQueue | undefined, inOtherProcess: boolean): Promise<void> {
    await whileReading(body)
    // If the next step is a call, that shows by itself that the app has moved on. Between two ends nothing does.
    const [step, next] = [this.#steps[place] as Step, this.#steps[this.#firstUntaken(place + 1)]]
    // After an update their times may be from two runs, and so in either order.
    const gap = next?.kind === 'ended' ? Math.abs(next.time - step.time) : 0
    const start = now()
    if (inOtherProcess && gap >= 2) await sleep(Math.min(gap / 2, SETTLE_MS.otherProcess))
    else if (gap === 0 || !(await this.#whileBusy(body, Math.min(gap, SETTLE_MS.busy)))) return
    if (this.#holds.size > 0) this.heldByTime.settling += now() - start
  }

  /** Waits while the app is partway through a body, or is reading or writing a file. Gives whether it was. */
  async #whileBusy(body: ResponseBodyQueue | undefined, mostIdleMs: number): Promise<boolean> {
    let wasBusy = false
    for (let since = now(); ; wasBusy = true) {
      const [idle, taken] = [now() - since, body?.taken]
      const isReading = body !== undefined && body.taken > 0 && body.hasMore && idle < mostIdleMs
      if (!isReading && !hasPendingFileOperation()) break
      if (idle >= mostIdleMs + this.#fileGraceMs) {
        this.#fileGraceMs = 0
        break
      }
      await sleep(1)
      if (body?.taken !== taken) since = now()
    }
    if (wasBusy) await whileReading(body)
    return wasBusy
  }

  #firstUntaken(from: number): number {
    let place = from
    while (this.#taken.has(this.#steps[place] as Step)) place++
    return place
  }

  async #passOverdueCalls(): Promise<void> {
    this.#isWatching = true
    while (this.#holds.size > 0) {
      await sleep(POLL_MS)
      // After a stall of the whole process, a call that has arrived meanwhile must be seen first.
      await nextMacrotask()
      const waited = now() - this.#lastProgress
      if (!this.#isOverdue(waited)) continue
      this.heldByTime.overdue += waited
      this.#graceMs = 0
      while (this.#isOverdue(waited)) this.#passOver((this.#steps[this.#reached] as Step).entry)
      this.#lastProgress = now()
    }
    this.#isWatching = false
  }

  /** Only a call can be overdue. Once an entry has begun, its end is up to us. */
  #isOverdue(waited: number): boolean {
    const step = this.#steps[this.#reached]
    if (this.#holds.size === 0 || step?.kind !== 'began') return false
    const heldSince = this.#holds.values().reduce((latest, { at }) => Math.max(latest, at), 0)
    const recorded = Math.max(step.time - heldSince, this.#workTimes.get(step) ?? 0, 0)
    return waited >= Math.min(SLOWDOWN * recorded + this.#graceMs, this.#longestWaitMs)
  }

  #passOver(entry: Entry): void {
    for (const places of Object.values(this.#places))
      this.#taken.add(this.#steps[places.get(keyOf(entry)) as number] as Step)
    this.#advance()
  }
}

/** An entry that was added to a recording, such as a failed try, has no id. */
const keyOf = (entry: Entry) => entry.id ?? entry

/**
 * For each call, how long the app seems to have worked before making it, as when it ran a real tool. A replay skips the
 * model's time but not that. The work is counted from the latest end that no other call has followed up.
 */
function workTimesOf(steps: Step[]): Map<Step, number> {
  const times = new Map<Step, number>()
  const ends: number[] = []
  for (const [i, step] of steps.entries()) {
    const previous = steps[i - 1]
    if (step.kind === 'ended') ends.push(step.time)
    else if (previous?.kind === 'began' && step.time - previous.time < BURST_MS)
      times.set(step, times.get(previous) ?? 0)
    else times.set(step, step.time - (ends.pop() ?? 0))
  }
  return times
}

/** Lets the event loop turn until the app has read a body or shows no sign of reading it, and a few times more. */
async function whileReading(body: ResponseBodyQueue | undefined): Promise<void> {
  for (let idle = 0; idle < SOCKET_TURNS; idle++) {
    const taken = body?.taken
    await nextMacrotask()
    if (body?.taken !== taken) idle = 0
  }
}

const hasPendingFileOperation = () => process.getActiveResourcesInfo().some((name) => /^(?:FSReq|CloseReq)/.test(name))
