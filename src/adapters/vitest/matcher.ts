import type { MatcherState } from 'vitest'
import { RespoolError } from '../../core/errors.ts'
import type { Report } from '../../report/schema/report.ts'
import type { CassetteLoan } from './fixture.ts'
import { currentAttempt } from './hooks.ts'

const USAGE = 'await expect(await cassette.report()).toMatchGolden()'

/** Synchronous, so that a forgotten `await` still fails the test. */
export function toMatchGolden(this: MatcherState, received: unknown) {
  // The async context, because the global `expect` cannot tell concurrent tests apart.
  const golden = (currentAttempt()?.loan as CassetteLoan | undefined)?.golden
  if (!golden)
    throw new RespoolError('usage', 'toMatchGolden() needs the cassette fixture: test(…, async ({ cassette }) => …).')
  if (this.isNot) throw new RespoolError('usage', 'toMatchGolden() cannot be used with .not.')
  if (typeof received !== 'object' || received === null || !('schema_version' in received)) {
    throw new RespoolError('usage', `toMatchGolden() takes a Report: ${USAGE}`)
  }
  const mismatch = golden.check(received as Report, this.snapshotState.snapshotUpdateState)
  return { pass: mismatch === undefined, message: () => mismatch ?? '' }
}
