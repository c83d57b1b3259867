// One edit to a prompt or a tool makes every test miss. The first to fail for a cause explains it, and the others,
// in whichever file and worker, fail with a few lines that point there.
import { RespoolError } from '../core/errors.ts'
import { printable } from '../core/text/printable.ts'
import type { Advice } from '../engine/explain/advice.ts'
import type { Disagreement } from '../engine/explain/explain.ts'
import type { FirstToClaim } from './claims.ts'
import type { TestInfo } from './test-run.ts'

/** The error to fail `test` with. The commands of `forAll` run every test. */
export function explainedOnce(
  failure: RespoolError,
  { id, name }: TestInfo,
  firstToClaim: FirstToClaim,
  forAll: Advice,
): RespoolError {
  // By its members, since importing the class would load the engine into test files that have no cassette.
  const { signature, headline, place, isAcceptable } = failure as Partial<Disagreement>
  if (signature === undefined) return failure
  const first = firstToClaim(`miss ${signature}`, { id, name })
  if (first.id === id) return failure
  const lines = [
    `${headline}   ${place}`,
    `  Explained at:     ${printable(first.name)}`,
    `  Update them all:  ${forAll.update}`,
    ...(isAcceptable ? [`  Or accept them:   ${forAll.accept}`] : []),
  ]
  return new RespoolError(failure.code, lines.join('\n'))
}
