import { now } from '../core/clock.ts'
import { excerpt, printable } from '../core/text/printable.ts'

/** Colour goes only to a terminal, and not when `NO_COLOR` is set. */
export function hasColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && stream.hasColors()
}

/** Shows a message that may hold anything, on stderr. */
export const warn = (message: string): void => console.error(printable(message))

export interface Progress {
  update(done: number, total: number, what?: string): void
  /** Takes the line away. Call it before printing anything else. */
  clear(): void
}

/** On stderr, once a job has run for a while: one line that a terminal redraws, or a line now and then in a log. */
export function progress(verb: string): Progress {
  const { stderr } = process
  const interval = stderr.isTTY ? 100 : 2000
  let due = now() + 3 * Math.min(interval, 500)
  let drawn = false
  const clear = () => {
    if (drawn) stderr.write('\r\x1b[K')
    drawn = false
  }
  return {
    clear,
    update(done, total, what = '') {
      if (now() < due) return
      due = now() + interval
      clear()
      const line = excerpt(`${verb} ${done} of ${total} ${what}`.trim(), (stderr.columns || 120) - 2)
      drawn = stderr.isTTY === true
      stderr.write(drawn ? line : `${line}\n`)
    },
  }
}
