import { messageOf, RespoolError } from '../core/errors.ts'
import { readBytes, writeAtomically } from '../core/files.ts'

export interface FileEdit {
  path: string
  text: string
}

/** Rewrites all these files or none, each atomically. Gives the function that puts them back as they were. */
export function writeAll(edits: FileEdit[]): () => void {
  const written: { path: string; before: Uint8Array }[] = []
  const undo = () => {
    for (const { path, before } of written) writeAtomically(path, before)
  }
  try {
    for (const { path, text } of edits) {
      const before = readBytes(path, 'cassette')
      writeAtomically(path, text)
      written.push({ path, before })
    }
  } catch (cause) {
    undo()
    throw new RespoolError('write-failed', `${messageOf(cause)}\nNo cassette was changed.`, { cause })
  }
  return undo
}
