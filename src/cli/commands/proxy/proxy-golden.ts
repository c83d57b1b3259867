import type { Cassette } from '../../../api/cassette.ts'
import { printable, shownPath } from '../../../core/text/printable.ts'
import { sessionOf } from '../../../engine/session.ts'
import { formatChanges } from '../../../report/diff/change.ts'
import { diffReports } from '../../../report/diff/diff-reports.ts'
import { goldenIfSound, goldenPath, writeGolden } from '../../../report/golden.ts'

/** Saves a recording and its golden. Gives what changed since the old golden, for a terminal. */
export async function saveWithGolden(cassette: Cassette, colour: boolean): Promise<string> {
  const path = goldenPath(cassette.path)
  const before = goldenIfSound(path)
  await cassette.close()
  const after = await cassette.report()
  if (!before || !sessionOf(cassette).keptFile || diffReports(before, after).length > 0) writeGolden(path, after)

  const shown = printable(shownPath(path))
  if (!before) return `Its golden is ${shown}`
  const changes = diffReports(before, after)
  return changes.length === 0
    ? 'Behaviour is unchanged.'
    : `Behaviour changed in ${shown}:\n${formatChanges(changes, { colour })}`
}
