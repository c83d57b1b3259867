import { existsSync, realpathSync } from 'node:fs'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { writeCassette } from '../../../cassette/file.ts'
import { fitToRewrite, leaksIn, placeOf } from '../../../cassette/leaks.ts'
import { type Entry, exchangesOf, isExchange, type Recording } from '../../../cassette/log.ts'
import { RespoolError } from '../../../core/errors.ts'
import { shownPath } from '../../../core/text/printable.ts'
import { checkTarget } from '../../../engine/record/save-guard.ts'
import type { Secrets } from '../../../values/secrets/secrets.ts'
import { unstreamedExchange } from '../mutate/unstream.ts'
import type { VariedRecording } from '../mutate/vary.ts'
import type { Trial } from '../run/trial.ts'
import type { Problem, ProblemKind } from './verdict.ts'

/** A run that broke the harness. */
export interface Counterexample {
  path: string
  /** As it was before it was varied. */
  recording: Recording
  varied: VariedRecording
  trial: Trial
  problem: Problem
  seed: number
  runs: number
}

/** The options of `HarnessFailure.save`. */
export interface SaveOptions {
  /** `false` ends the cassette with the fault, for a harness that is meant to give up there. */
  retry?: boolean
}

export const absolutePath = (path: string | URL): string => (path instanceof URL ? fileURLToPath(path) : resolve(path))

/**
 * What `checkHarness` rejects with: the smallest variation that was found to break a harness.
 *
 * @example
 * if (error instanceof HarnessFailure) error.save('cassettes/regression.yaml')
 */
export class HarnessFailure extends RespoolError {
  override name = 'HarnessFailure'
  /** One sentence each. None, if the plain recording breaks a rule. */
  readonly variations: string[]
  /** How the harness broke. */
  readonly kind: ProblemKind
  /** What went wrong. */
  readonly problem: string
  /** Pass it as the option `seed` to repeat the search. */
  readonly seed: number
  /** The run that failed first, from 1. */
  readonly runs: number
  /** The saved cassette shows the failure only when it is replayed with `speed: 1`. */
  readonly timed: boolean
  readonly #found: Counterexample

  /** @internal `advice` gives the lines on how to repeat and keep the failure. */
  constructor(counterexample: Counterexample, advice: string[]) {
    const { path, varied, problem, seed, runs } = counterexample
    const variations = varied.applied.map(({ sentence }) => sentence)
    const headline = variations.join('\nand ') || 'on the plain recording, with nothing varied'
    const found = `Found in ${shownPath(path)} with seed ${seed}${runs > 0 ? `, at run ${runs}` : ''}.`
    super('check-failed', [headline, '', problem.text, '', found, ...advice].join('\n'))
    this.variations = variations
    this.kind = problem.kind
    this.problem = problem.text
    this.seed = seed
    this.runs = runs
    this.timed = varied.timed
    this.#found = counterexample
  }

  /** Writes the very traffic of the failing run as an ordinary cassette. Gives its absolute path. Throws if a secret would stay in it. */
  save(path: string | URL, { retry = true }: SaveOptions = {}): string {
    const file = absolutePath(path)
    if (existsSync(file) && realpathSync(file) === realpathSync(this.#found.path)) {
      throw new RespoolError(
        'usage',
        `${shownPath(file)} is the cassette that was checked. Save the failure under another name.`,
      )
    }
    checkTarget(file)
    const { secrets } = this.#found.trial.matcher.bindings
    refuseCutSecrets(file, this.#found, secrets)
    writeCassette(file, fitToRewrite(file, trafficOf(this.#found, retry), secrets, 'leave the call out'))
    return file
  }
}

function trafficOf({ varied: { recording, fault }, trial }: Counterexample, retry: boolean): Recording {
  let next = 0
  const entries = recording.entries.map((entry) => {
    if (!isExchange(entry)) return entry
    const asked = trial.unstreamed.get(next++)
    return asked ? unstreamedExchange(entry, asked) : entry
  })
  if (retry || !fault) return { ...recording, entries }
  return { ...recording, entries: [...exchangesOf({ entries }).slice(0, fault.index + 1), ...trial.toolsBeforeFault] }
}

/** A variation may have cut a secret in two, where no check would see it. So its reply is checked as it was before. */
function refuseCutSecrets(file: string, { recording, varied }: Counterexample, secrets: Secrets): void {
  const exchanges = exchangesOf(recording)
  const changed = new Set<Entry | undefined>(varied.applied.map(({ variation }) => exchanges[variation.index]))
  const leak = leaksIn(recording, secrets).find(({ entry, part }) => part === 'reply' && changed.has(entry))
  if (!leak) return
  const problem = `not written, since the cassette that was checked has a secret in ${placeOf(leak)}`
  throw new RespoolError('refused', `${shownPath(file)}: ${problem}. Record that one again.`)
}
