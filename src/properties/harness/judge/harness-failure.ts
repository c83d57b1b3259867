import { existsSync, realpathSync } from 'node:fs'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { writeCassette } from '../../../cassette/file.ts'
import { exchangesOf, type ToolEntry } from '../../../cassette/log.ts'
import { RespoolError } from '../../../core/errors.ts'
import { shownPath } from '../../../core/text/printable.ts'
import { checkTarget } from '../../../engine/record/save-guard.ts'
import type { VariedRecording } from '../mutate/vary.ts'
import type { Problem, ProblemKind } from './verdict.ts'

/** A run that broke the harness. */
export interface Counterexample {
  path: string
  varied: VariedRecording
  problem: Problem
  seed: number
  runs: number
  toolsBeforeFault?: ToolEntry[]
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
  readonly #path: string
  readonly #varied: VariedRecording
  readonly #toolsUsed: Set<ToolEntry>

  /** @internal `advice` gives the lines on how to repeat and keep the failure. */
  constructor({ path, varied, problem, seed, runs, toolsBeforeFault }: Counterexample, advice: string[]) {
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
    this.#path = path
    this.#varied = varied
    this.#toolsUsed = new Set(toolsBeforeFault)
  }

  /** Writes the very traffic of the failing run as an ordinary cassette. Gives its absolute path. */
  save(path: string | URL, { retry = true }: SaveOptions = {}): string {
    const file = absolutePath(path)
    if (existsSync(file) && realpathSync(file) === realpathSync(this.#path)) {
      throw new RespoolError(
        'usage',
        `${shownPath(file)} is the cassette that was checked. Save the failure under another name.`,
      )
    }
    checkTarget(file)
    const { recording, fault } = this.#varied
    const upToFault = (index: number) => [...exchangesOf(recording).slice(0, index + 1), ...this.#toolsUsed]
    writeCassette(file, retry || !fault ? recording : { ...recording, entries: upToFault(fault.index) })
    return file
  }
}
