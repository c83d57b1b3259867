import type { Json } from '../../core/json/values.ts'
import { Landmarks } from './landmarks.ts'

/** Trying this many items is quicker than looking a call up. */
const FEW = 12

/** Recorded items that are each used once. */
export class Queue<T> {
  /** They may be replaced by other forms of themselves, in the same order. */
  items: readonly T[]
  readonly #used = new Set<number>()
  readonly #contentOf: (item: T) => Json[]
  /** Everything before this is used, so that a run in recorded order never searches. */
  #first = 0
  #landmarks: Landmarks | undefined

  /** `contentOf` gives the values by which `alike` tells the items apart. */
  constructor(items: readonly T[], contentOf: (item: T) => Json[] = () => []) {
    this.items = items
    this.#contentOf = contentOf
  }

  /** The next few unused items. Once calls have been seen to come out of order, only the next one. */
  next(): Iterable<number> {
    return this.#unused().take(this.#landmarks ? 1 : FEW)
  }

  /** The unused items that look like a call with this content, in order. Where few are left, that is all of them. */
  alike(content: () => Json[]): number[] {
    if (this.items.length - this.#used.size <= FEW) return this.unused()
    this.#landmarks ??= new Landmarks(this.items.map(this.#contentOf))
    return this.#landmarks.suggest(content()).filter((index) => !this.#used.has(index))
  }

  /** Takes the earliest item that fits. */
  take(fits: (item: T) => boolean): number | undefined {
    const index = this.#unused().find((it) => fits(this.items[it] as T))
    return index === undefined ? undefined : this.takeAt(index)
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
    return this.#unused().toArray()
  }

  *#unused(): Generator<number> {
    for (let index = this.#first; index < this.items.length; index++) if (!this.#used.has(index)) yield index
  }
}
