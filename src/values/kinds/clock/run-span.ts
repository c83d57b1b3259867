import { now, wallClock } from '../../../core/clock.ts'
import { testRealm } from '../../../core/realm.ts'

/** From one moment to another, in milliseconds since 1970. */
export interface Stretch {
  from: number
  to: number
}

/** A clock that gains more than this between two calls was set, and the time in between is no part of the run. */
const LARGEST_GAIN_MS = 60_000
/** Set-up may have built a prompt or made a file this long before the cassette was opened. */
const LEAD_MS = { least: 60_000, most: 10 * 60_000 }

/** A time may be rounded up, or be read from a clock that is a little ahead. */
const SLACK_MS = 2000

const lead = () => Math.min(LEAD_MS.least + now(), LEAD_MS.most)

/** The time that a run has taken so far, by the test's own `Date`, which the test may freeze or move. */
export class RunSpan {
  /** One for each setting of the clock. */
  readonly stretches: Stretch[]
  /** When set-up may have begun. A clock that the test has set had no time before. */
  earliest: number
  /** Changes whenever the stretches do. */
  version = 0
  readonly #reallyEarliest = wallClock() - lead()
  #notedAt = now()

  constructor() {
    const opened = testRealm().Date.now()
    const isReal = Math.abs(opened - wallClock()) < LARGEST_GAIN_MS
    this.stretches = [{ from: opened, to: opened }]
    this.earliest = opened - (isReal ? lead() : 0)
  }

  get start(): number {
    return (this.stretches[0] as Stretch).from
  }

  /** With the time of set-up, and with the real clock too, which files and child processes go by. */
  allStretches(): Stretch[] {
    const own = this.stretches.map(({ from, to }, i) => ({ from: i === 0 ? this.earliest : from, to: to + SLACK_MS }))
    return [...own, { from: this.#reallyEarliest, to: wallClock() + SLACK_MS }]
  }

  /** Call this at each call of the run. */
  note(): void {
    const [time, last] = [testRealm().Date.now(), this.stretches.at(-1) as Stretch]
    const elapsed = now() - this.#notedAt
    this.#notedAt += elapsed
    if (time >= last.from && time <= last.to + elapsed + LARGEST_GAIN_MS) last.to = Math.max(last.to, time)
    else if (this.version > 0) this.stretches.push({ from: time, to: time })
    else {
      // The test set its clock after the cassette was opened, and before any call.
      last.from = time
      last.to = time
      this.earliest = time
    }
    this.version++
  }
}
