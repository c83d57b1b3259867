// How a calendar day is written.

/** A calendar day as `YYYYMMDD`. */
export type Day = string

export const MONTHS = 'January February March April May June July August September October November December'.split(' ')
const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ')

export const ISO_DATE = 'YYYY-MM-DD'

const NUMERIC = [
  ...'YYYY/MM/DD M/D/YYYY MM/DD/YYYY DD/MM/YYYY D/M/YYYY DD.MM.YYYY D.M.YYYY DD-MM-YYYY MM-DD-YYYY YYYY/M/D'.split(' '),
  ...['D-M-YYYY', 'YYYYMMDD', 'YYYY年M月D日', `${ISO_DATE} (dddd)`, `${ISO_DATE}, dddd`, `${ISO_DATE} dddd`],
]
const SHORT = 'M/D/YY MM/DD/YY DD/MM/YY D/M/YY DD.MM.YY'.split(' ')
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
export const DATE_FORMATS = ['', 'dddd, ', 'dddd ', 'ddd, ', 'ddd '].flatMap((weekday) =>
  [ISO_DATE, ...NUMERIC, ...WORDED.map((start) => `${start}YYYY`), ...SHORT].map((format) => weekday + format),
)

const two = (value: number): string => String(value).padStart(2, '0')

export function formatDate(day: Day, format: string): string {
  const [year, month, date] = [Number(day.slice(0, 4)), Number(day.slice(4, 6)), Number(day.slice(6))]
  const monthName = MONTHS[month - 1] ?? ''
  const weekday = WEEKDAYS[new Date(Date.UTC(year, month - 1, date)).getUTCDay()] ?? ''
  const suffix = (date < 11 || date > 13 ? ['th', 'st', 'nd', 'rd'][date % 10] : undefined) ?? 'th'
  const parts: Record<string, string | number> = {
    YYYY: year,
    YY: day.slice(2, 4),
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
  return format.replace(/YYYY|YY|M{1,4}|Do|DD?|d{3,4}/g, (token) => String(parts[token]))
}

/** The day that a moment falls on here, and then in UTC. */
export function daysAt(time: number): [local: Day, utc: Day] {
  const date = new Date(time)
  return [
    `${date.getFullYear()}${two(date.getMonth() + 1)}${two(date.getDate())}`,
    `${date.getUTCFullYear()}${two(date.getUTCMonth() + 1)}${two(date.getUTCDate())}`,
  ]
}
