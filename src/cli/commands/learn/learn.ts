// `respool learn`: runs a test command offline a few times, turns what differs between those runs into rules, and keeps
// them only if a strict replay then passes.

import { sleep } from '../../../core/clock.ts'
import { RespoolError } from '../../../core/errors.ts'
import type { StagedEvidence, Versioned } from '../../../engine/stage.ts'
import { isMeasurement } from '../../../values/learn/rule-writer.ts'
import { type Refusal, refusalIfChanged, runOffline } from '../../process/run-offline.ts'
import { writeAll } from '../../write-all.ts'
import { editsFor, type Lesson, lessonFor } from './lesson.ts'

export interface LearnOptions {
  runs: number
  /** The user vouches that whatever differs from the recording is noise. */
  unchanged: boolean
  /** Called before each run. */
  onRun(what: string): void
}

/** Only `learnt` has written anything. */
export type LearnResult =
  | { outcome: 'learnt' | 'changed'; lessons: Lesson[] }
  | { outcome: 'refused'; refusals: Refusal[] }
  | { outcome: 'unproved'; code: number; refusals: Refusal[] }
  | { outcome: 'failed' | 'interrupted'; code: number }

type Evidence = StagedEvidence & Versioned

/** A file's time comes from a coarser clock, which may be this far behind. */
const CLOCK_LAG_MS = 20

/** Waits until the second in which a run ended is over, so that a clock which shows whole seconds differs in the next. */
const nextSecond = () => sleep(1000 - (Date.now() % 1000) + CLOCK_LAG_MS)

export async function learn(command: string[], options: LearnOptions): Promise<LearnResult> {
  const seen: Evidence[] = []
  const first = await round(command, options, seen)
  // A short time may be the same in a few runs by chance, and then passes for a real change, or has no rule yet.
  const mayBeChance =
    first.outcome === 'changed'
      ? first.lessons.every(({ realChanges }) => realChanges.every((it) => isMeasurement(it.recorded, it)))
      : first.outcome === 'unproved' && first.refusals.length > 0
  return mayBeChance ? round(command, options, seen) : first
}

/** Adds the evidence of more runs to what has been `seen`, and goes by all of it. */
async function round(command: string[], options: LearnOptions, seen: Evidence[]): Promise<LearnResult> {
  const { runs, unchanged, onRun } = options
  const known = seen.length
  for (let run = 1; run <= runs; run++) {
    if (seen.length > 0) await nextSecond()
    onRun(`${known > 0 ? 'Further run' : 'Run'} ${run} of ${runs}`)
    const { code, interrupted, staged } = await runOffline<StagedEvidence>(command, 'learn', true)
    if (interrupted) return { outcome: 'interrupted', code }
    if (staged.length === 0 && code !== 0) return { outcome: 'failed', code }
    if (staged.length === 0)
      throw new RespoolError('usage', 'The command replayed no cassette, so there is nothing to learn from.')
    const refusals = refusalsIn(staged)
    if (refusals.length > 0) return { outcome: 'refused', refusals }
    seen.push(...staged)
  }
  const moved = [...Map.groupBy(seen.slice(known), ({ path }) => path).values()].flatMap(
    ([first]) => (first && refusalIfChanged(first)) ?? [],
  )
  if (moved.length > 0) return { outcome: 'refused', refusals: moved }

  const lessons = [...Map.groupBy(seen, ({ path }) => path)].map(([path, evidence]) =>
    lessonFor(path, evidence, unchanged),
  )
  if (lessons.some(({ realChanges }) => realChanges.length > 0)) return { outcome: 'changed', lessons }
  const taught = lessons.filter(({ learnt }) => learnt.length > 0)
  const undo = writeAll((await Promise.all(taught.map(editsFor))).flat())
  let isProved = false
  try {
    onRun('A strict replay')
    const { code, interrupted, staged } = await runOffline<StagedEvidence>(command, 'prove')
    if (interrupted) return { outcome: 'interrupted', code }
    const refusals = refusalsIn(staged)
    isProved = code === 0 && refusals.length === 0
    return isProved ? { outcome: 'learnt', lessons: taught } : { outcome: 'unproved', code, refusals }
  } finally {
    if (!isProved) undo()
  }
}

/** One for each cassette, however often it was replayed. */
function refusalsIn(staged: Evidence[]): Refusal[] {
  const reasons = new Map(staged.flatMap(({ path, refused }) => (refused ? [[path, refused] as const] : [])))
  return [...reasons].map(([path, reason]) => ({ path, reason }))
}
