// How a test process hands its edited cassettes to the command that runs it, which writes all of them or none.
import { join } from 'node:path'
import { writeAtomically } from '../core/files.ts'
import type { AcceptedEdit } from './replay/replayer.ts'

/** Set by `respool accept` for its test command: the folder where edited cassettes wait for that command's success. */
export const ACCEPT_VARIABLE = 'RESPOOL_ACCEPT_DIR'

/** What one cassette leaves for the command: its new text, or why it has none. */
export type StagedCassette = { path: string } & ({ text: string; changes: AcceptedEdit[] } | { refused: string })

export function stage(staged: StagedCassette): void {
  const folder = process.env[ACCEPT_VARIABLE]
  if (folder) writeAtomically(join(folder, `${crypto.randomUUID()}.json`), JSON.stringify(staged))
}
