import { AsyncLocalStorage, createHook } from 'node:async_hooks'
import { pendingDelayOf, restartTimer } from '../../../transport/private-api/node-timers.ts'

const { setTimeout: startTimer, clearTimeout: stopTimer } = process.getBuiltinModule('node:timers')

/** Scaled, and not cut to nothing, so that timers keep their order. */
const SPEED_UP = 100
/** A longer timer is a time-out and no back-off. */
const LONGEST_BACK_OFF_MS = 60_000

const current = new AsyncLocalStorage<RunTimers>()
let watchers = 0

// A hook sees every kind of timer, also through a `setTimeout` that was captured earlier, and patches nothing.
const hookOptions = {
  init(_id: number, type: string, _trigger: number, resource: object) {
    if (type === 'Timeout') current.getStore()?.started(resource as NodeJS.Timeout)
  },
  trackPromises: false,
}
const hook = createHook(hookOptions)

/** The timers that one run of a harness starts. Those that were unref'd are some library's housekeeping, and are left alone. */
export class RunTimers {
  /** While this is set, the harness is taken to be backing off, and its new timers run fast. */
  hurrying = false
  readonly #timers: NodeJS.Timeout[] = []

  constructor() {
    if (watchers++ === 0) hook.enable()
  }

  run<T>(fn: () => T): T {
    return current.run(this, fn)
  }

  started(timer: NodeJS.Timeout): void {
    this.#timers.push(timer)
    // Not at once: the time-out of the retry itself starts just before the retry is seen.
    if (this.hurrying) current.exit(() => startTimer(() => this.#shorten(timer), 1))
  }

  #shorten(timer: NodeJS.Timeout): void {
    const delay = pendingDelayOf(timer) ?? 0
    if (!this.hurrying || !timer.hasRef() || delay < 5 || delay > LONGEST_BACK_OFF_MS) return
    restartTimer(timer, Math.ceil(delay / SPEED_UP))
  }

  /** `abandon` cancels what is pending, so that a harness that hung stops polling and lets the process end. */
  end(abandon: boolean): void {
    this.hurrying = false
    if (--watchers === 0) hook.disable()
    if (abandon) for (const timer of this.#timers) if (timer.hasRef()) stopTimer(timer)
  }
}
