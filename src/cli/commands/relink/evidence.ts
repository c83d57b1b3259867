// What the runs of `respool relink` have shown so far, and what follows from it. A seeker is a test whose cassette is
// absent or is not its traffic. Its candidates are the orphans, and the cassettes of the other seekers:
//
//   "a" was renamed to "b", and "b" to "c"      b misses b.yaml, and fits a.yaml, an orphan
//                                               c has no cassette, and fits b.yaml
//
// A cassette moves when one seeker fits it, that seeker fits no other, and its new place is free or is being left.

import { basename, dirname } from 'node:path'
import { exists } from '../../../core/files.ts'
import { shownPath } from '../../../core/text/printable.ts'
import type { Versioned } from '../../../engine/stage.ts'
import { goldenPath } from '../../../report/golden.ts'
import type { Plan, StagedTrial } from '../../../runner/relink/trial.ts'
import { refusalIfChanged } from '../../process/run-offline.ts'
import type { Move } from './move.ts'

export type Trial = StagedTrial & Versioned

export interface Seeker {
  path: string
  titles: string[]
  fits: Trial[]
  /** The candidates that are neither tried nor ruled out, the likeliest first. */
  open: string[]
}

export interface Verdict {
  moves: Move[]
  /** The seekers that get no cassette. `reason` is `undefined` for one that fits none. */
  left: { titles: string[]; reason: string | undefined }[]
}

export function seekersIn(trials: Trial[], orphans: string[]): Seeker[] {
  const tests = [...Map.groupBy(trials, ({ path }) => path)].filter(([path, own]) => {
    const results = own.flatMap(({ tried, result }) => (tried === path ? result : []))
    return results.includes('misses') && !results.includes('fits')
  })
  const candidates = [...orphans, ...tests.map(([path]) => path).filter(exists)]
  return tests.map(([path, own]) => {
    const settled = new Set(own.flatMap(({ tried, ruledOut }) => [tried, ...ruledOut]))
    const fits = new Map(own.flatMap((trial) => (trial.result === 'fits' ? [[trial.tried, trial] as const] : [])))
    const open = candidates.filter((it) => !settled.has(it)).map((it) => ({ it, likeness: likeness(path, it) }))
    return {
      path,
      titles: (own.at(-1) as Trial).titles,
      fits: [...fits.values()],
      open: open.sort((a, b) => b.likeness - a.likeness).map(({ it }) => it),
    }
  })
}

/** A name is no evidence. It only says what to try first, which often saves a run. */
function likeness(a: string, b: string): number {
  const [ours, theirs] = [a, b].map((path) => new Set(basename(path).split(/[-.]+/))) as [Set<string>, Set<string>]
  return ours.intersection(theirs).size / ours.union(theirs).size + (dirname(a) === dirname(b) ? 0.01 : 0)
}

/** A test with nothing left to try gets the cassette that fits, so that a command which stops at a failure gets past it. */
export const planFor = (seekers: Seeker[]): Plan =>
  Object.fromEntries(seekers.map(({ path, open, fits }) => [path, open.length > 0 ? open : fits.map((it) => it.tried)]))

export function verdictOn(seekers: Seeker[]): Verdict {
  const reasons = new Map<Seeker, string | undefined>()
  for (const seeker of seekers) {
    const reason = whyUnsure(seeker, seekers)
    if (reason || seeker.fits.length === 0) reasons.set(seeker, reason)
  }
  // A move that is refused may be the one that would have made room for another.
  for (let known = -1; known < reasons.size; ) {
    known = reasons.size
    const moving = seekers.filter((seeker) => !reasons.has(seeker))
    const leaving = new Set(moving.map(sourceOf))
    const staying = new Map([...reasons.keys()].map((seeker) => [seeker.path, seeker]))
    for (const seeker of moving) {
      const reason = whyBlocked(seeker, leaving, staying.get(sourceOf(seeker)))
      if (reason) reasons.set(seeker, reason)
    }
  }
  return {
    moves: seekers.flatMap((it) => (reasons.has(it) ? [] : { from: sourceOf(it), to: it.path, titles: it.titles })),
    left: seekers.flatMap((it) => (reasons.has(it) ? { titles: it.titles, reason: reasons.get(it) } : [])),
  }
}

const sourceOf = ({ fits }: Seeker) => (fits[0] as Trial).tried
const nameOf = ({ titles }: Seeker) => titles.join(' > ')

function whyUnsure(seeker: Seeker, seekers: Seeker[]): string | undefined {
  const [fit] = seeker.fits
  if (seeker.fits.length > 1) {
    const paths = seeker.fits.map(({ tried }) => shownPath(tried)).sort()
    return `It is ambiguous: it replays each of ${paths.join(', ')}. Move the right one and its golden by hand.`
  }
  if (seeker.open.length > 0) return 'It did not run again, so it could not try every cassette.'
  if (!fit) return undefined
  const replays = `It replays ${shownPath(fit.tried)}`
  const others = seekers.filter((other) => other !== seeker)
  const rival = others.find(({ fits }) => fits.some(({ tried }) => tried === fit.tried))
  if (rival) return `${replays}, which is ambiguous: so does ${nameOf(rival)}. Move it and its golden by hand.`
  const untried = others.find(({ open }) => open.includes(fit.tried))
  if (untried) return `${replays}, but ${nameOf(untried)} did not get to try that.`
  const changed = refusalIfChanged({ path: fit.tried, version: fit.version })
  return changed && `${replays}. ${changed.reason}`
}

/** `owner` is a test that the seeker's cassette is named after, and that gets no other. */
function whyBlocked(seeker: Seeker, leaving: Set<string>, owner: Seeker | undefined): string | undefined {
  const replays = `It replays ${shownPath(sourceOf(seeker))}`
  if (owner) return `${replays}, which belongs to a test that still exists: ${nameOf(owner)}.`
  const obstacle = leaving.has(seeker.path) ? undefined : [seeker.path, goldenPath(seeker.path)].find(exists)
  return (
    obstacle &&
    `${replays}, but ${shownPath(obstacle)} is in the way. Delete that if it is of no use, and run this again.`
  )
}
