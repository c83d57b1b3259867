import { type Bindings, fingerprint } from './bindings.ts'
import { ISO_DATE, spell } from './dates.ts'
import { editsIn } from './edits.ts'
import { liveWithoutMasks, recordedWithoutMasks } from './masks.ts'
import { MASK, type Placeholder, SECRET, unescaped } from './placeholders.ts'
import type { Sighting } from './run-values.ts'

const FOLDER = /^tmp\d+$/

/** One way to read the live text at a placeholder: how far it goes, and what that binds. */
interface Reading {
  end: number
  bind?: () => void
}

/**
 * Whether a live text is a recorded one with its placeholders filled. It binds them as it goes,
 * so call it inside `bindings.trial`.
 */
export function matchText(recorded: string, live: string, bindings: Bindings): boolean {
  if (matchTemplate(recorded, live, bindings)) return true
  if (bindings.run.masks.size === 0) return false
  return matchTemplate(recordedWithoutMasks(recorded, bindings), liveWithoutMasks(live, bindings), bindings)
}

function matchTemplate(template: string, live: string, bindings: Bindings): boolean {
  const placeholders = bindings.placeholdersIn(template)
  if (placeholders.length === 0) return template === live
  let sightings: Map<number, Sighting[]> | undefined
  const sightingsAt = (at: number) => {
    sightings ??= Map.groupBy(editsIn(live, bindings.run.sightings), (seen) => seen.start)
    return sightings.get(at) ?? []
  }

  return bindings.trial(() => {
    let at = placeholders[0]?.start ?? 0
    if (live.slice(0, at) !== template.slice(0, at)) return false
    return placeholders.every((found, i) => {
      const following = template.slice(found.end, placeholders[i + 1]?.start)
      for (const reading of readings(found, live, at, bindings, sightingsAt)) {
        const end = endOfLiteral(following, live, reading.end)
        if (end < 0 || (i === placeholders.length - 1 && end !== live.length)) continue
        reading.bind?.()
        at = end
        return true
      }
      return false
    })
  })
}

function* readings(
  found: Placeholder,
  live: string,
  at: number,
  bindings: Bindings,
  sightingsAt: (at: number) => Sighting[],
): Generator<Reading> {
  // A placeholder that nothing filled comes back in the next request as it is.
  const itself = found.escaped ? unescaped(found) : found.source
  const quote = (found.end - found.start - found.source.length) / 2
  if (live.startsWith(itself, at + quote)) yield { end: at + itself.length + 2 * quote }
  if (found.escaped || found.name === MASK) return
  if (found.name === SECRET) return yield* secretReadings(live, at, bindings)

  const marks = bindings.recordedMarks(found.name)
  for (const seen of sightingsAt(at)) {
    if (standsFor(found, seen, marks, bindings)) yield { end: seen.end, bind: () => bindings.bind(found, seen) }
  }
  for (const mark of marks) {
    const isDate = bindings.isDate(found.name)
    const value = isDate ? spell(mark, found.form ?? ISO_DATE) : live.slice(at, at + Number.parseInt(mark, 10))
    if (isDate ? !live.startsWith(value, at) : fingerprint(value) !== mark) continue
    const binding = { identity: isDate ? mark : mark + found.name, value, asRecorded: true }
    yield { end: at + value.length, bind: () => bindings.bind(found, binding) }
  }
  // A folder that is not on disk is known by its random name, and now and then one of those looks like a word.
  for (const seen of FOLDER.test(found.name) ? bindings.run.expectedFolders(live.slice(at, at + 300)) : []) {
    if (standsFor(found, seen, marks, bindings)) yield { end: at + seen.end, bind: () => bindings.bind(found, seen) }
  }
}

function standsFor(found: Placeholder, seen: Sighting, recordedDays: string[], bindings: Bindings): boolean {
  if (seen.name === undefined) {
    const isFolder = FOLDER.test(found.name) && !bindings.run.isDeclared(found.name)
    return isFolder && bindings.mayBeFolder(found.name, seen.identity)
  }
  if (seen.name !== found.name || !seen.formats) return seen.name === found.name
  // The recorded day may have fitted several formats, of which the placeholder names only one.
  const format = found.form ?? ISO_DATE
  return seen.formats.some(
    (other) => other === format || recordedDays.some((day) => spell(day, other) === spell(day, format)),
  )
}

const LONGEST_TOKEN = 8192

/** Nothing, any one token, or a secret of this run that is more than a token. */
function* secretReadings(live: string, at: number, { secrets }: Bindings): Generator<Reading> {
  const token = /^[^\s"]*/.exec(live.slice(at, at + LONGEST_TOKEN))?.[0] ?? ''
  for (let length = 0; length <= token.length; length++) yield { end: at + length }
  secrets.learnEnvironment()
  for (const { start, end } of editsIn(live, secrets.find)) if (start === at) yield { end }
}

const PATH_TAIL = /^(?:[\\/]+[^\s"'\\/]+)+/

/** Where `literal` ends if `live` has it at `at`, else -1. A path that follows a folder may use either slash. */
function endOfLiteral(literal: string, live: string, at: number): number {
  if (live.startsWith(literal, at)) return at + literal.length
  const recordedTail = PATH_TAIL.exec(literal)?.[0]
  const liveTail = recordedTail && PATH_TAIL.exec(live.slice(at, at + 4 * recordedTail.length))?.[0]
  if (!recordedTail || !liveTail || recordedTail.replace(/\\+/g, '/') !== liveTail.replace(/\\+/g, '/')) return -1
  const rest = literal.slice(recordedTail.length)
  return live.startsWith(rest, at + liveTail.length) ? at + liveTail.length + rest.length : -1
}
