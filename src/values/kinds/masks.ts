// Masked text is cut from both sides of a comparison, so a mask added later works without recording again.
import type { Bindings } from '../bindings.ts'
import { type Edit, editAt, offsetsOf } from '../edit/edits.ts'
import { rewriteText } from '../edit/rewrite.ts'
import { MASK, replacing } from '../placeholders.ts'
import { ISO_DATE, spell, todayNumber } from './dates.ts'

const cut = (edit: Edit): Edit => ({ ...edit, text: () => '' })

/** A mask does not start inside a variable, whose random name would then be cut differently in every run. */
export function liveWithoutMasks(live: string, { run }: Bindings): string {
  return rewriteText(live, (text, place) => {
    const masked = run.masked(text, place)
    const variables = masked.length > 0 ? run.sightings(text, 'text') : []
    return masked.filter(({ start }) => !variables.some((seen) => start > seen.start && start < seen.end)).map(cut)
  })
}

/** A day that no recording mentions, with two digits in its month and in its date. Each later today is a year on. */
const STAND_IN_DAY = 2087_11_23

export function recordedWithoutMasks(recorded: string, bindings: Bindings): string {
  // The mask of a timestamp has to see a date where the recording has the date's placeholder.
  const standIns = new Map<string, string>()
  const dated = rewriteText(recorded, (text) =>
    bindings.placeholdersIn(text).flatMap((found) => {
      if (found.escaped || !bindings.isDate(found.name)) return []
      const day = String(STAND_IN_DAY + 10_000 * (todayNumber(found.name) ?? 0))
      const date = spell(day, found.form ?? ISO_DATE)
      standIns.set(date, found.source)
      return [replacing(found, date)]
    }),
  )
  return rewriteText(dated, (text, place) => {
    const masked = bindings.run.masked(text, place).map(cut)
    if (place === 'json') return masked
    const placeholders = bindings.placeholdersIn(text).map((found) => {
      const wasMasked = found.name === MASK && !found.escaped && bindings.run.masks.has(found.form ?? '')
      return replacing(found, wasMasked ? '' : text.slice(found.start, found.end))
    })
    const dates = [...standIns].flatMap(([date, source]) =>
      offsetsOf(date, text).map((at) => editAt(at, date.length, () => source)),
    )
    return [...masked, ...placeholders, ...dates]
  })
}
