// Times of day and Unix times. The evidence is that the moment lies within the run's own span, to the precision in which
// it is written, in the zone that it names or else here or in UTC. A whole date beside it is left to dates.ts:
//
//   2027-01-02T18:04:47.120Z          {{today}}T{{time1:seconds zone}}
//   Jan  2 18:04                      {{time2:day minutes}}
//   Sat Jan 2 18:04:47 2027 +0000     {{time3:day seconds zone year}}
//   1798913087                        {{unix1}}
//
// Two times that were equal in one run may differ in the next, so they do not map one to one. They are numbered only so
// that a reply which quotes one can be given this run's.
import type { Place } from '../../edit/edits.ts'
import { NUMBER, type Placeholder } from '../../placeholders.ts'
import { type Facts, type Kind, type Occurrence, occurrence } from '../kind.ts'
import { MONTHS } from './date-formats.ts'
import type { RunSpan, Stretch } from './run-span.ts'

const [SECOND, MINUTE, DAY] = [1000, 60_000, 24 * 60 * 60_000]

const MONTH = MONTHS.map((name) => name.slice(0, 3)).join('|')
const WEEKDAY = '(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?'
/** A date with no year, just before the time, as `ls -l`, `date` and `git log` write it. */
const DAY_BEFORE = new RegExp(`\\b${WEEKDAY}(?:(${MONTH}) {1,2}(\\d\\d?)|(\\d\\d?) (${MONTH})),? $`)
const ISO_BEFORE = /\d{4}-\d\d-\d\d(?=[T ]$)/
const ZONE =
  / ?(?:(?:GMT|UTC)?([+-]\d\d?)(?::?(\d\d))?(?![\d:])(?: \([A-Z][\w ]+ Time\))?|(Z|UTC|GMT)\b)| [A-Z]{2,3}T\b/.source
const CLOCK = /(?<![\d:.])(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,]\d{1,9})?)?(?![\d]|:\d)(?:[ \u202f]?([AaPp])[Mm]\b)?/g
/** What may follow the time: a zone, or a year with a zone on either side. */
const AFTER = { zone: new RegExp(ZONE, 'y'), year: / (\d{4})\b/y }

const UNIX = /(?<![\w.])([1-9]\d{9})(\d{3}|\d{6}|\d{9})?(?:\.\d+)?(?!\w)/g
const UNIX_SERIES = ['unix', 'unix_ms', 'unix_us', 'unix_ns']

export class Times implements Kind {
  readonly #span: RunSpan

  constructor(span: RunSpan) {
    this.#span = span
  }

  owns(name: string): boolean {
    return /^(?:time|unix(?:_[mun]s)?)\d+$/.test(name)
  }

  find(text: string, place: Place, key = ''): Occurrence[] {
    if (place === 'json' || place === 'opaque' || text.length < 4) return []
    const found = /\d{10}/.test(text) ? this.#unixTimes(text, place, key) : []
    return place === 'text' && /\d:\d\d/.test(text) ? found.concat(this.#clockTimes(text)) : found
  }

  /** A reply is given the text that the request had, in whatever form that was. */
  spell(value: string): string {
    return value
  }

  standsFor(seen: Occurrence, { name, form }: Placeholder): boolean {
    return name.replace(/\d+$/, '') === seen.name && (seen.name !== 'time' || seen.form === form)
  }

  sample({ name, form = '' }: Placeholder): string | undefined {
    if (!name.startsWith('time') || /day|year/.test(form)) return undefined
    const seconds = form.includes('seconds') ? `:57.${name.slice(4).padStart(3, '0')}` : ''
    return `11:59${seconds}${form.includes('12h') ? ' PM' : ''}${form.includes('zone') ? 'Z' : ''}`
  }

  #facts(name: string, value: string, form: string | undefined): Facts {
    return { kind: this, name, numbered: true, loose: true, identity: value, value, form, reach: 'echoes' }
  }

