import * as fs from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { wallClock } from './clock.ts'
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

/** Unlike `existsSync`, this counts a link that leads nowhere, which a rename would replace. */
export const exists = (path: string): boolean => fs.lstatSync(path, { throwIfNoEntry: false }) !== undefined

/** Differs once the file has been edited or replaced. `undefined` if there is none. */
export function versionOf(path: string): string | undefined {
  const stats = fs.statSync(path, { throwIfNoEntry: false })
  return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs}`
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
export function rejectConflict(
  text: string,
  path: string,
  advice = 'Keep one side of the whole file, or record again.',
): void {
  const at = text.includes('<<<<<<< ') ? text.search(/^<{7} /m) : -1
  if (at < 0) return
  throw invalidFile(path, `unresolved merge conflict. ${advice}`, lineAt(text, at))
}

export function lineAt(text: string, offset: number): number {
  let line = 1
  for (let at = text.indexOf('\n'); at >= 0 && at < offset; at = text.indexOf('\n', at + 1)) line++
  return line
}

/**
 * Readers see the old file or the new one, whole, whenever this process dies and whoever else is writing.
 * The text goes to a draft beside the file, which then takes the file's name. Links, mode and owner stay as they were.
 */
export function writeAtomically(path: string, text: string | Uint8Array): void {
  let draft = ''
  try {
    const target = followLinks(path)
    const folder = dirname(target)
    fs.mkdirSync(folder, { recursive: true })
    if (!sweptFolders.has(folder)) removeAbandonedDrafts(target)
    const old = fs.statSync(target, { throwIfNoEntry: false })
    draft = join(folder, `.${basename(target).slice(0, 40)}.${process.pid}-${crypto.randomUUID()}.tmp`)
    // The draft is private until it has the old file's mode.
    fs.writeFileSync(draft, text, { flush: true, mode: old ? 0o600 : undefined })
    if (old && process.getuid?.() === 0) fs.chownSync(draft, old.uid, old.gid)
    if (old) fs.chmodSync(draft, old.mode)
    fs.renameSync(draft, target)
  } catch (cause) {
    if (fs.existsSync(draft)) fs.rmSync(draft)
    throw new RespoolError('write-failed', `${path}: not written, and left as it was: ${messageOf(cause)}`, { cause })
  }
}

/** The real place of a file, which need not exist yet: a link may point at a file that is still to be made. */
export function followLinks(path: string): string {
  try {
    return fs.realpathSync(path)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT' || dirname(path) === path) throw error
  }
  const folder = followLinks(dirname(path))
  const here = join(folder, basename(path))
  const isLink = fs.lstatSync(here, { throwIfNoEntry: false })?.isSymbolicLink()
  return isLink ? followLinks(resolve(folder, fs.readlinkSync(here))) : here
}

const DRAFT = /^\..*\.(?:(\d+)-)?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\.tmp$/
/** No write takes this long. By then the id of the writer's process may have gone to another. */
const LONGEST_WRITE_MS = 60 * 60_000
/** Writing thousands of files lists their folder once. */
const sweptFolders = new Set<string>()

/** Removes the drafts beside `path` whose writers were killed. */
export function removeAbandonedDrafts(path: string): void {
  const folder = dirname(followLinks(path))
  sweptFolders.add(folder)
  for (const name of fs.readdirSync(folder)) {
    const [isDraft, pid] = DRAFT.exec(name) ?? []
    const stats = isDraft && fs.statSync(join(folder, name), { throwIfNoEntry: false })
    if (!stats) continue
    const isOld = wallClock() - stats.mtimeMs > LONGEST_WRITE_MS
    if (isOld || (pid && !isRunning(Number(pid)))) fs.rmSync(join(folder, name), { force: true })
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM'
  }
}
