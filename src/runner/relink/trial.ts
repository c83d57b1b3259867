// A test's part in `respool relink`. The command plans which cassette each test is to try in place of its own, and the
// test stages whether that replayed. One run can replay only one cassette for a test, but it rules out many: each
// other candidate is opened too, and is dropped if it has no match for the test's first call. The handshake of a
// model's socket is the same in nearly every test, so there the first message counts too.
import type { Cassette } from '../../api/cassette.ts'
import type { Opener } from '../../api/open-cassette.ts'
import { readCassette } from '../../cassette/file.ts'
import type { Recording } from '../../cassette/log.ts'
import { RespoolError } from '../../core/errors.ts'
import type { Session } from '../../engine/session.ts'
import { sessionOf } from '../../engine/session-of.ts'
import { stage, stagedPlan } from '../../engine/stage.ts'
import type { TestRun } from '../test-run.ts'

/** By the path of a test's own cassette: the cassette to try, and then the other candidates. */
export type Plan = Record<string, string[]>

/** What one try of one test leaves for the command. */
export interface StagedTrial {
  /** Where the test's cassette belongs. */
  path: string
  /** As a cassette names its test. */
  titles: string[]
  tried: string
  /** A test `fits` if it passed and used the whole cassette, and `misses` if that is absent or not its traffic. */
  result: 'fits' | 'misses' | 'fails'
  ruledOut: string[]
}

const MISSES = ['miss', 'unused', 'missing-file']

let plan: Plan | undefined
const recordings = new Map<string, Recording>()

/** Every test that seeks a cassette has the same candidates. */
function readOnce(path: string): Recording {
  const recording = recordings.get(path) ?? readCassette(path)
  recordings.set(path, recording)
  return recording
}

/** Gives the cassette that the plan has for this test, or else its own. `open` opens one with the test's options. */
export async function openForTrial(
  run: TestRun,
  { path, titles }: Pick<StagedTrial, 'path' | 'titles'>,
  open: (path: string, read?: Opener['read']) => Promise<Cassette>,
): Promise<Cassette> {
  plan ??= stagedPlan<Plan>()
  const [tried = path, ...candidates] = plan?.[path] ?? []
  const others: Cassette[] = []
  let ruledOut: string[] | undefined
  let isDecided = false
  const keepOnly = (isPossible: (other: Session) => boolean, onlyOpens = false) => {
    if (isDecided) return
    ruledOut = others.flatMap((it) => (!ruledOut?.includes(it.path) && isPossible(sessionOf(it)) ? [] : it.path))
    isDecided = !onlyOpens
  }
  run.onEnd = (outcome, failure) => {
    if (outcome === 'skipped' && !failure) return
    // This counts only for a test that has made no call.
    if (!ruledOut) keepOnly((other) => other.unused() === undefined)
    const missed = failure instanceof RespoolError && MISSES.includes(failure.code)
    const result = missed ? 'misses' : outcome === 'passed' && !failure ? 'fits' : 'fails'
    const scrubbed = titles.map((title) => run.cassette?.scrub(title) ?? title)
    stage<StagedTrial>({ path, titles: scrubbed, tried, result, ruledOut: ruledOut ?? [] }, tried)
  }

  const cassette = await open(tried)
  others.push(...(await Promise.all(candidates.map((it) => open(it, readOnce)))))
  sessionOf(cassette).onCall = keepOnly
  // What the test declares decides what matches, so the others must hear of it too.
  for (const name of ['variable', 'mask', 'secret'] as const) {
    const declare = cassette[name]
    Reflect.set(cassette, name, (...args: unknown[]) => {
      if (!isDecided) for (const other of others) Reflect.apply(other[name], other, args)
      return Reflect.apply(declare, cassette, args)
    })
  }
  return cassette
}
