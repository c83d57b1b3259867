/** A calendar day as `YYYYMMDD`. */
export type Day = string

const MONTHS = 'January February March April May June July August September October November December'.split(' ')
const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ')

export const ISO_DATE = 'YYYY-MM-DD'

const NUMERIC = [
  ...'YYYY/MM/DD M/D/YYYY MM/DD/YYYY DD/MM/YYYY D/M/YYYY DD.MM.YYYY D.M.YYYY DD-MM-YYYY MM-DD-YYYY YYYY/M/D'.split(' '),
  ...['D-M-YYYY', 'YYYYMMDD', 'YYYY年M月D日', `${ISO_DATE} (dddd)`, `${ISO_DATE}, dddd`, `${ISO_DATE} dddd`],
]
const WORDED = ['MMMM', 'MMM'].flatMap((month) =>
  ['D', 'DD', 'Do'].flatMap((day) => [
    `${month} ${day}, `,
    `${month} ${day} `,
    `${day} ${month} `,
    `${day} ${month}, `,
    `${day} of ${month} `,
  ]),
)

/** The spellings of a date that count as today's, in the tokens that date libraries use. */
const DATE_FORMATS = ['', 'dddd, ', 'dddd ', 'ddd, ', 'ddd '].flatMap((weekday) =>
  [ISO_DATE, ...NUMERIC, ...WORDED.map((start) => `${start}YYYY`)].map((format) => weekday + format),
)

export const two = (value: number): string => String(value).padStart(2, '0')

export function spell(day: Day, format: string): string {
  const [year, month, date] = [Number(day.slice(0, 4)), Number(day.slice(4, 6)), Number(day.slice(6))]
  const monthName = MONTHS[month - 1] ?? ''
  const weekday = WEEKDAYS[new Date(Date.UTC(year, month - 1, date)).getUTCDay()] ?? ''
  const suffix = (date < 11 || date > 13 ? ['th', 'st', 'nd', 'rd'][date % 10] : undefined) ?? 'th'
  const parts: Record<string, string | number> = {
    YYYY: year,
    MMMM: monthName,
    MMM: monthName.slice(0, 3),
    MM: two(month),
    M: month,
    DD: two(date),
    Do: date + suffix,
    D: date,
    dddd: weekday,
    ddd: weekday.slice(0, 3),
  }
  return format.replace(/YYYY|M{1,4}|Do|DD?|d{3,4}/g, (token) => String(parts[token]))
}

export interface DateOccurrence {
  start: number
  text: string
  day: Day
  /** Every format that spells the day this way. On the 12th of December there are several. */
  formats: string[]
}

/** Finds the spellings of one day. */
export function dayFinder(day: Day): (text: string) => DateOccurrence[] {
  const year = day.slice(0, 4)
  let spellings: [text: string, formats: string[], yearAt: number][] | undefined
  return (text) => {
    const sightings: DateOccurrence[] = []
    for (let at = text.indexOf(year); at >= 0; at = text.indexOf(year, at + 4)) {
      spellings ??= [...Map.groupBy(DATE_FORMATS, (format) => spell(day, format))].map(([spelling, formats]) => [
        spelling,
        formats,
        spelling.indexOf(year),
      ])
      for (const [spelling, formats, yearAt] of spellings) {
        const start = at - yearAt
        if (start < 0 || !text.startsWith(spelling, start)) continue
        const inNumber = /\d/.test(text[start - 1] ?? '') || /\d/.test(text[start + spelling.length] ?? '')
        if (!inNumber) sightings.push({ start, text: spelling, day, formats })
      }
    }
    return sightings
  }
}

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
export class RunDates {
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

  in(text: string): DateOccurrence[] {
    return [...this.#finders.values()].flatMap((find) => find(text))
  }
}

/** `today`, `today2`, ... */
export const todayName = (number: number): string => (number === 0 ? 'today' : `today${number + 1}`)

export function todayNumber(name: string): number | undefined {
  const match = /^today([2-9]|[1-9]\d+)?$/.exec(name)
  return match ? Number(match[1] ?? 1) - 1 : undefined
}
