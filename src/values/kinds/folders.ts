import { existsSync, realpathSync } from 'node:fs'
import { offsetsOf, runsOn } from '../edit/edits.ts'

const IN_SEGMENT = /^(?:[\p{L}\p{N}_-]|\.[\p{L}\p{N}])/u
/** After one of these, a slash continues a relative path, a glob or an interpolation. */
const BEFORE_RELATIVE = /[\p{L}\p{N}_.~*})-]/u

/** The ways a folder is written: as given, through symbolic links, and with forward slashes on Windows. */
export function spellingsOf(folder: string): string[] {
  const paths = [folder, ...(existsSync(folder) ? [realpathSync.native(folder)] : [])]
  const spellings = paths
    .map((path) => path.replace(/[\\/]+$/, ''))
    .flatMap((path) => [path, path.replaceAll('\\', '/')])
  // The root of a file system starts every path, and stands for nothing.
  return [...new Set(spellings)].filter((path) => /[\\/]./.test(path))
}

/** Where `folder` stands in `text` as whole path segments. */
export function offsetsOfFolder(folder: string, text: string): number[] {
  return offsetsOf(folder, text).filter((at) => {
    const end = at + folder.length
    const isClosingTag = text[at - 1] === '<' && text[end] === '>'
    return !runsOn(text, at, BEFORE_RELATIVE) && endsSegment(text, end) && !isClosingTag
  })
}

export function endsSegment(text: string, at: number): boolean {
  return !IN_SEGMENT.test(text.slice(at, at + 2))
}
