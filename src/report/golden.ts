import { RespoolError } from '../core/errors.ts'
import { readText, writeAtomically } from '../core/files.ts'
import { canonicalJson } from '../core/json/values.ts'
import { canonicalReport, formatReport, parseReport } from './schema/parse-report.ts'
import type { Report } from './schema/report.ts'

/** Where the golden of a cassette is: beside it, as `<name>.report.json`. */
export function goldenPath(cassettePath: string): string {
  return `${cassettePath.replace(/\.ya?ml$/i, '')}.report.json`
}

/** `undefined` when there is no such file. One that cannot be read is an error. */
export function readGolden(path: string): Report | undefined {
  try {
    return parseReport(readText(path, 'golden'), path)
  } catch (error) {
    if (error instanceof RespoolError && error.code === 'missing-file') return undefined
    throw error
  }
}

/** Gives whether it wrote. A file that holds the same Report stays as it is, however it has been reformatted. */
export function writeGolden(path: string, report: Report): boolean {
  const old = goldenIfSound(path)
  if (old && canonicalJson(old) === canonicalJson(canonicalReport(report))) return false
  writeAtomically(path, formatReport(report))
  return true
}

/** For a golden that is about to be replaced, which is how a damaged one is repaired. */
export function goldenIfSound(path: string): Report | undefined {
  try {
    return readGolden(path)
  } catch (error) {
    if (error instanceof RespoolError) return undefined
    throw error
  }
}
