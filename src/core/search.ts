/** How many of the numbers from 0 to below `count` pass a test that holds up to some point, and not after it. */
export function countWhile(count: number, holds: (index: number, known: number) => boolean): number {
  let [known, most] = [0, count]
  while (known < most) {
    const middle = (known + most) >> 1
    // All below `known` have passed, so a test of a whole stretch need not look at them again.
    if (holds(middle, known)) known = middle + 1
    else most = middle
  }
  return known
}
