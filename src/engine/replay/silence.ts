// A replayed client that sends too little, and then waits for the server, would wait for ever. From outside it looks just
// like a slow one, so what happens once it is overdue depends on what else there is to know:
//
//   nothing in the process could wake it           the run misses, and the socket closes
//   a timer, a child or a connection could         a note on stderr, and the wait goes on
//   the test runner has given up                   the run misses, so that the timeout is explained
import { now, sleep } from '../../core/clock.ts'
import type { Disagreement } from '../explain/explain.ts'
import type { AwaitedMessage, Sockets } from './sockets.ts'

/** A message is overdue when the run has been silent this many times as long as in the recording, and the grace on top. */
const SLOWDOWN = 1.5
/** A test runner's worker may be waiting for its parent to compile a module, which shows in no way. */
const GRACE_MS = { alone: 2000, inWorker: 10_000 }
const POLL_MS = 100
/** With this much processor time in one poll, some thread is at work. */
const WORKING_MS = 20

interface Listener {
  explain(awaited: AwaitedMessage, lead?: string): Disagreement
  missed(explain: () => Disagreement): Disagreement
  /** The run's own end or limits make silence no fault. */
  isExcused(): boolean
  /** Live calls take as long as they take, so a long wait is worth no note. */
  goesLive: boolean
}

/** Each has a timer and sockets that the others must not take for the app's. */
const watching = new Set<SilenceWatch>()

export class SilenceWatch {
  readonly #sockets: Sockets
  readonly #closed: AbortSignal
  readonly #listener: Listener
  #lastCall = 0
  #hasWarned = false

  constructor(sockets: Sockets, closed: AbortSignal, listener: Listener) {
    this.#sockets = sockets
    this.#closed = closed
    this.#listener = listener
  }

  /** The run has made a call of any kind. */
  noteCall(): void {
    if (this.#sockets.isEmpty) return
    this.#lastCall = now()
    if (!watching.has(this)) void this.#watch()
  }

  noteTimeout(): void {
    const awaited = this.#awaited()
    if (this.#isOverdue(awaited, this.#silentMs(), 0)) this.#miss(awaited, 'The test timed out.')
  }

  /** Time is counted in polls, so that a stall of the whole process is not held against the client. */
  async #watch(): Promise<void> {
    watching.add(this)
    const grace = hasParent() ? GRACE_MS.inWorker : GRACE_MS.alone
    let [silent, idle] = [0, 0]
    while (true) {
      const usage = process.cpuUsage()
      await sleep(POLL_MS, this.#closed).catch(() => {})
      const awaited = this.#awaited()
      if (awaited.length === 0) break
      silent = Math.min(silent + POLL_MS, this.#silentMs())
      idle = this.#isProcessBusy(usage) ? 0 : Math.min(idle + POLL_MS, silent)
      if (this.#isOverdue(awaited, idle, grace)) this.#miss(awaited)
      else if (this.#isOverdue(awaited, silent, 1.5 * GRACE_MS.alone)) this.#warn(awaited)
    }
    watching.delete(this)
  }

  #awaited(): AwaitedMessage[] {
    return this.#closed.aborted || this.#listener.isExcused() ? [] : this.#sockets.awaited()
  }

  #silentMs(): number {
    return now() - Math.max(this.#lastCall, ...this.#sockets.open.map(({ lastMessageAt }) => lastMessageAt))
  }

  /** One socket may be idle for as long as another is not overdue. */
  #isOverdue(awaited: AwaitedMessage[], waited: number, grace: number): boolean {
    return awaited.length > 0 && awaited.every(({ afterMs }) => waited >= SLOWDOWN * afterMs + grace)
  }

  /** Whether anything is under way that could wake the app. A server that only listens does not count, nor does stdio. */
  #isProcessBusy(since: NodeJS.CpuUsage): boolean {
    const { user, system } = process.cpuUsage(since)
    const own: Record<string, number> = {
      Timeout: watching.size - 1,
      TCPSocketWrap: [...watching].flatMap((it) => it.#sockets.open).filter(({ viaProxy }) => !viaProxy).length,
      MessagePort: hasParent() ? 1 : 0,
      TCPServerWrap: Infinity,
      PipeWrap: Infinity,
      TTYWrap: Infinity,
    }
    const active = Map.groupBy(process.getActiveResourcesInfo(), (name) => name)
    return (
      (user + system) / 1000 > WORKING_MS ||
      this.#sockets.open.some(({ viaProxy }) => viaProxy) ||
      active.entries().some(([name, { length }]) => length > (own[name] ?? 0))
    )
  }

  #miss(awaited: AwaitedMessage[], lead?: string): void {
    const { headline } = this.#listener.missed(() => this.#listener.explain(awaited[0] as AwaitedMessage, lead))
    for (const { channel } of awaited) channel.refuse(headline)
  }

  #warn([first]: AwaitedMessage[]): void {
    if (this.#hasWarned || this.#listener.goesLive) return
    this.#hasWarned = true
    const lead = 'respool: still waiting. If this run hangs, here is the likely cause.'
    console.error(this.#listener.explain(first as AwaitedMessage, lead).message)
  }
}

const hasParent = () => process.connected === true || !process.getBuiltinModule('node:worker_threads').isMainThread
