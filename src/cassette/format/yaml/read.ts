import { type Alias, isAlias, isMap, isScalar, type ParsedNode, type Scalar, type YAMLMap } from 'yaml'
import { invalidFile } from '../../../core/errors.ts'
import { lineAt } from '../../../core/files.ts'
import { depthOf, isObject, type Json, numberFrom } from '../../../core/json/values.ts'
import { LIMITS, mebibytes, TOO_DEEP } from '../../../core/limits.ts'
import { excerpt } from '../../../core/text/printable.ts'
import type { InlineJson } from './syntax.ts'
import { parseSyntax, RESTORE, type Refuse, textOfLong } from './syntax.ts'

type Mapping = Record<string, unknown>

/** What the nodes of one kind of file mean. */
export interface Dialect {
  scalar(text: string, node: Scalar.Parsed, refuse: Refuse): unknown
  /** The value of a list or mapping that has a tag. */
  tagged?(tag: string, value: Mapping | unknown[]): unknown
  /** Whether the `|` block at this path may be given as it stands in the file, which is much quicker. */
  keepsIndentation?(path: readonly string[]): boolean
}

export interface YamlFile {
  root: unknown
  /** Where a mapping starts in the text, or one of its members if it has that key. */
  offsetOf(mapping: object, key?: string): number | undefined
}

/** Roughly the bytes that a value takes once aliases are written out, apart from its text. */
const NODE_BYTES = 64

/** Parses YAML to plain data. A tag never selects code, and an alias is weighed but not copied. */
export function readYaml(text: string, file: string, dialect: Dialect): YamlFile {
  const refuse: Refuse = (problem, offset) =>
    invalidFile(file, problem, lineAt(text, Math.min(offset, text.trimEnd().length)))
  const { top, long, json } = parseSyntax(text, refuse)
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
    if (!anchor) throw refuse(`the alias *${excerpt(source, 20)} has no finished anchor before it. ${RESTORE}`, offset)
    bytes += anchor.bytes
    aliasedBytes += anchor.bytes
    if (aliasedBytes > LIMITS.fileBytes)
      throw refuse(`aliases expand past the limit of ${mebibytes(LIMITS.fileBytes)}.`, offset)
    reach(path.length + anchor.height, offset)
    return anchor.value
  }

  function reach(depth: number, offset: number): void {
    if (depth > LIMITS.depth + 1) throw refuse(TOO_DEEP, offset)
    deepest = Math.max(deepest, depth)
  }

  function readContent(node: Exclude<ParsedNode, Alias.Parsed>): unknown {
    reach(path.length, node.range[0])
    bytes += NODE_BYTES
    if (isScalar(node)) {
      const inline = json.get(node.range[0])
      if (inline) return readInline(inline, node.range[0])
      const content = textOf(node)
      bytes += content.length
      return dialect.scalar(content, node, refuse)
    }
    const value = isMap(node) ? readMap(node) : node.items.map((item) => read(item, '-'))
    return node.tag && dialect.tagged ? dialect.tagged(node.tag, value) : value
  }

  function readInline({ value, length }: InlineJson, offset: number): Json {
    bytes += length
    reach(path.length + depthOf(value), offset)
    return value
  }

  function textOf(node: Scalar.Parsed): string {
    const token = node.source === '' ? long.get(node.range[0]) : undefined
    if (!token) return node.source
    return node.type === 'BLOCK_LITERAL' && dialect.keepsIndentation?.(path) ? token.source : textOfLong(token, refuse)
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
      else if (Object.hasOwn(mapping, name))
        throw refuse(`the key "${excerpt(name, 20)}" is repeated. ${RESTORE}`, key.range[0])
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

/** The value of an unquoted scalar. Only the spellings of a `number` that the file's writers use are one. */
export function plainValue(text: string, number: RegExp): unknown {
  if (CONSTANTS.has(text)) return CONSTANTS.get(text)
  return number.test(text) ? numberFrom(text) : text
}
