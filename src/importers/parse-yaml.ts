// Reads the YAML that Python, Ruby and Go recorders write. A tag only ever selects how data is read, and runs no code:
//
//   body: !!binary aGk=                                         the bytes of "hi"
//   body: !!python/object/new:_io.BytesIO {state: [hi, 0]}      "hi"
import type { Scalar } from 'yaml'
import { type Dialect, plainValue, readYaml } from '../cassette/format/yaml/read.ts'
import { RESTORE } from '../cassette/format/yaml/syntax.ts'
import { lineAt } from '../core/files.ts'
import { LIMITS } from '../core/limits.ts'
import { decodeBase64, isMapping, type Mapping, type ParsedFile, textOf } from './format.ts'

// PyYAML leaves the strings `n`, `1e3` and `0o7` unquoted, and each of the standard schemas would misread some of them.
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+(?:[eE][-+]\d+)?)?$/

/** What Python, Ruby and Go write. */
const RECORDERS: Dialect = {
  scalar(source, { tag, type, range }, errorAt) {
    const text = withoutAddedBreaks(source, type)
    if (tag === undefined) return type === 'PLAIN' ? plainValue(text, NUMBER) : text
    if (/[:!]binary$|:python\/bytes$/.test(tag)) {
      const bytes = decodeBase64(text)
      if (bytes) return bytes
      throw errorAt(`this binary value is not base64. ${RESTORE}`, range[0])
    }
    return /[:/](null|none|bool|int|long|float)$/.test(tag) ? plainValue(text, NUMBER) : text
  },
  tagged: (tag, value) => (tag.includes(':python/object') ? pythonValue(tag, value) : value),
}

export function parseYamlDocument(source: string, path: string): ParsedFile {
  const text = asYaml12(source)
  const { root, offsetOf } = readYaml(text, path, RECORDERS)
  const lineOf = (offset: number | undefined) => (offset === undefined ? undefined : lineAt(text, offset))
  return { root, lineOf: (fields) => lineOf(offsetOf(fields)) }
}

// Python, Ruby and Go write YAML 1.1, and the parser reads 1.2. They differ in line ends and in where a quote may close.

/** Marks a line break that was added here. YAML allows the character only as an escape. */
const ADDED = '\uffff'

function asYaml12(text: string): string {
  return withSeparatorsBroken(withQuotesIndented(text.replace(/\r(?!\n)/g, '\n')))
}

/** Takes the line breaks that `asYaml12` added out of a scalar again. In quotes they have become spaces. */
function withoutAddedBreaks(text: string, type: Scalar.Type | undefined): string {
  if (!text.includes(ADDED)) return text
  return text.replace(
    type === 'BLOCK_LITERAL' ? /([\x85\u2028\u2029])\uffff\n?/g : /([\x85\u2028\u2029])\uffff ?/g,
    '$1',
  )
}

/** Older libyaml closes a quoted text in the first column. */
function withQuotesIndented(text: string): string {
  // Deeper than any body's key. Each quote is a token, so splitting stops where the file would be refused anyway.
  const indent = ' '.repeat(12)
  const parts = text.split(/\n\r?\n'(?=\r?$)/m, LIMITS.tokens)
  return parts.length > 1 && parts.length < LIMITS.tokens ? parts.join(`\n\n${indent}'`) : text
}

/** Unicode's next-line, line and paragraph separators end a line, so the indentation after them is not part of the text. */
function withSeparatorsBroken(text: string): string {
  return text.replace(/[\x85\u2028\u2029](?= {2}|\r?\n)/g, `$&${ADDED}\n`)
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
