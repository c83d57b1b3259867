// Reads the YAML that Python, Ruby, Go and R recorders write. A tag only selects how data is read, and runs no code:
//
//   body: !!binary aGk=                                         the bytes of "hi"
//   body: !!python/object/new:_io.BytesIO {state: [hi, 0]}      "hi"
import { type Dialect, plainValue, readYaml } from '../cassette/format/yaml/read.ts'
import { RESTORE } from '../cassette/format/yaml/syntax.ts'
import { lineAt } from '../core/files.ts'
import { decodeBase64, isMapping, type Mapping, type ParsedFile, textOf } from './format.ts'
import { asYaml12, withoutAddedBreaks } from './yaml-1.1.ts'

// PyYAML leaves the strings `n`, `1e3` and `0o7` unquoted, and each of the standard schemas would misread some of them.
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+(?:[eE][-+]\d+)?)?$/

/** R writes `yes`, `no` and `.na`. A file in VCR.py's layout may come from a YAML 1.2 writer, to which they are text. */
const WORDS_OF_RUBY_AND_R = new Map<string, boolean | null>([
  ['yes', true],
  ['no', false],
  ['.na', null],
  ['.na.character', null],
])

/** What Python, Ruby, Go and R write. `words` are the unquoted values beyond those of YAML 1.2. */
const recorders = (words?: Map<string, unknown>): Dialect => ({
  scalar(source, { tag, type, range }, errorAt) {
    const text = withoutAddedBreaks(source, type)
    if (tag === undefined && type !== 'PLAIN') return text
    if (tag === undefined) return words?.has(text) ? words.get(text) : plainValue(text, NUMBER)
    if (/[:!]binary$|:python\/bytes$/.test(tag)) {
      const bytes = decodeBase64(text)
      if (bytes) return bytes
      throw errorAt(`this binary value is not base64. ${RESTORE}`, range[0])
    }
    return /[:/](null|none|bool|int|long|float)$/.test(tag) ? plainValue(text, NUMBER) : text
  },
  tagged: (tag, value) => (tag.includes(':python/object') ? pythonValue(tag, value) : rubyValue(tag, value)),
  // PyYAML and Psych keep the last value. In the file's own mapping or an entry's, that would drop whole exchanges.
  mayRepeatKeys: (path) => path.length > 3,
})

export function parseYamlDocument(source: string, path: string): ParsedFile {
  const text = asYaml12(source)
  const words = /^http_interactions:/m.test(text) ? WORDS_OF_RUBY_AND_R : undefined
  const { root, offsetOf } = readYaml(text, path, recorders(words))
  const lineOf = (offset: number | undefined) => (offset === undefined ? undefined : lineAt(text, offset))
  return { root, mayBeCut: true, lineOf: (fields) => lineOf(offsetOf(fields)) }
}

/** Psych wraps a string, a list or a hash that has instance variables in a mapping. */
function rubyValue(tag: string, node: Mapping | unknown[]): unknown {
  if (Array.isArray(node) || !/^!(ruby\/(string|array|hash-with-ivars)|str)\b/.test(tag)) return node
  return node.str ?? node.internal ?? node.elements ?? node
}

/** A Python object whose content cannot be known without running Python, such as an open file or a form. */
export class OpaqueObject {}

/** The data in a `!!python/object…` node. The class is only ever compared by name. */
function pythonValue(tag: string, node: Mapping | unknown[]): unknown {
  const { args, state, dictitems } = Array.isArray(node) ? ({ args: node } as Mapping) : node
  const first: unknown = Array.isArray(args) ? args[0] : undefined
  const className = tag.slice(tag.lastIndexOf('.') + 1)
  if (isMapping(dictitems)) return dictitems
  if (className === 'BytesIO' && Array.isArray(state)) return state[0]
  if (['istr', 'str', 'bytes', 'bytearray', 'URL', 'HTTPStatus'].includes(className)) return first ?? ''
  if (className === 'iter' && Array.isArray(first)) return joined(first)
  if (className === 'OrderedDict' && Array.isArray(first) && first.every(Array.isArray)) {
    return Object.fromEntries(first.map(([key, value]) => [textOf(key), value]))
  }
  return new OpaqueObject()
}

/** A streamed upload is kept as an iterator over its chunks. */
function joined(chunks: unknown[]): Buffer | OpaqueObject {
  if (!chunks.every((chunk) => Buffer.isBuffer(chunk) || typeof chunk === 'string')) return new OpaqueObject()
  return Buffer.concat(chunks.map((chunk) => Buffer.from(chunk)))
}
