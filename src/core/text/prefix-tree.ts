// Looks for any number of strings in one pass over a text. A run that signs its requests has a new secret for each.
//
//   tok-a1, tok-b2, key     are kept as     tok- ─ a1
//                                                └ b2
//                                           key

interface Branch<T> {
  label: string
  /** Of the string that ends here. */
  item?: T | undefined
  /** Of the first string that ends here or further on. */
  first: T
  next: Map<string, Branch<T>>
}

/** A string that a text has at `start`, or one that it has only the first `length` characters of. */
export interface Found<T> {
  start: number
  length: number
  item: T
  isWhole: boolean
}

const pairAt = (text: string, at: number) => ((text.charCodeAt(at) & 63) << 6) | (text.charCodeAt(at + 1) & 63)

export class PrefixTree<T> {
  readonly #roots = new Map<string, Branch<T>>()
  /** Marks the pairs of characters that some string starts with, which rules out most places in a text. */
  #pairs: Uint8Array | undefined

  add(key: string, item: T): void {
    this.#pairs ??= new Uint8Array(64 * 64)
    const pair = pairAt(key, 0)
    this.#pairs.fill(1, pair, pair + (key.length === 1 ? 64 : 1))
    for (let [branches, at] = [this.#roots, 0]; ; ) {
      const branch: Branch<T> = branches.get(key.charAt(at)) ?? { label: key.slice(at), first: item, next: new Map() }
      branches.set(key.charAt(at), branch)
      const shared = sharedLength(branch.label, key, at)
      if (shared < branch.label.length) {
        const tail = { ...branch, label: branch.label.slice(shared) }
        Object.assign(branch, {
          label: key.slice(at, at + shared),
          item: undefined,
          next: new Map([[tail.label[0], tail]]),
        })
      }
      at += shared
      if (at === key.length) {
        branch.item = item
        return
      }
      branches = branch.next
    }
  }

  /** Every whole string in the text, and every start of one that has at least `shortest` characters. */
  findIn(text: string, shortest = Infinity): Found<T>[] {
    const found: Found<T>[] = []
    const pairs = this.#pairs
    for (let start = 0; pairs && start < text.length; start++) {
      if (pairs[pairAt(text, start)] === 0) continue
      let length = 0
      for (let branch = this.#roots.get(text.charAt(start)); branch; ) {
        const shared = sharedLength(branch.label, text, start + length)
        length += shared
        const isThrough = shared === branch.label.length
        const item = isThrough ? branch.item : undefined
        const next = isThrough ? branch.next.get(text.charAt(start + length)) : undefined
        if (item !== undefined) found.push({ start, length, item, isWhole: true })
        else if (!next && length >= shortest) found.push({ start, length, item: branch.first, isWhole: false })
        branch = next
      }
    }
    return found
  }
}

function sharedLength(label: string, text: string, at: number): number {
  let length = 0
  while (length < label.length && label.charCodeAt(length) === text.charCodeAt(at + length)) length++
  return length
}
