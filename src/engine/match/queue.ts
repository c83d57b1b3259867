/** Recorded items that are each used once. Among those that fit, the earliest goes first. */
export class Queue<T> {
  /** They may be replaced by other forms of themselves, in the same order. */
  items: readonly T[]
  readonly #used = new Set<number>()
  /** Everything before this is used, so that a run in recorded order never searches. */
  #first = 0

  constructor(items: readonly T[]) {
    this.items = items
  }

  take(fits: (item: T) => boolean): number | undefined {
    for (let index = this.#first; index < this.items.length; index++) {
      if (!this.#used.has(index) && fits(this.items[index] as T)) return this.takeAt(index)
    }
    return undefined
  }

  takeAt(index: number): number {
    this.#used.add(index)
    while (this.#used.has(this.#first)) this.#first++
    return index
  }

  putBack(index: number): void {
    this.#used.delete(index)
    this.#first = Math.min(this.#first, index)
  }

  isUsed(index: number): boolean {
    return this.#used.has(index)
  }

  unused(): number[] {
    return [...this.items.keys()].filter((index) => !this.#used.has(index))
  }
}
