// Whether a live text is a recorded one with its placeholders filled. The literal text between the placeholders must be
// equal, and at each placeholder the live text must have something that it may stand for:
//
//   recorded   cd {{tmp1}} && login {{secret.1}}:x
//   live       cd /tmp/app-k82LmQ && login a:b:x
//
// `{{tmp1}}` has one reading here, since only one temporary folder starts there. The secret could be ``, `a`, `a:` and so
// on. Readings are tried in order, and one is taken back if the rest of the text does not fit, which leaves `a:b`.

import type { Bindings } from './bindings.ts'
import { editAt, editsIn, offsetsOf } from './edit/edits.ts'
import { livePartsAt, type Part } from './edit/encoded-parts.ts'
import { rewriteText, searchable } from './edit/rewrite.ts'
import { inForm } from './forms.ts'
import { WAS_TOP } from './kinds/folders.ts'
import { agrees, fingerprint, isFingerprint, type Kind, type Occurrence, occurrence } from './kinds/kind.ts'
import { MASK, NUMBER, type Placeholder, placeholder, replacing, unescaped } from './placeholders.ts'

/** Binds the placeholders if the texts match, and nothing if not. */
export function matchText(recorded: string, text: string, bindings: Bindings): boolean {
  const live = new LiveText(text, bindings)
  if (matchTemplate(recorded, live, bindings)) return true
  const template = bindings.run.masks.isEmpty ? recorded : withMasks(recorded, bindings)
  if (template !== recorded && matchTemplate(template, live, bindings)) return true
  const topped = withTopFolders(text, bindings)
  return topped !== text && matchTemplate(template, new LiveText(topped, bindings), bindings)
}

/** Where the live text ends that is like the template's from `from` to `to`, if it starts `at` here. Else -1. */
type LiteralMatcher = (from: number, to: number, at: number) => number

/** Like `matchText`, but the caller says when the text between two placeholders is alike enough. */
export function matchLoosely(template: string, text: string, bindings: Bindings, endOf: LiteralMatcher): boolean {
  return matchTemplate(template, new LiveText(text, bindings), bindings, endOf)
}

/** One way to read the live text at a placeholder: how far it goes, and what that binds. */
interface Reading {
  end: number
  bind?: () => void
}

/** How often a reading may be taken back. A long list of unknown keys could otherwise be cut in countless ways. */
const MOST_RETREATS = 200

function matchTemplate(
  template: string,
  live: LiveText,
  bindings: Bindings,
  endOf: LiteralMatcher = (from, to, at) => endOfLiteral(template.slice(from, to), live.text, at, from > 0),
): boolean {
  const { text } = live
  const placeholders = openingsIn(template, bindings)
  const [first] = placeholders
  const firstAt = endOf(0, first?.start ?? template.length, 0)
  if (!first || firstAt < 0) return firstAt === text.length

  /** For each placeholder so far, the readings that are still to be tried. A loop, since a log may hold thousands. */
  const path = [{ left: readings(first, live, firstAt, bindings), point: bindings.point }]
  const start = bindings.point
  for (let step = path[0], retreats = 0; step && retreats <= MOST_RETREATS; step = path.at(-1)) {
    bindings.undoTo(step.point)
    const { value: reading, done } = step.left.next()
    if (done) {
      path.pop()
      retreats++
      continue
    }
    const [found, next] = [placeholders[path.length - 1] as Placeholder | Part, placeholders[path.length]]
    const end = endOf(found.end, next?.start ?? template.length, reading.end)
    if (end < 0 || (!next && end !== text.length)) continue
    reading.bind?.()
    if (!next) return true
    path.push({ left: readings(next, live, end, bindings), point: bindings.point })
  }
  bindings.undoTo(start)
  return false
}

/** Where the live text may differ: at placeholders, and at the base64 or gzip that has some inside. */
function openingsIn(template: string, bindings: Bindings): (Placeholder | Part)[] {
  const [placeholders, parts] = [bindings.placeholdersIn(template), bindings.encoded.storedIn(template)]
  if (parts.length === 0) return placeholders
  const outside = placeholders.filter(({ start }) => !parts.some((part) => start >= part.start && start < part.end))
  return [...outside, ...parts].sort((a, b) => a.start - b.start)
}

