// Reads YAML to plain data, for cassettes and for other tools' files. syntax.ts gives the nodes, and a `Dialect` says
// what their scalars and tags mean. The `yaml` package's own conversion is not used, because it rounds big integers
// and cannot bound what aliases expand to:
//
//   a: &a [x, x]
//   b: &b [*a, *a]     each line doubles the size
//   c: &c [*b, *b]
//
// An alias shares its anchor's value, but counts at its full size and depth towards the limits.
import { type Alias, isAlias, isMap, isScalar, type ParsedNode, type Scalar, type YAMLMap } from 'yaml'
import { invalidFile } from '../../../core/errors.ts'
import { lineAt } from '../../../core/files.ts'
import { depthOf, isObject, type Json, numberFrom } from '../../../core/json/values.ts'
import { LIMITS, mebibytes, TOO_DEEP } from '../../../core/limits.ts'
import { excerpt } from '../../../core/text/printable.ts'
import type { InlineJson } from './syntax.ts'
import { type ErrorAt, parseSyntax, RESTORE, textOfLong } from './syntax.ts'

type Mapping = Record<string, unknown>

/** What the nodes of one kind of file mean. */
export interface Dialect {
  scalar(text: string, node: Scalar.Parsed, errorAt: ErrorAt): unknown
  /** The value of a list or mapping that has a tag. */
  tagged?(tag: string, value: Mapping | unknown[]): unknown
  /** Whether the `|` block at this path may be given as it stands in the file, which is much quicker. */
  keepsIndentation?(path: readonly string[]): boolean
  /** Whether the mapping at this path may have a key twice. The last value then counts. */
  mayRepeatKeys?(path: readonly string[]): boolean
}

export interface YamlFile {
  root: unknown
  /** Where a mapping starts in the text, or one of its members if it has that key. */
  offsetOf(mapping: object, key?: string): number | undefined
}

/** Roughly the bytes that a value takes once aliases are written out, apart from its text. */
const NODE_BYTES = 64

/** `file` names the file in errors. */
export function readYaml(text: string, file: string, dialect: Dialect): YamlFile {
  const errorAt: ErrorAt = (problem, offset) =>
    invalidFile(file, problem, lineAt(text, Math.min(offset, text.trimEnd().length)))
  const { top, long, json } = parseSyntax(text, errorAt)
  const nodes = new Map<object, YAMLMap.Parsed>()
  const anchors = new Map<string, { value: unknown; bytes: number; height: number }>()
  /** The keys down to the current node, with `-` for a list's item. */
  const path: string[] = []
  let bytes = 0
  let aliasedBytes = 0
  let deepest = 0

  function read(node: ParsedNode | null, step: string): unknown {
    if (node === null) return null
    path.push(step)
    const value = isAlias(node) ? readAlias(node) : node.anchor ? readAnchored(node, node.anchor) : readContent(node)
    path.pop()
    return value
  }

  function readAnchored(node: Exclude<ParsedNode, Alias.Parsed>, anchor: string): unknown {
    const before = { bytes, deepest }
    deepest = path.length
    anchors.delete(anchor)
    const value = readContent(node)
    anchors.set(anchor, { value, bytes: bytes - before.bytes, height: deepest - path.length })
    deepest = Math.max(deepest, before.deepest)
    return value
  }

  function readAlias({ source, range: [offset] }: Alias.Parsed): unknown {
    const anchor = anchors.get(source)
    if (!anchor) throw errorAt(`the alias *${excerpt(source, 20)} has no finished anchor before it. ${RESTORE}`, offset)
    bytes += anchor.bytes
    aliasedBytes += anchor.bytes
    if (aliasedBytes > LIMITS.fileBytes)
      throw errorAt(`aliases expand past the limit of ${mebibytes(LIMITS.fileBytes)}.`, offset)
    checkDepth(path.length + anchor.height, offset)
    return anchor.value
  }

  function checkDepth(depth: number, offset: number): void {
    if (depth > LIMITS.depth + 1) throw errorAt(TOO_DEEP, offset)
    deepest = Math.max(deepest, depth)
  }

  function readContent(node: Exclude<ParsedNode, Alias.Parsed>): unknown {
    checkDepth(path.length, node.range[0])
    bytes += NODE_BYTES
    if (isScalar(node)) {
      const inline = json.get(node.range[0])
      if (inline) return readInline(inline, node.range[0])
      const content = textOf(node)
      bytes += content.length
      return dialect.scalar(content, node, errorAt)
    }
    const value = isMap(node) ? readMap(node) : node.items.map((item) => read(item, '-'))
    return node.tag && dialect.tagged ? dialect.tagged(node.tag, value) : value
  }

  function readInline({ value, length }: InlineJson, offset: number): Json {
    bytes += length
    checkDepth(path.length + depthOf(value), offset)
    return value
  }

  function textOf(node: Scalar.Parsed): string {
    const token = node.source === '' ? long.get(node.range[0]) : undefined
    if (!token) return node.source
    return node.type === 'BLOCK_LITERAL' && dialect.keepsIndentation?.(path) ? token.source : textOfLong(token, errorAt)
  }

  function readMap(node: YAMLMap.Parsed): Mapping {
    const mapping: Mapping = {}
    const merged: unknown[] = []
    nodes.set(mapping, node)
    for (const { key, value } of node.items) {
      const isPlain = isScalar(key) && key.type === 'PLAIN' && !key.anchor && !key.tag
      const name = isPlain ? key.source : nameOf(read(key, '?'))
      bytes += name.length
      if (isPlain && name === '<<') merged.push(read(value, name))
      else if (Object.hasOwn(mapping, name) && !dialect.mayRepeatKeys?.(path))
        throw errorAt(`the key "${excerpt(name, 20)}" is repeated. ${RESTORE}`, key.range[0])
      else setOwn(mapping, name, read(value, name))
    }
    for (const defaults of merged.flat().filter(isObject)) {
      for (const [name, value] of Object.entries(defaults))
        if (!Object.hasOwn(mapping, name)) setOwn(mapping, name, value)
    }
    return mapping
  }

  return {
    root: read(top, ''),
    offsetOf(mapping, key) {
      const node = nodes.get(mapping)
      return (node?.items.find((pair) => isScalar(pair.key) && pair.key.source === key)?.key ?? node)?.range[0]
    },
  }
}

const nameOf = (key: unknown) =>
  typeof key === 'string' || Buffer.isBuffer(key) ? key.toString() : JSON.stringify(key)

function setOwn(mapping: Mapping, key: string, value: unknown): void {
  if (key !== '__proto__') mapping[key] = value
  else Object.defineProperty(mapping, key, { value, enumerable: true, writable: true, configurable: true })
}

const CONSTANTS = new Map<string, boolean | null>([
  ...['', '~', 'null', 'Null', 'NULL'].map((text) => [text, null] as const),
  ...['true', 'True', 'TRUE'].map((text) => [text, true] as const),
  ...['false', 'False', 'FALSE'].map((text) => [text, false] as const),
])

/** The value of an unquoted scalar. `number` matches the forms that the file's writer uses for numbers. */
export function plainValue(text: string, number: RegExp): unknown {
  if (CONSTANTS.has(text)) return CONSTANTS.get(text)
  return number.test(text) ? numberFrom(text) : text
}
