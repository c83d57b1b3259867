import type { Bindings } from './bindings.ts'
import { type Edit, editsIn, type Finder } from './edits.ts'
import type { Sighting } from './run-values.ts'

/** A live text, and what is in it by where that starts. Each search is made once, and only if it is needed. */
export class LiveText {
  readonly text: string
  readonly #bindings: Bindings
  #sightings: Map<number, Sighting[]> | undefined
  #secrets: Map<number, Edit[]> | undefined

  constructor(text: string, bindings: Bindings) {
    this.text = text
    this.#bindings = bindings
  }

  sightingsAt(at: number): Sighting[] {
    this.#sightings ??= this.#byStart(this.#bindings.run.sightings)
    return this.#sightings.get(at) ?? []
  }

  secretsAt(at: number): Edit[] {
    if (!this.#secrets) this.#bindings.secrets.learnEnvironment()
    this.#secrets ??= this.#byStart(this.#bindings.secrets.find)
    return this.#secrets.get(at) ?? []
  }

  #byStart<E extends Edit>(find: Finder<E>): Map<number, E[]> {
    return Map.groupBy(editsIn(this.text, find), ({ start }) => start)
  }
}
