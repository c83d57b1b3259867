// Today's date: {{today}}, or with a format {{today:MMMM D, YYYY}}. The evidence is that the day lies within the run's
// own span. A run has more than one today when it passes midnight or its test moves the clock: {{today2}}, {{today3}}.
import { offsetsOf, type Place } from '../../edit/edits.ts'
import type { Placeholder } from '../../placeholders.ts'
import { type Binding, type Guess, type Kind, type Known, type Occurrence, occurrence } from '../kind.ts'
import { DATE_FORMATS, type Day, daysAt, formatDate, ISO_DATE } from './date-formats.ts'
import type { RunSpan } from './run-span.ts'

/** `today`, `today2`, ... for the ranks 0, 1, ... */
const nameOf = (rank: number) => (rank === 0 ? 'today' : `today${rank + 1}`)

function rankOf(name: string): number | undefined {
  const match = /^today([2-9]|[1-9]\d+)?$/.exec(name)
  return match ? Number(match[1] ?? 1) - 1 : undefined
}

/** A day that no recording mentions, with two digits in its month and in its date. Each later today is a year on. */
const SAMPLE_DAY = 2087_11_23

export class Dates implements Kind {
  readonly #span: RunSpan
  #cached: { version: number; todays: Day[][] } | undefined

  constructor(span: RunSpan) {
    this.#span = span
  }

  owns(name: string): boolean {
    return rankOf(name) !== undefined
  }

  find(text: string, place: Place): Occurrence[] {
    if (place !== 'text' || text.length < 6) return []
    const todays = this.#todays()
    return [...new Set(todays.flat())].flatMap((day) => {
      const rank = todays.findIndex((days) => days.includes(day))
      return offsetsOfDay(day, text).map(([at, spelling, [format]]) => {
        const form = format === ISO_DATE ? undefined : format
        const name = nameOf(rank)
        return occurrence(at, spelling, { kind: this, name, identity: day, value: day, rank, form, reach: 'echoes' })
      })
    })
  }

  /** A later day will do, since midnight may pass in this run only. So will the last, if it passed in the recording only. */
  standsFor({ value: day, spelling }: Occurrence, found: Placeholder, recordedDays: readonly string[]): boolean {
    const todays = this.#todays()
    const from = Math.min(rankOf(found.name) ?? 0, todays.length - 1)
    if (!todays.slice(from).some((days) => days.includes(day))) return false
    // On the 12th of December several formats give one text, and the placeholder names only the first of them.
    const format = found.form ?? ISO_DATE
    const formats = spellingsOf(day).find((it) => it.spelling === spelling)?.formats ?? []
    return formats.some(
      (it) => it === format || recordedDays.some((old) => formatDate(old, it) === formatDate(old, format)),
    )
  }

  /** The recorded day itself, as a fixture holds it. */
  *guesses({ form }: Placeholder, text: string, at: number, { marks }: Known): Iterable<Guess> {
    for (const day of marks) {
      const spelling = this.spell(day, form)
      if (text.startsWith(spelling, at))
        yield { length: spelling.length, binding: { identity: day, value: day, provisional: true } }
    }
  }

  ownValue(name: string): Binding | undefined {
    const todays = this.#todays()
    const [day] = todays[rankOf(name) ?? 0] ?? todays.at(-1) ?? []
    return day === undefined ? undefined : { identity: day, value: day }
  }

  marksOf({ value }: Occurrence): string[] {
    return [value]
  }

  spell(day: Day, form: string | undefined): string {
    return formatDate(day, form ?? ISO_DATE)
  }

  sample({ name, form }: Placeholder): string {
    return this.spell(String(SAMPLE_DAY + 10_000 * (rankOf(name) ?? 0)), form)
  }

  /** Each today as its local day, its UTC day, and for the first also the day on which set-up began. */
  #todays(): Day[][] {
    const { version, stretches, earliest } = this.#span
    if (this.#cached?.version === version) return this.#cached.todays
    const pairs = stretches.flatMap(({ from, to }) => [daysAt(from), daysAt(to)])
    const todays: Day[][] = pairs.filter((days, i) => days.join() !== pairs[i - 1]?.join())
    todays[0]?.push(...daysAt(earliest))
    this.#cached = { version, todays }
    return todays
  }
}

interface Spelling {
  spelling: string
  formats: string[]
  /** Its year, with the mark before it if that has only two digits. */
  year: string
}

const spellingsByDay = new Map<Day, Spelling[]>()

function spellingsOf(day: Day): Spelling[] {
  let spellings = spellingsByDay.get(day)
  if (!spellings) {
    const groups = [...Map.groupBy(DATE_FORMATS, (format) => formatDate(day, format))]
    spellings = groups.map(([spelling, formats]) => {
      return { spelling, formats, year: formats[0]?.includes('YYYY') ? day.slice(0, 4) : spelling.slice(-3) }
    })
    spellingsByDay.set(day, spellings)
  }
  return spellings
}

/** Looks for the year, which every spelling has, and then at what stands around it. */
function offsetsOfDay(day: Day, text: string): [at: number, spelling: string, formats: string[]][] {
  return [day.slice(0, 4), `/${day.slice(2, 4)}`, `.${day.slice(2, 4)}`].flatMap((year) =>
    offsetsOf(year, text).flatMap((at) =>
      spellingsOf(day).flatMap((it): [number, string, string[]][] => {
        const start = it.year === year ? at - it.spelling.lastIndexOf(year) : -1
        if (start < 0 || !text.startsWith(it.spelling, start)) return []
        const inNumber = /\d/.test(text[start - 1] ?? '') || /\d/.test(text[start + it.spelling.length] ?? '')
        return inNumber ? [] : [[start, it.spelling, it.formats]]
      }),
    ),
  )
}
