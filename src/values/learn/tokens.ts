// Compares two texts that may differ in single tokens. All that real agents change from run to run is of that sort:
//
//   recorded   ✔ adds (2.7ms)   wrote /jobs/run-8c3e868.log
//   live       ✔ adds (1.9ms)   wrote /jobs/run-e2c4ee6.log       two changes: 2.7ms and 8c3e868
//
// Where the texts part, the run of word-like characters on each side is taken, and their common ends are trimmed.
import { decodeLiteral } from '../../core/json/spans.ts'
import type { Bindings } from '../bindings.ts'
import { editAt, editsIn, offsetsOf } from '../edit/edits.ts'
import { matchLoosely, withMasks } from '../match-text.ts'

/** One token that differs. */
export interface TokenChange {
  recorded: string
  live: string
  /** Where the recorded token starts in the recorded text. */
  at: number
}

/** A token's neighbours, in the innermost string that holds it. */
export interface Surroundings {
  /** The member of a JSON object that the string or the number is. */
  key: string
  /** These begin and end with a line feed where the string does. */
  before: string
  after: string
  isNumber: boolean
}

/** The changes, or `undefined` if the texts differ in more. It binds the recorded text's placeholders. */
export function changedTokens(
  recorded: string,
  live: string,
  key: string,
  bindings: Bindings,
): (TokenChange & Surroundings)[] | undefined {
  const template = bindings.run.masks.isEmpty ? recorded : withMasks(recorded, bindings)
  /** By the literal text that they are in. A later reading of the placeholders before it replaces them. */
  const changes = new Map<number, TokenChange[]>()
  const matches = (allows: (change: TokenChange) => boolean) =>
    matchLoosely(template, live, bindings, (from, to, at) => {
      const found: TokenChange[] = []
      changes.set(from, found)
      const end = endOfSimilar(template, from, to, live, at, found)
      return found.every(allows) ? end : -1
    })
  // Base64 may hold slashes. But so may the rest of a path, where a placeholder has been read as too short a folder.
  if (!matches((change) => !`${change.recorded}${change.live}`.includes('/')) && !matches(() => true)) return undefined
  return [...changes.values()].flat().map((change) => ({ ...change, ...surroundingsOf(template, key, change) }))
}

const RUN = /[\w.+=/@~:µ-]/
/** A written-out `\n` or a colour code ends in a letter that is no part of the token after it. */
const ESCAPE = /(?:(?<=\\)(?:u[\da-f]{4}|[nrt])|(?<=(?:\x1b|u001b)\[[\d;]*)\d+m)/y

/** Where the live text ends that is like the template from `from` to `to`, or -1. */
function endOfSimilar(
  template: string,
  from: number,
  to: number,
  live: string,
  at: number,
  found: TokenChange[],
): number {
  const isLast = to === template.length
  let [i, j, floor] = [from, at, from]
  for (;;) {
    while (i < to && template[i] === live[j]) {
      i++
      j++
    }
    if (i === to && (!isLast || j === live.length)) return j
    let start = i
    while (start > floor && RUN.test(template[start - 1] as string)) start--
    start += Math.min(i - start, escapeLength(template, start))
    const liveStart = j - (i - start)
    const recorded = runAt(template, start, to)
    // A placeholder comes next, so the live run must stop where the recorded one does.
    const fresh =
      start + recorded.length === to && !isLast ? cutLike(recorded, runAt(live, liveStart)) : runAt(live, liveStart)
    if (!recorded || !fresh || recorded === fresh) return -1
    found.push(...changesInRun(recorded, fresh, start))
    i = floor = start + recorded.length
    j = liveStart + fresh.length
  }
}

function escapeLength(text: string, at: number): number {
  ESCAPE.lastIndex = at
  return ESCAPE.exec(text)?.[0].length ?? 0
}

function runAt(text: string, start: number, limit = text.length): string {
  let end = start
  while (end < limit && RUN.test(text[end] as string)) end++
  return text.slice(start, end)
}

/** `live` up to as many of the separator that `recorded` ends in. */
function cutLike(recorded: string, live: string): string {
  const separator = recorded.at(-1) ?? ''
  const end = /\w/.test(separator) ? undefined : offsetsOf(separator, live)[offsetsOf(separator, recorded).length - 1]
  return end === undefined ? '' : live.slice(0, end + 1)
}

/** Each segment of a path is a token of its own. */
function changesInRun(recorded: string, live: string, at: number): TokenChange[] {
  const [before, after] = [recorded.split('/'), live.split('/')]
  const isPath = before.length === after.length && before.every((part, i) => (part === '') === (after[i] === ''))
  if (!isPath) return [trimmed(recorded, live, at)]
  let start = at
  return before.flatMap((part, i) => {
    start += part.length + 1
    return part === after[i] ? [] : trimmed(part, after[i] as string, start - part.length - 1)
  })
}

export const UUID = /[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}/
export const DECIMAL = /[0-9]+(?:[.][0-9]+)?(?:e[-+]?[0-9]+)?/
export const TIME_UNIT = /(?:[mµun]?s|m)/

/** The pieces that are never cut: a UUID, a date or a time, a number with its unit, a word. */
const ATOM = new RegExp(
  `${UUID.source}|(?:\\d{4}-\\d\\d-\\d\\d(?:T\\d\\d:[\\d:.]*\\dZ?)?|\\d\\d?:\\d\\d(?::\\d\\d(?:\\.\\d+)?)?|${DECIMAL.source}${TIME_UNIT.source}?)(?![A-Za-z\\d])|[A-Za-z\\d]+|.`,
  'g',
)

function trimmed(recorded: string, live: string, at: number): TokenChange {
  const [a, b] = [recorded.match(ATOM) ?? [], live.match(ATOM) ?? []].map((atoms) => [...atoms]) as [string[], string[]]
  const canTrim = () => a.length > 1 && b.length > 1
  let start = at
  while (canTrim() && a[0] === b[0]) {
    start += (a.shift() as string).length
    b.shift()
  }
  while (canTrim() && a.at(-1) === b.at(-1)) {
    a.pop()
    b.pop()
  }
  return { recorded: a.join(''), live: b.join(''), at: start }
}

const REACH = 80

function surroundingsOf(template: string, outerKey: string, { recorded, at }: TokenChange): Surroundings {
  const around = (text: string, start: number, key: string, isNumber: boolean): Surroundings => {
    const end = start + recorded.length
    const [before, after] = [`\n${text.slice(Math.max(0, start - REACH), start)}`, `${text.slice(end, end + REACH)}\n`]
    return { key, isNumber, before: before.slice(-REACH), after: after.slice(0, REACH) }
  }
  // Editing knows how a place inside nested JSON strings maps to the outer text, so this asks it for every candidate.
  const candidates = editsIn(
    template,
    (text, place, key = '') =>
      (place === 'json' ? [] : offsetsOf(decodeLiteral(recorded), text)).map((start) => ({
        ...editAt(start, recorded.length, String),
        anywhere: true,
        surroundings: around(text, start, key, place === 'number'),
      })),
    outerKey,
  )
  return candidates.find(({ start }) => start === at)?.surroundings ?? around(template, at, outerKey, false)
}
