// What goes to the client, in order.
import { nextMacrotask, sleep } from '../../../core/clock.ts'
import type { Exit } from '../../../wire/mcp/stdio.ts'
import { type Link, send } from './link.ts'

/** A bridge that does not answer within this time has been stopped. */
const LONGEST_FLUSH_MS = 2000
/** For a client in another process to read a line. */
const READING_MS = 25

export class ClientOutput {
  readonly #link: Link
  readonly #flushes: AbortController[] = []
  #queue = Promise.resolve()
  #isGone = false

  constructor(link: Link) {
    this.#link = link
  }

  write(line: string): void {
    this.#then(() => send(this.#link, { toClient: line }))
  }

  /** Has the client read what it was sent before it gets more. The official SDK drops progress that it reads with the result. */
  pause(): void {
    this.#then(async () => {
      await this.flush()
      await sleep(READING_MS)
      await nextMacrotask()
    })
  }

  end(exit: Exit | undefined): void {
    this.#then(() => {
      if (exit) send(this.#link, { exit })
      this.#link.output.end()
    })
  }

  /** Resolves when the bridge has passed on all that it has been given so far, in both directions. */
  readonly flush = async (): Promise<void> => {
    if (this.#isGone) return
    const answered = new AbortController()
    this.#flushes.push(answered)
    send(this.#link, { flush: true })
    await sleep(LONGEST_FLUSH_MS, answered.signal).catch(() => {})
  }

  flushed(): void {
    this.#flushes.shift()?.abort()
  }

  bridgeLeft(): void {
    this.#isGone = true
    while (this.#flushes.length > 0) this.flushed()
  }

  #then(step: () => void | Promise<void>): void {
    this.#queue = this.#queue.then(step)
  }
}
