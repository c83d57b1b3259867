// Taken at import, before a test can install fake timers, which would otherwise hang us or skew recorded timings.
const { setTimeout: startTimer, clearTimeout: stopTimer } = globalThis
const { setImmediate: realImmediate } = process.getBuiltinModule('node:timers')

/** Real milliseconds from an arbitrary origin. */
export const now: () => number = performance.now.bind(performance)

const { timeOrigin } = performance

/** Real milliseconds since 1970, whatever a test has done to `Date`. */
export const wallClock = (): number => timeOrigin + now()

/** Waits in real time. Rejects with the signal's reason when it aborts. */
export function sleep(ms: number, signal?: AbortSignal | null): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted()
    const abort = () => {
      stopTimer(timer)
      reject(signal?.reason)
    }
    const timer = startTimer(() => {
      signal?.removeEventListener('abort', abort)
      resolve()
    }, ms)
    signal?.addEventListener('abort', abort, { once: true })
  })
}

/** Resolves in the next turn of the event loop. */
export function nextMacrotask(): Promise<void> {
  return new Promise((resolve) => realImmediate(resolve))
}
