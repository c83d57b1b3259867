// Moves cassettes with their goldens, all or none. A file is only ever renamed to a free name, so even a process that
// is killed halfway leaves every file whole.

import { mkdirSync, renameSync } from 'node:fs'
import { dirname } from 'node:path'
import { withTest } from '../../../cassette/format/retitle.ts'
import { messageOf, RespoolError } from '../../../core/errors.ts'
import { exists, readBytes } from '../../../core/files.ts'
import { shownPath } from '../../../core/text/printable.ts'
import { goldenPath, isGolden } from '../../../report/golden.ts'
import { holdStops } from '../../process/child.ts'
import { writeAll } from '../../write-all.ts'

export interface Move {
  from: string
  to: string
  /** The test that it now belongs to. */
  titles: string[]
}

export function moveAll(moves: Move[]): void {
  const edits = moves.map(({ from, to, titles }) => ({
    path: to,
    // A byte order mark stays, which `readText` would drop.
    text: withTest(readBytes(from, 'cassette').toString(), titles, shownPath(from)),
  }))
  const renamed: [from: string, to: string][] = []
  const rename = (from: string, to: string) => {
    if (exists(to)) throw new Error(`${shownPath(to)} is in the way.`)
    mkdirSync(dirname(to), { recursive: true })
    renameSync(from, to)
    renamed.unshift([from, to])
  }
  holdStops()
  try {
    for (const [from, to] of inSafeOrder(moves)) {
      rename(from, to)
      if (isGolden(goldenPath(from))) rename(goldenPath(from), goldenPath(to))
    }
    writeAll(edits)
  } catch (cause) {
    for (const [from, to] of renamed) renameSync(to, from)
    throw new RespoolError('write-failed', `${messageOf(cause)}\nNothing was moved.`, { cause })
  }
}

/** Each place is left before it is taken. In a circle, one cassette steps aside first. */
function* inSafeOrder(moves: Move[]): Generator<[from: string, to: string]> {
  const pending = new Map(moves.map(({ from, to }) => [from, to]))
  while (pending.size > 0) {
    const ready = pending.entries().find(([, to]) => !pending.has(to))
    const [from, to] = ready ?? (pending.entries().next().value as [string, string])
    const next = ready ? to : from.replace(/yaml$/, 'aside.yaml')
    pending.delete(from)
    if (!ready) pending.set(next, to)
    yield [from, next]
  }
}
