// What the misses that follow from one edit have in common. Each test has its own arguments, results and turns, so only
// the kind of each difference counts, and the words that went and came:
//
//   The result of find({"id":7}) changed     "Order 7: sent"  →  "Order 7: shipped"
//   The result of find({"id":9}) changed     "Order 9: sent"  →  "Order 9: shipped"      both lose "sent" and gain "shipped"
import { hash } from 'node:crypto'
import { sharedEnds } from '../../core/text/shared-ends.ts'
import { asText } from './describe.ts'
import type { Mismatch } from './mismatches.ts'

/** Longer texts are told apart by where they start to differ. */
const LONGEST_COUNTED = 200_000

export function signatureOf(mismatches: Mismatch[]): string {
  const parts = mismatches.map(({ headline, recorded, live }) => {
    const [before, after] = [asText(recorded), asText(live)]
    const words = before.length + after.length <= LONGEST_COUNTED ? changedWords(before, after) : []
    // With the same words on both sides, only their order or the space between them has changed.
    return [headline.replace(/ ?\(.*\)/, ''), words.length > 0 ? words : changedParts(before, after)]
  })
  return hash('sha256', JSON.stringify(parts))
}

function changedParts(before: string, after: string): string[] {
  const { head, tail } = sharedEnds(before, after)
  return [before, after].map((text) => text.slice(head, text.length - tail).slice(0, LONGEST_COUNTED))
}

function changedWords(before: string, after: string): string[] {
  const gains = new Map<string, number>()
  const count = (text: string, step: number) => {
    for (const [word] of text.matchAll(/[\p{L}\p{N}]+|\S/gu)) gains.set(word, (gains.get(word) ?? 0) + step)
  }
  count(before, -1)
  count(after, 1)
  return [...gains].flatMap(([word, gain]) => (gain === 0 ? [] : `${gain > 0 ? '+' : '-'}${word}`)).sort()
}
