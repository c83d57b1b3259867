/** How many characters two texts, or lines two lists, have in common at their start, and how many of the rest at their end. */
export function sharedEnds(a: ArrayLike<string>, b: ArrayLike<string>): { head: number; tail: number } {
  const shorter = Math.min(a.length, b.length)
  let head = 0
  while (head < shorter && a[head] === b[head]) head++
  let tail = 0
  while (head + tail < shorter && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++
  return { head, tail }
}
