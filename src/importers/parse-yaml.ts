import { type Dialect, plainValue, readYaml } from '../cassette/format/yaml/read.ts'
import { RESTORE } from '../cassette/format/yaml/syntax.ts'
import { lineAt } from '../core/files.ts'
import { decodeBase64 } from './bodies.ts'
import { pythonValue } from './python-objects.ts'
import type { Tree } from './tree.ts'
import { asYaml12, withoutAddedBreaks } from './yaml-1-1.ts'

// PyYAML leaves the strings `n`, `1e3` and `0o7` unquoted, and each of the standard schemas would misread some of them.
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+(?:[eE][-+]\d+)?)?$/

/** What Python, Ruby and Go write. */
const RECORDERS: Dialect = {
  scalar(source, { tag, type, range }, refuse) {
    const text = withoutAddedBreaks(source, type)
    if (tag === undefined) return type === 'PLAIN' ? plainValue(text, NUMBER) : text
    if (/[:!]binary$|:python\/bytes$/.test(tag)) {
      const bytes = decodeBase64(text)
      if (bytes) return bytes
      throw refuse(`this binary value is not base64. ${RESTORE}`, range[0])
    }
    return /[:/](null|none|bool|int|long|float)$/.test(tag) ? plainValue(text, NUMBER) : text
  },
  tagged: (tag, value) => (tag.includes(':python/object') ? pythonValue(tag, value) : value),
}

export function parseYamlTree(source: string, path: string): Tree {
  const text = asYaml12(source)
  const { root, offsetOf } = readYaml(text, path, RECORDERS)
  const lineOf = (offset: number | undefined) => (offset === undefined ? undefined : lineAt(text, offset))
  return { root, lineOf: (fields) => lineOf(offsetOf(fields)) }
}
