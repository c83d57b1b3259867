// Matchers in the shape that `expect.extend` takes. They are synchronous, so a forgotten `await` still fails the test.
import { RespoolError } from '../core/errors.ts'
import { checkValue, rule } from '../core/validate.ts'
import type { Report } from '../report/schema/report.ts'
import type { TestCassette } from './test-cassette.ts'
import { currentTestRun } from './test-run.ts'

const A_REPORT = rule(
  'a Report, as in: await expect(await cassette.report()).toMatchGolden()',
  (value) => typeof value === 'object' && value !== null && 'schema_version' in value,
)

export function toMatchGolden(this: { isNot?: boolean }, received: unknown) {
  // The test is found by its async context, because the global `expect` cannot tell concurrent tests apart.
  const cassette = currentTestRun()?.cassette as Partial<TestCassette> | undefined
  if (!cassette?.checkGolden) {
    throw new RespoolError('usage', 'toMatchGolden() needs the cassette fixture: test(…, async ({ cassette }) => …).')
  }
  if (this.isNot) throw new RespoolError('usage', 'toMatchGolden() cannot be used with .not.')
  checkValue('toMatchGolden()', 'the value', received, A_REPORT)
  const mismatch = cassette.checkGolden(received as Report)
  return { pass: mismatch === undefined, message: () => mismatch ?? '' }
}
