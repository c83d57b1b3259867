// Parses another tool's file to plain data, keeping enough to give the line of a bad entry.
import { RESTORE } from '../cassette/format/yaml/syntax.ts'
import { codingByMagic, inflate } from '../core/decompress.ts'
import { invalidFile } from '../core/errors.ts'
import { decodeFile, lineAt, rejectConflict } from '../core/files.ts'
import { findSyntaxError, lineOfPath, rejectPastLimits } from '../core/json/file.ts'
import { type JsonPath, parseJson } from '../core/json/values.ts'
import { LIMITS, mebibytes } from '../core/limits.ts'
import { isMapping, NothingToImport, type ParsedFile } from './format.ts'
import { parseTrace } from './formats/httprr.ts'
import { parseYamlDocument } from './parse-yaml.ts'

/** A key that one of the formats opens with, or respool's own, or the empty list that nock writes. */
const KNOWN_KEY =
  /(?:interactions|requests|respool)["']?\s*:|["'](?:log|scope)["']\s*:|\b(?:entries|scope):|^\s*\[\s*\]/

/**
 * Reads JSON, YAML or an httprr trace, compressed or not. `path` is for messages. A file with no sign of any format gives
 * `undefined` unparsed, so that a template or a `tsconfig.json` is not taken for a broken cassette.
 */
export function parseFile(stored: Buffer, path: string): ParsedFile | undefined {
  const bytes = decompressed(stored, path)
  const trace = parseTrace(bytes, path)
  if (trace) return trace
  const text = decodeFile(bytes, path)
  // R's vcr leaves one behind for a test that made no request.
  if (!/\S/.test(text)) throw new NothingToImport(path, 'the file is empty.', 1)
  if (text.startsWith('version https://git-lfs')) {
    throw invalidFile(path, 'this is a Git LFS pointer. Run `git lfs pull` to fetch the file.', 1)
  }
  if (!KNOWN_KEY.test(text)) return undefined
  rejectConflict(text, path)
  // YAML in flow style opens with a brace too, but leaves its first key unquoted.
  return /^\s*(\[|\{\s*("|\}|$))/.test(text) ? parseJsonDocument(text, path) : parseYamlDocument(text, path)
}

function decompressed(bytes: Buffer, path: string): Buffer {
  const coding = codingByMagic(bytes)
  if (!coding) return bytes
  const plain = inflate(bytes, coding, LIMITS.fileBytes)
  if (plain === 'damaged') throw invalidFile(path, `the ${coding} data is damaged. ${RESTORE}`)
  if (plain !== 'too-big') return plain
  throw invalidFile(path, `the file decompresses past the limit of ${mebibytes(LIMITS.fileBytes)}. Split it up.`)
}

function parseJsonDocument(text: string, path: string): ParsedFile {
  rejectPastLimits(text, path)
  const root = parseJson(text)
  if (root === undefined) {
    // The text is not quoted, since another tool's file may hold secrets.
    const { offset, isCutShort } = findSyntaxError(text)
    const problem = isCutShort ? 'the JSON ends too early' : 'this is not valid JSON'
    throw invalidFile(path, `${problem}. ${RESTORE}`, lineAt(text, offset))
  }
  return {
    root,
    lineOf(mapping) {
      const found = pathTo(mapping, root)
      return found && lineOfPath(text, found)
    },
  }
}

/** Where `target` is inside `value`. `JSON.parse` keeps no positions, so an error finds its line by this path. */
function pathTo(target: object, value: unknown): JsonPath | undefined {
  if (value === target) return []
  const members = Array.isArray(value) ? value.entries() : isMapping(value) ? Object.entries(value) : []
  for (const [step, member] of members) {
    const rest = pathTo(target, member)
    if (rest) return [step, ...rest]
  }
  return undefined
}
