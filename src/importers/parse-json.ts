import { RESTORE } from '../cassette/format/yaml/syntax.ts'
import { invalidFile } from '../core/errors.ts'
import { lineAt } from '../core/files.ts'
import { findSyntaxError, lineOfPath, rejectPastLimits } from '../core/json/file.ts'
import { type JsonPath, parseJson } from '../core/json/values.ts'
import { isFields, type Tree } from './tree.ts'

export function parseJsonTree(text: string, path: string): Tree {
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
  const members = Array.isArray(value) ? value.entries() : isFields(value) ? Object.entries(value) : []
  for (const [step, member] of members) {
    const rest = pathTo(target, member)
    if (rest) return [step, ...rest]
  }
  return undefined
}