/** In order of preference. */
function* readings(found: Placeholder | Part, live: LiveText, at: number, bindings: Bindings): Generator<Reading> {
  const { text } = live
  if ('content' in found) {
    for (const { end, content } of livePartsAt(text, at, found)) {
      if (matchText(searchable(found.content).text, searchable(content).text, bindings)) yield { end }
    }
    return
  }
  const { name } = found
  if (found.escaped || bindings.wasServedUnfilled(found)) {
    const itself = found.escaped ? unescaped(found) : found.source
    const quote = (found.end - found.start - found.source.length) / 2
    if (text.startsWith(itself, at + quote)) yield { end: at + itself.length + 2 * quote }
    if (found.escaped) return
  }
  const [kind, marks, bound] = [bindings.run.kindOf(name), bindings.marksOf(name), bindings.boundTo(name)]
  const fits = (seen: Occurrence) =>
    (seen.kind.standsFor?.(seen, found, marks) ?? agrees(seen, found)) && bindings.mayBind(found, seen)

  // What it is bound to already, inside up to two JSON strings. A provisional value must first give evidence its turn.
  const known = bindings.boundText(found)
  const spellings = known === undefined ? [] : [known, inForm(known, 'escaped'), inForm(known, 'escaped escaped')]
  const again = [...new Set(spellings)].filter((it) => text.startsWith(it, at)).map((it) => ({ end: at + it.length }))
  if (!bound?.provisional) yield* again

  // A value of this run.
  const here = kind ? live.occurrencesAt(kind, at) : []
  for (const seen of here) {
    if (fits(seen)) yield { end: seen.end, bind: () => bindings.bindOccurrence(found, seen) }
  }
  if (bound?.provisional) yield* again

  const guesses = kind?.guesses?.(found, text, at, { marks, bound, withheld: bindings.withheldFrom(name) })
  for (const { length, binding, facts, confirm, isWithheld } of guesses ?? []) {
    const spelling = text.slice(at, at + length)
    const seen = facts && occurrence(at, spelling, facts)
    if (seen && !fits(seen)) continue
    const bind = () => {
      confirm?.()
      if (seen) bindings.bindOccurrence(found, seen)
      else if (!isWithheld) bindings.bind(found, binding, spelling)
      else if (binding?.value) bindings.withhold(name, binding)
    }
    yield { end: at + length, bind }
  }

  // The very text that was recorded, as a fixture holds it.
  for (const mark of marks.filter(isFingerprint)) {
    const value = text.slice(at, at + Number.parseInt(mark, 10))
    // An id of this run is no fixture, and must map one to one.
    const isId = here.some((seen) => seen.numbered && !seen.loose && seen.spelling === value && agrees(seen, found))
    if (isId || fingerprint(value, found.form) !== mark) continue
    const isValue = found.form === undefined || found.form === NUMBER
    const binding = isValue ? { identity: mark + name, value, provisional: true } : undefined
    yield { end: at + value.length, bind: () => bindings.bind(found, binding, value) }
  }

  // Another variable that had the same value, as the home has when it is the root. The recording cannot tell them apart.
  for (const other of kind && name !== MASK ? [bindings.run.declared, bindings.run.folders] : []) {
    for (const seen of marks.some(isFingerprint) ? live.occurrencesAt(other, at) : []) {
      const wasEqual = bindings.marksOf(seen.name).some((mark) => isFingerprint(mark) && marks.includes(mark))
      if (!wasEqual || seen.name === name || !agrees({ ...seen, name }, found)) continue
      yield { end: seen.end, bind: () => bindings.bind(found, { ...seen, provisional: true }) }
    }
  }
}

const PATH_TAIL = /^(?:[\\/]+[^\s"'\\/]+)+/

/** Where `literal` ends if `live` has it at `at`, else -1. A path that follows a folder may use either slash. */
function endOfLiteral(literal: string, live: string, at: number, followsValue: boolean): number {
  if (live.startsWith(literal, at)) return at + literal.length
  const recordedTail = followsValue && PATH_TAIL.exec(literal)?.[0]
  const liveTail = recordedTail && PATH_TAIL.exec(live.slice(at, at + 4 * recordedTail.length))?.[0]
  if (!recordedTail || !liveTail || recordedTail.replace(/\\+/g, '/') !== liveTail.replace(/\\+/g, '/')) return -1
  const rest = literal.slice(recordedTail.length)
  return live.startsWith(rest, at + liveTail.length) ? at + liveTail.length + rest.length : -1
}

/** A live text, and the values in it by where they start. Each kind is searched for once, and only if it is needed. */
class LiveText {
  readonly text: string
  readonly #bindings: Bindings
  readonly #found = new Map<Kind, Map<number, Occurrence[]>>()

  constructor(text: string, bindings: Bindings) {
    this.text = text
    this.#bindings = bindings
  }

  occurrencesAt(kind: Kind, at: number): Occurrence[] {
    let found = this.#found.get(kind)
    if (!found) {
      const { run } = this.#bindings
      if (kind.owns('secret')) run.secrets.catchUp()
      const all = editsIn(this.text, (...where) => run.findKind(kind, ...where))
      found = Map.groupBy(all, ({ start }) => start)
      this.#found.set(kind, found)
    }
    return found.get(at) ?? []
  }
}

/** A recorded text as it would be had this run's masks been there, so that one added later works without recording again. */
export function withMasks(recorded: string, bindings: Bindings): string {
  const { run } = bindings
  // The mask of a timestamp has to see a date where the recording has the date's placeholder.
  const samples = new Map<string, string>()
  const sampled = rewriteText(recorded, (text) =>
    bindings.placeholdersIn(text).flatMap((found) => {
      const sample = found.escaped ? undefined : run.kindOf(found.name)?.sample?.(found)
      if (sample !== undefined) samples.set(sample, found.source)
      return sample === undefined ? [] : replacing(found, sample)
    }),
  )
  return rewriteText(sampled, (text, place) => {
    const masked = run.masks.find(text, place).map((seen) => ({ ...seen, text: () => placeholder(MASK, seen.form) }))
    if (place === 'json') return masked
    const kept = bindings.placeholdersIn(text).map((found) => replacing(found, text.slice(found.start, found.end)))
    const restored = [...samples].flatMap(([sample, source]) =>
      offsetsOf(sample, text).map((at) => editAt(at, sample.length, () => source)),
    )
    return [...kept, ...restored, ...masked]
  })
}

/** A live text as it would be where the recording was made, if the home or the root was `/` there. */
function withTopFolders(live: string, bindings: Bindings): string {
  const wasTop = (name: string) => bindings.marksOf(name).includes(WAS_TOP)
  if (!wasTop('home') && !wasTop('root')) return live
  return rewriteText(live, (text, place) =>
    bindings.run.folders.find(text, place).map((seen) => {
      // A path such as /.config has a placeholder for the home, and the other paths were stored as they were.
      const isCut =
        wasTop(seen.name) && seen.form === undefined && !(seen.name === 'home' && text.startsWith('/.', seen.end))
      return isCut ? { ...seen, text: () => (text[seen.end] === '/' ? '' : '/') } : seen
    }),
  )
}
