import { messageOf, RespoolError } from '../core/errors.ts'
import { readBytes, versionOf, writeAtomically } from '../core/files.ts'
import { holdStops } from './process/child.ts'

export interface FileEdit {
  path: string
  text: string
}

/**
 * Rewrites all these files or none, each atomically. Gives a function that puts the old contents back, and leaves alone
 * any file that has changed since.
 */
export function writeAll(edits: FileEdit[]): () => void {
  const written: { path: string; before: Uint8Array; version: string | undefined }[] = []
  const undo = () => {
    holdStops()
    for (const { path, before, version } of written) if (versionOf(path) === version) writeAtomically(path, before)
  }
  holdStops()
  try {
    for (const { path, text } of edits) {
      const before = readBytes(path, 'cassette')
      writeAtomically(path, text)
      written.push({ path, before, version: versionOf(path) })
    }
  } catch (cause) {
    undo()
    throw new RespoolError('write-failed', `${messageOf(cause)}\nNo cassette was changed.`, { cause })
  }
  return undo
}
