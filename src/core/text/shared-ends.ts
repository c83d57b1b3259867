import { countWhile } from '../search.ts'

/** How many characters two texts, or lines two lists, have in common at their start, and how many of the rest at their end. */
export function sharedEnds<T extends string | string[]>(a: T, b: T): { head: number; tail: number } {
  // Comparing whole stretches is far quicker than a loop over characters.
  const shorter = Math.min(a.length, b.length)
  const head = countWhile(shorter, (last, from) => isSame(a.slice(from, last + 1), b.slice(from, last + 1)))
  const fromEnd = (it: T, from: number, last: number) => it.slice(it.length - last - 1, it.length - from)
  const tail = countWhile(shorter - head, (last, from) => isSame(fromEnd(a, from, last), fromEnd(b, from, last)))
  return { head, tail }
}

const isSame = (a: string | string[], b: string | string[]) =>
  typeof a === 'string' ? a === b : a.every((line, i) => line === b[i])
