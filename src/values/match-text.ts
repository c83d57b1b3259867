import { type Binding, type Bindings, fingerprint } from './bindings.ts'
import { type Edit, editsIn, type Finder } from './edit/edits.ts'
import { ISO_DATE, spell, todayNumber } from './kinds/dates.ts'
import { liveWithoutMasks, recordedWithoutMasks } from './kinds/masks.ts'
import { MASK, type Placeholder, SECRET, unescaped } from './placeholders.ts'
import type { Occurrence } from './run-values.ts'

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

/** How many ways to read a text are followed at once. A long list of keys could otherwise be cut in countless ways. */
const MOST_POSITIONS = 8

function matchTemplate(template: string, text: string, bindings: Bindings): boolean {
  const placeholders = bindings.placeholdersIn(template)
  const [first] = placeholders
  if (!first) return template === text
  if (text.slice(0, first.start) !== template.slice(0, first.start)) return false
  const live = new LiveText(text, bindings)

  /** Where the live text may go on after a placeholder and the literal text up to the `next` one. */
  function endsOf(found: Placeholder, next: Placeholder | undefined, at: number): number[] {
    const following = template.slice(found.end, next?.start)
    const ends: number[] = []
    for (const reading of readings(found, live, at, bindings)) {
      const end = endOfLiteral(following, text, reading.end)
      if (end < 0 || (!next && end !== text.length)) continue
      reading.bind?.()
      ends.push(end)
      // Only a secret has no end of its own, so that the rest of the text must decide.
      if (found.name !== SECRET || !next || ends.length === MOST_POSITIONS) break
    }
    return ends
  }

  let positions = [first.start]
  return bindings.trial(() =>
    placeholders.every((found, i) => {
      positions = [...new Set(positions.flatMap((at) => endsOf(found, placeholders[i + 1], at)))].slice(
        0,
        MOST_POSITIONS,
      )
      return positions.length > 0
    }),
  )
}

/** In order of preference. */
function* readings(found: Placeholder, live: LiveText, at: number, bindings: Bindings): Generator<Reading> {
  // A placeholder that nothing filled comes back in the next request as it is.
  const itself = found.escaped ? unescaped(found) : found.source
  const quote = (found.end - found.start - found.source.length) / 2
  if (live.text.startsWith(itself, at + quote)) yield { end: at + itself.length + 2 * quote }
  if (found.escaped || found.name === MASK) return
  yield* found.name === SECRET ? secretReadings(live, at) : variableReadings(found, live, at, bindings)
}

function* variableReadings(found: Placeholder, live: LiveText, at: number, bindings: Bindings): Generator<Reading> {
  const { name } = found
  const reading = (end: number, binding: Binding) => ({ end, bind: () => bindings.bind(found, binding) })
  const marks = bindings.recordedMarks(name)

  // This run's value.
  for (const seen of live.sightingsAt(at)) if (standsFor(found, seen, marks, bindings)) yield reading(seen.end, seen)

  // The very text that was recorded, as a fixture holds it.
  for (const mark of marks) {
    const isDate = bindings.isDate(name)
    const value = isDate ? spell(mark, found.form ?? ISO_DATE) : live.text.slice(at, at + Number.parseInt(mark, 10))
    if (isDate ? live.text.startsWith(value, at) : fingerprint(value) === mark)
      yield reading(at + value.length, { identity: isDate ? mark : mark + name, value, provisional: true })
  }

  // Another variable that had the same value, as the home has when it is the root. The recording cannot tell them apart.
  for (const seen of live.sightingsAt(at)) {
    const wasEqual = seen.name !== undefined && bindings.recordedMarks(seen.name).some((mark) => marks.includes(mark))
    if (wasEqual && seen.name !== name) yield reading(seen.end, { ...seen, provisional: true })
  }

  // A container's home or working directory may be `/`, which is never sighted.
  if (live.text[at] === '/' && bindings.run.isTopFolder(name)) {
    for (const value of ['', '/']) yield reading(at + value.length, { identity: name, value })
  }

  // A folder that is not on disk is known by its random name, and now and then one of those looks like a word.
  const { temporary } = bindings.run
  for (const { path, identity } of bindings.isFolder(name) ? temporary.candidatesAt(live.text.slice(at)) : []) {
    if (!bindings.mayBeFolder(name, identity)) continue
    const bind = () => {
      temporary.confirm(identity)
      bindings.bind(found, { identity, value: path })
    }
    yield { end: at + path.length, bind }
  }
}

function standsFor(found: Placeholder, seen: Occurrence, recordedDays: string[], bindings: Bindings): boolean {
  if (seen.name === undefined) return bindings.isFolder(found.name) && bindings.mayBeFolder(found.name, seen.identity)
  if (!seen.formats) return seen.name === found.name
  const number = todayNumber(found.name)
  if (number === undefined || !bindings.run.todays.canBe(number, seen.identity)) return false
  // The recorded day may have fitted several formats, of which the placeholder names only one.
  const format = found.form ?? ISO_DATE
  return seen.formats.some(
    (other) => other === format || recordedDays.some((day) => spell(day, other) === spell(day, format)),
  )
}

const LONGEST_TOKEN = 8192

/** Nothing, any one token, or a secret of this run that is more than a token. */
function* secretReadings(live: LiveText, at: number): Generator<Reading> {
  const token = /^[^\s"]*/.exec(live.text.slice(at, at + LONGEST_TOKEN))?.[0] ?? ''
  for (let length = 0; length <= token.length; length++) yield { end: at + length }
  yield* live.secretsAt(at)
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

/** A live text, and what is in it by where that starts. Each search is made once, and only if it is needed. */
export class LiveText {
  readonly text: string
  readonly #bindings: Bindings
  #sightings: Map<number, Occurrence[]> | undefined
  #secrets: Map<number, Edit[]> | undefined

  constructor(text: string, bindings: Bindings) {
    this.text = text
    this.#bindings = bindings
  }

  sightingsAt(at: number): Occurrence[] {
    this.#sightings ??= this.#byStart(this.#bindings.run.sightings)
    return this.#sightings.get(at) ?? []
  }

  secretsAt(at: number): Edit[] {
    if (!this.#secrets) this.#bindings.secrets.learnEnvironment()
    this.#secrets ??= this.#byStart(this.#bindings.secrets.find)
    return this.#secrets.get(at) ?? []
  }

  #byStart<E extends Edit>(find: Finder<E>): Map<number, E[]> {
    return Map.groupBy(editsIn(this.text, find), ({ start }) => start)
  }
}
