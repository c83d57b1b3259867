// Keeps many long texts that mostly repeat each other, such as the requests of a conversation, in little memory.
// Each is kept as what it adds to the most similar of the latest few:
//
//   {"messages":[A],"tools":[T]}      kept whole
//   {"messages":[A,B],"tools":[T]}    kept as 14 characters of the first, then ",B", then its last 14
import { sharedEnds } from './shared-ends.ts'

/** A text that begins with `head` characters of its base, and ends with `tail` of them. */
export interface StoredText {
  base: StoredText | undefined
  head: number
  /** As bytes, since a slice of a string keeps the whole of that string in memory. */
  middle: Buffer
  tail: number
}

/** How many conversations may take turns, and each still find its own last request. */
const REMEMBERED = 16

export class TextStore {
  readonly #latest = new Map<StoredText, string>()

  add(text: string): StoredText {
    let best = { base: undefined as StoredText | undefined, head: 0, tail: 0 }
    for (const [base, other] of this.#latest) {
      const { head, tail } = sharedEnds(text, other)
      if (head + tail > best.head + best.tail) best = { base, head, tail }
    }
    const { base, head, tail } = best
    const stored = { base, head, middle: Buffer.from(text.slice(head, text.length - tail), 'utf16le'), tail }
    // A text that carries on from its base takes that one's place, so a single conversation is compared only once.
    if (base && head + tail > 0.95 * (this.#latest.get(base) as string).length) this.#latest.delete(base)
    this.#remember(stored, text)
    return stored
  }

  /** Quickest when texts are read in the order in which they were added. */
  read(stored: StoredText): string {
    const steps: StoredText[] = []
    let known: StoredText | undefined = stored
    for (; known && !this.#latest.has(known); known = known.base) steps.push(known)
    const text = steps.reduceRight(
      (base, { head, middle, tail }) =>
        base.slice(0, head) + middle.toString('utf16le') + base.slice(base.length - tail),
      (known && this.#latest.get(known)) ?? '',
    )
    this.#remember(stored, text)
    return text
  }

  #remember(stored: StoredText, text: string): void {
    this.#latest.set(stored, text)
    if (this.#latest.size > REMEMBERED) this.#latest.delete(this.#latest.keys().next().value as StoredText)
  }
}
