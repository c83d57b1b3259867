// A golden's file: where it is, and reading and writing it. runner/golden.ts decides what goes into it, and when.
import { existsSync } from 'node:fs'
import { invalidFile, RespoolError } from '../core/errors.ts'
import { readBytes, readText, writeAtomically } from '../core/files.ts'
import { canonicalJson } from '../core/json/values.ts'
import { shownPath } from '../core/text/printable.ts'
import { canonicalReport, formatReport, parseReport } from './schema/parse-report.ts'
import type { Report } from './schema/report.ts'

/** Where the golden of a cassette is: beside it, as `<name>.report.json`. */
export function goldenPath(cassettePath: string): string {
  return `${cassettePath.replace(/\.ya?ml$/i, '')}.report.json`
}

/** `undefined` when there is no such file. One that cannot be read is an error. */
export function readGolden(path: string): Report | undefined {
  return existsSync(path) ? parseReport(readText(path, 'golden'), path) : undefined
}

/** How every golden starts, without its white space. */
const OPENING = '{"schema_version":1,"status":"'

/** Whose file this is, by a glance that also works on a golden which is cut short, or holds a merge conflict. */
function kindOfGolden(path: string): 'golden' | 'newer' | 'other' {
  const text = readBytes(path, 'golden').toString()
  const version = /"schema_version"\s*:\s*(\d+)/.exec(text)?.[1]
  if (Number(version) > 1) return 'newer'
  const start = text.replace(/\s/g, '')
  const isCutShort = OPENING.startsWith(start) || (start.startsWith(OPENING) && !start.endsWith('}'))
  return isCutShort || (version && /"(?:harness|tool_calls)"\s*:/.test(text)) ? 'golden' : 'other'
}

/** Whether there is a golden of this version at `path`, sound or damaged. Other tools write `.report.json` files too. */
export function isGolden(path: string): boolean {
  return existsSync(path) && kindOfGolden(path) === 'golden'
}

const WHY_KEPT = {
  newer: 'this Report has a newer schema_version, so it is not replaced. Upgrade respool.',
  other: 'this file is no golden, so it is not replaced. Move it, or rename the cassette.',
}

/**
 * The golden that a write would replace, or `undefined` if there is none or it is damaged, since writing it again is
 * how it is repaired. Throws if the file must not be replaced.
 */
export function readReplaceableGolden(path: string): Report | undefined {
  if (!existsSync(path)) return undefined
  const kind = kindOfGolden(path)
  if (kind !== 'golden') throw invalidFile(shownPath(path), WHY_KEPT[kind])
  try {
    return readGolden(path)
  } catch (error) {
    if (error instanceof RespoolError) return undefined
    throw error
  }
}

/** Says what it did, if anything. A file that holds the same Report stays as it is, however it has been reformatted. */
export function writeGolden(path: string, report: Report): 'written' | 'updated' | undefined {
  const old = readReplaceableGolden(path)
  if (old && canonicalJson(old) === canonicalJson(canonicalReport(report))) return undefined
  const outcome = existsSync(path) ? 'updated' : 'written'
  writeAtomically(path, formatReport(report))
  return outcome
}
