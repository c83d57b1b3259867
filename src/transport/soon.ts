// Taken at import, like the timers in core/clock.ts, before a test can install fake ones.
const { setImmediate: realImmediate } = process.getBuiltinModule('node:timers')

/** Resolves in the next turn of the event loop. */
export function soon(): Promise<void> {
  return new Promise((resolve) => realImmediate(resolve))
}