  #unixTimes(text: string, place: Place, key: string): Occurrence[] {
    const stretches = this.#span.allStretches()
    return [...text.matchAll(UNIX)].flatMap(({ 0: spelling, 1: seconds, 2: finer = '', index }) => {
      const moment = Number(seconds) * SECOND
      if (!stretches.some(({ from, to }) => moment > from - SECOND && moment <= to)) return []
      if (place === 'number' && spelling !== text) return []
      const series = UNIX_SERIES[finer.length / 3] as string
      const seen = occurrence(index, spelling, this.#facts(series, spelling, place === 'number' ? NUMBER : undefined))
      // A provider stamps its reply with the time, and is quoting nobody.
      return { ...seen, anywhere: true, reach: /^created(?:_at)?$/.test(key) ? 'requests' : seen.reach }
    })
  }

  #clockTimes(text: string): Occurrence[] {
    const stretches = this.#span.allStretches()
    return [...text.matchAll(CLOCK)].flatMap((match) => {
      const written = readClock(text, match)
      const fitting = [written, written.withoutZone].find(
        (it) => it && stretches.some((stretch) => isWithin(it, stretch)),
      )
      if (!fitting) return []
      const spelling = text.slice(fitting.start, fitting.end)
      return occurrence(fitting.start, spelling, this.#facts('time', spelling, fitting.form))
    })
  }
}

/** A time as it is written. */
interface Written {
  start: number
  end: number
  form: string
  sinceMidnight: number
  precision: number
  /** Milliseconds ahead of UTC, if the text says. */
  offset: number | undefined
  /** Whatever the text says of the date, as a pattern for `YYYY-MM-DD`. */
  date: RegExp
  /** The same, should what looked like a zone be something else, as in `18:04-19`. */
  withoutZone?: Written
}

function readClock(
  text: string,
  { 0: clock, 1: hours, 2: minutes, 3: seconds, 4: half, index }: RegExpExecArray,
): Written {
  const lead = text.slice(Math.max(0, index - 20), index)
  const day = DAY_BEFORE.exec(lead)
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours)
  const two = (number: number) => String(number).padStart(2, '0')
  const month = day && MONTHS.findIndex((name) => name.startsWith(day[1] ?? day[4] ?? '')) + 1
  const bare: Written = {
    start: index - (day?.[0].length ?? 0),
    end: index + clock.length,
    form: [day && 'day', seconds ? 'seconds' : 'minutes', half && '12h'].filter(Boolean).join(' '),
    sinceMidnight: hour < 24 ? (hour * 60 + Number(minutes)) * MINUTE + Number(seconds ?? 0) * SECOND : Number.NaN,
    precision: seconds ? SECOND : MINUTE,
    offset: undefined,
    date: new RegExp(month ? `-${two(month)}-${two(Number(day[2] ?? day[3]))}$` : (ISO_BEFORE.exec(lead)?.[0] ?? '')),
  }

  let { end } = bare
  const take = (pattern: RegExp) => {
    pattern.lastIndex = end
    const match = pattern.exec(text)
    if (match) end = pattern.lastIndex
    return match
  }
  const early = take(AFTER.zone)
  const year = day && take(AFTER.year)
  const zone = early ?? (year && take(AFTER.zone))
  if (!zone && !year) return bare
  const [, signedHours, zoneMinutes = 0, isUtc] = zone ?? []
  const sign = signedHours?.startsWith('-') ? -1 : 1
  return {
    ...bare,
    end,
    form: [bare.form, zone && 'zone', year && 'year'].filter(Boolean).join(' '),
    offset: signedHours ? (Number(signedHours) * 60 + sign * Number(zoneMinutes)) * MINUTE : isUtc ? 0 : undefined,
    date: year ? new RegExp(`^${year[1]}${bare.date.source}`) : bare.date,
    withoutZone: signedHours && !year ? bare : undefined,
  }
}

function isWithin({ sinceMidnight, precision, offset, date }: Written, { from, to }: Stretch): boolean {
  const offsets = offset === undefined ? [-new Date(to).getTimezoneOffset() * MINUTE, 0] : [offset]
  return offsets.some((ahead) => {
    // The last moment up to the end of the stretch at which the clock showed this time.
    const shown = to + ahead - ((((to + ahead - sinceMidnight) % DAY) + DAY) % DAY)
    return shown + precision > from + ahead && date.test(new Date(shown).toISOString().slice(0, 10))
  })
}
