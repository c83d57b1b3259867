import type { Cassette } from '../../../api/cassette.ts'
import { printable, shownPath } from '../../../core/text/printable.ts'
import { formatChanges } from '../../../report/diff/change.ts'
import { diffReports } from '../../../report/diff/diff-reports.ts'
import { goldenIfSound, goldenPath, writeGolden } from '../../../report/golden.ts'

/** Saves a recording and its golden. Gives what changed since the old golden, for a terminal. */
export async function saveWithGolden(cassette: Cassette, colour: boolean): Promise<string> {
  const path = goldenPath(cassette.path)
  const before = goldenIfSound(path)
  cassette.golden = await cassette.report()
  await cassette.close()
  // Closing waits for replies that were still arriving.
  const after = await cassette.report()
  if (diffReports(cassette.golden, after).length > 0) writeGolden(path, after)

  const shown = printable(shownPath(path))
  if (!before) return `Its golden is ${shown}`
  const changes = diffReports(before, after)
  return changes.length === 0
    ? 'Behaviour is unchanged.'
    : `Behaviour changed in ${shown}:\n${formatChanges(changes, { colour })}`
}
