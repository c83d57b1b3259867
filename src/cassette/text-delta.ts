// A text as the changes to an earlier one.
import { sharedEnds } from '../core/shared-ends.ts'

/** `set` and `replace` hold the text's JSON Pointer. */
export type TextChange = { set: string; to: string } | { replace: string; old: string; new: string }

const SHORTEST_EDITED_TEXT = 512
const CONTEXT = 24

const MOST_SPLITS = 4

/** Edits that lie far apart, such as a counter at the top and a new step at the end, are made one by one. */
export function textChanges(base: string, next: string, at: string, splits = MOST_SPLITS): TextChange[] {
  const whole = [textChange(base, next, at)]
  const { head, tail } = sharedEnds(base, next)
  const changed = base.length - head - tail
  if (splits === 0 || changed < SHORTEST_EDITED_TEXT) return whole
  const middle = head + (changed >> 1)
  const middleInNext = next.indexOf(landmarkAt(base, middle), head)
  if (middleInNext < 0) return whole
  const halfway = next.slice(0, middleInNext) + base.slice(middle)
  const steps = [
    [base, halfway],
    [halfway, next],
  ] as const
  const parts = steps.flatMap(([from, to]) => (from === to ? [] : textChanges(from, to, at, splits - 1)))
  return JSON.stringify(parts).length < JSON.stringify(whole).length ? parts : whole
}

/** The text from `at`, as far as it takes to tell it from what comes before. */
function landmarkAt(text: string, at: number): string {
  for (let length = CONTEXT; ; length *= 4) {
    const landmark = text.slice(at, at + length)
    if (text.indexOf(landmark) === at || at + length >= text.length) return landmark
  }
}

/** A long text is edited by quoting the part that changes, which stays right if the text is edited elsewhere by hand. */
function textChange(base: string, next: string, at: string): TextChange {
  if (Math.min(base.length, next.length) < SHORTEST_EDITED_TEXT) return { set: at, to: next }
  const { head, tail } = sharedEnds(base, next)
  for (let context = CONTEXT; ; context *= 4) {
    const [from, left] = [Math.max(0, head - context), Math.max(0, tail - context)]
    const [old, fresh] = [base.slice(from, base.length - left), next.slice(from, next.length - left)]
    if (old.length + fresh.length > next.length) return { set: at, to: next }
    if (base.indexOf(old) === from && !base.includes(old, from + 1)) return { replace: at, old, new: fresh }
  }
}
