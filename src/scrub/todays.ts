import { type DateSighting, type Day, dayFinder, two } from './dates.ts'

/** Today by the caller's own `Date`, which a test may have frozen: the local day, and the UTC day. */
function daysNow(): Day[] {
  const date = new Date()
  return [
    `${date.getFullYear()}${two(date.getMonth() + 1)}${two(date.getDate())}`,
    `${date.getUTCFullYear()}${two(date.getUTCMonth() + 1)}${two(date.getUTCDate())}`,
  ]
}

/**
 * The days of one run. There is more than one today when a test moves its clock, or the run passes midnight.
 * Each is a local and a UTC day, and they are counted from 0.
 */
export class Todays {
  readonly #todays: Day[][] = []
  readonly #finders = new Map<Day, ReturnType<typeof dayFinder>>()

  note(): void {
    const days = daysNow()
    if (this.#todays.at(-1)?.join() === days.join()) return
    this.#todays.push(days)
    for (const day of days) if (!this.#finders.has(day)) this.#finders.set(day, dayFinder(day))
  }

  /** The local day of that today, or of the last if there have not been so many. */
  day(number: number): Day | undefined {
    return (this.#todays[number] ?? this.#todays.at(-1))?.[0]
  }

  /** The first today that was this day. */
  numberOf(day: Day): number {
    return this.#todays.findIndex((days) => days.includes(day))
  }

  /** Whether a day can stand for a recorded today: it may be a later one, or the last if the clock has not moved so often. */
  canBe(number: number, day: Day): boolean {
    return this.#todays.slice(Math.min(number, this.#todays.length - 1)).some((days) => days.includes(day))
  }

  in(text: string): DateSighting[] {
    return [...this.#finders.values()].flatMap((find) => find(text))
  }
}

/** `today`, `today2`, ... */
export const todayName = (number: number): string => (number === 0 ? 'today' : `today${number + 1}`)

export function todayNumber(name: string): number | undefined {
  const match = /^today([2-9]|[1-9]\d+)?$/.exec(name)
  return match ? Number(match[1] ?? 1) - 1 : undefined
}
