// UUIDs that the run made: {{uuid1}}, {{uuid2}}. The evidence is that `crypto.randomUUID` returned the value in this
// process. A UUID from a fixture or a server has none, and is compared exactly.

import { syncBuiltinESMExports } from 'node:module'
import { processWide } from '../../core/realm.ts'
import { runFinder } from '../../core/text/runs.ts'
import type { Place } from '../edit/edits.ts'
import { type Facts, type Kind, type Occurrence, occurrence } from './kind.ts'

/** The UUIDs that were minted, by their first eight digits. */
const minting = processWide('minted.2', () => ({ isWatched: false, minted: new Map<string, string>() }))
const { minted } = minting

/** A process that mints without end forgets the oldest. */
const MOST_REMEMBERED = 200_000

/** From now on, notes what `randomUUID` returns, in `node:crypto` and in the global `crypto`. Nothing else about it changes. */
export function watchMinting(): void {
  if (minting.isWatched) return
  minting.isWatched = true
  const nodeCrypto = process.getBuiltinModule('node:crypto')
  for (const owner of [nodeCrypto, Object.getPrototypeOf(nodeCrypto.webcrypto)]) {
    const { randomUUID: real } = owner
    owner.randomUUID = function randomUUID(this: unknown, ...args: unknown[]) {
      const uuid: string = Reflect.apply(real, this, args)
      if (minted.size >= MOST_REMEMBERED) for (const key of minted.keys().take(MOST_REMEMBERED / 2)) minted.delete(key)
      minted.set(uuid.slice(0, 8), uuid)
      return uuid
    }
  }
  syncBuiltinESMExports()
}

/** Whole, without its dashes, or cut to its first eight digits, as short ids often are. */
const SPELLING =
  /(?<![\da-f])[\da-f]{8}(?:(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{24})?(?![\da-f])|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g
const nextEightDigits = runFinder(/[\da-f]/, 8)

export class MintedUuids implements Kind {
  owns(name: string): boolean {
    return /^uuid\d+$/.test(name)
  }

  find(text: string, place: Place): Occurrence[] {
    if (place !== 'text' || minted.size === 0 || nextEightDigits(text) < 0) return []
    return [...text.matchAll(SPELLING)].flatMap(({ 0: spelling, index }) => {
      const value = minted.get(spelling.slice(0, 8))
      const form = spelling.length === 8 ? 'first8' : spelling.length === 32 ? 'digits' : undefined
      if (value === undefined || !(form === 'digits' ? value.replaceAll('-', '') : value).startsWith(spelling))
        return []
      // A stub server in the test's own process mints ids too. Those come in a reply first, and replay as they were.
      const facts: Facts = {
        kind: this,
        name: 'uuid',
        numbered: true,
        identity: value,
        value,
        form,
        reach: 'echoes',
        sentFirst: true,
      }
      return occurrence(index, spelling, facts)
    })
  }
}
