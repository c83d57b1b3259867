import * as fs from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { invalidFile, messageOf, RespoolError } from './errors.ts'
import { LIMITS, mebibytes } from './limits.ts'

/** `what` names the file in errors: "cassette", "golden". */
export function readBytes(path: string, what: string): Buffer {
  try {
    if (fs.statSync(path).size <= LIMITS.fileBytes) return fs.readFileSync(path)
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException
    if (code === 'ENOENT') throw new RespoolError('missing-file', `${path}: there is no such ${what}.`)
    throw invalidFile(path, code === 'EISDIR' ? `this is a folder, not a ${what}.` : messageOf(cause))
  }
  throw invalidFile(path, `the file is over the limit of ${mebibytes(LIMITS.fileBytes)}.`)
}

const utf8 = new TextDecoder('utf-8', { fatal: true })

/** The text of a file's bytes, without a byte order mark. */
export function decodeFile(bytes: Uint8Array, path: string): string {
  try {
    return utf8.decode(bytes)
  } catch {
    throw invalidFile(path, 'the file is not UTF-8 text. Save it as UTF-8, or restore it if it was cut short.')
  }
}

export function readText(path: string, what: string): string {
  return decodeFile(readBytes(path, what), path)
}

/** Throws if git left conflict markers in the text. */
export function rejectConflict(text: string, path: string): void {
  const at = text.includes('<<<<<<< ') ? text.search(/^<{7} /m) : -1
  if (at < 0) return
  throw invalidFile(
    path,
    'unresolved merge conflict. Keep one side of the whole file, or record again.',
    lineAt(text, at),
  )
}

export function lineAt(text: string, offset: number): number {
  let line = 1
  for (let at = text.indexOf('\n'); at >= 0 && at < offset; at = text.indexOf('\n', at + 1)) line++
  return line
}

/** Readers see the old file or the new one, whole, whenever this process dies and whoever else is writing. */
export function writeAtomically(path: string, text: string): void {
  // Renaming over a symbolic link would replace the link and leave its target stale.
  const target = fs.existsSync(path) ? fs.realpathSync(path) : path
  const draft = join(dirname(target), `.${basename(target).slice(0, 40)}.${crypto.randomUUID()}.tmp`)
  try {
    fs.mkdirSync(dirname(target), { recursive: true })
    fs.writeFileSync(draft, text, { flush: true })
    fs.renameSync(draft, target)
  } catch (cause) {
    if (fs.existsSync(draft)) fs.rmSync(draft)
    throw new RespoolError('write-failed', `${path}: not written, and left as it was: ${messageOf(cause)}`, { cause })
  }
}
