/**
 * Makes a search for `length` characters in a row of an ASCII class, which gives where the first such run from `from`
 * starts, or -1. It looks at the far end of a would-be run first, and so skips most of a text that is made of words.
 * The pattern `/[a-z]{12}/` starts again at every letter, and takes several times as long.
 */
export function runFinder(characters: RegExp, length: number): (text: string, from?: number) => number {
  const isMember = Uint8Array.from({ length: 128 }, (_, code) => Number(characters.test(String.fromCharCode(code))))
  return (text, from = 0) => {
    // All from `start` up to `checked` is known to be of the class.
    for (let start = from, checked = from; start + length <= text.length; ) {
      let at = start + length - 1
      for (; at >= checked; at--) {
        const code = text.charCodeAt(at)
        if (code >= 128 || isMember[code] === 0) break
      }
      if (at < checked) return start
      checked = start + length
      start = at + 1
    }
    return -1
  }
}
