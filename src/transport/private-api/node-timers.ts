// Relies on: the `_idleTimeout`, `_repeat` and `_destroyed` of a timer.
//
// Why: Node has no public way to read or change the delay of a timer that somebody else has started.
// Without them no timer is shortened, so a back-off just takes its real time.

type Timer = NodeJS.Timeout & { _idleTimeout?: number; _repeat?: number | null; _destroyed?: boolean }

/** The delay of a time-out that is still to fire. `undefined` for an interval, or once it has fired or been cleared. */
export function pendingDelayOf(timer: Timer): number | undefined {
  return timer._destroyed === false && timer._repeat === null ? timer._idleTimeout : undefined
}

/** Makes a pending time-out fire `ms` from now. */
export function restartTimer(timer: Timer, ms: number): void {
  timer._idleTimeout = ms
  timer.refresh()
}
