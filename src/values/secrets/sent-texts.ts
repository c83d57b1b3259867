// What the app had sent by the time that a secret became known, and what it sent afterwards. A cassette keeps two things
// about a secret that depend on this: which claims of a JWT are in the requests anyway, and whether it was declared late.

import { PrefixTree } from '../../core/text/prefix-tree.ts'
import { jsonRewriter } from '../edit/rewrite.ts'
import { claimsOf } from './stand-ins.ts'

const SHORTEST_CLAIM = 4

export class SentTexts {
  readonly #secretsIn: (text: string) => string[]
  readonly #texts: string[] = []
  readonly #claims = new PrefixTree<string>()
  readonly #sentClaims = new Set<string>()
  /** For each declared secret, how many texts had been sent before. */
  readonly #declaredAfter = new Map<string, number>()
  #textsBeforeLatest = 0
  #late: Set<string> | undefined

  constructor(secretsIn: (text: string) => string[]) {
    this.#secretsIn = secretsIn
  }

  note(text: string): void {
    this.#texts.push(text)
    for (const { item } of this.#claims.findIn(text)) this.#sentClaims.add(item)
  }

  /** The app may read the claims of a token, and put them into its requests. */
  watchClaimsOf(secret: string): void {
    jsonRewriter((claim) => {
      if (claim.length >= SHORTEST_CLAIM) this.#claims.add(claim, claim)
      return []
    })(claimsOf(secret) ?? null)
  }

  hasClaim(claim: string): boolean {
    return this.#sentClaims.has(claim)
  }

  noteDeclared(secret: string): void {
    this.#textsBeforeLatest = this.#texts.length
    this.#declaredAfter.set(secret, this.#textsBeforeLatest)
    this.#late = undefined
  }

  /** Whether the secret was sent before it was declared. One search answers for all. */
  wasDeclaredLate(secret: string): boolean {
    this.#late ??= new Set(
      this.#texts
        .slice(0, this.#textsBeforeLatest)
        .flatMap((text, i) => this.#secretsIn(text).filter((it) => i < (this.#declaredAfter.get(it) ?? 0))),
    )
    return this.#late.has(secret)
  }
}
