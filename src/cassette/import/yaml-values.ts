import { type Alias, isAlias, isMap, isScalar, type ParsedNode, type Scalar, type YAMLMap } from 'yaml'
import { numberFrom } from '../../core/json.ts'
import { LIMITS, mebibytes } from '../../core/limits.ts'
import { excerpt } from '../../core/printable.ts'
import { decodeBase64 } from './bodies.ts'
import { pythonValue } from './python-objects.ts'
import { type Fields, isFields, RESTORE, TOO_DEEP, textOf } from './tree.ts'
import { withoutAddedBreaks } from './yaml-1-1.ts'

export type Refuse = (problem: string, offset: number) => Error

/** Roughly the bytes that a value takes once aliases are written out, apart from its text. */
const NODE_BYTES = 64

/**
 * Turns YAML nodes into plain data. A tag never selects code, and an alias is weighed but not copied.
 * `quoted` holds the texts that were read ahead, by their offset.
 */
export function valuesOf(
  top: ParsedNode | null,
  quoted: Map<number, string>,
  refuse: Refuse,
): { root: unknown; offsets: Map<Fields, number> } {
  const offsets = new Map<Fields, number>()
  const anchors = new Map<string, { value: unknown; bytes: number; height: number }>()
  let bytes = 0
  let aliasedBytes = 0
  let deepest = 0

  function read(node: ParsedNode | null, depth: number): unknown {
    if (node === null) return null
    if (isAlias(node)) return readAlias(node, depth)
    if (!node.anchor) return readContent(node, depth)
    const before = { bytes, deepest }
    deepest = depth
    anchors.delete(node.anchor)
    const value = readContent(node, depth)
    anchors.set(node.anchor, { value, bytes: bytes - before.bytes, height: deepest - depth })
    deepest = Math.max(deepest, before.deepest)
    return value
  }

  function readAlias({ source, range: [offset] }: Alias.Parsed, depth: number): unknown {
    const anchor = anchors.get(source)
    if (!anchor) throw refuse(`the alias *${excerpt(source, 20)} has no finished anchor before it. ${RESTORE}`, offset)
    bytes += anchor.bytes
    aliasedBytes += anchor.bytes
    if (aliasedBytes > LIMITS.fileBytes) {
      throw refuse(`aliases expand past the limit of ${mebibytes(LIMITS.fileBytes)}. No recorder writes that.`, offset)
    }
    reach(depth + anchor.height, offset)
    return anchor.value
  }

  function reach(depth: number, offset: number): void {
    if (depth > LIMITS.depth) throw refuse(TOO_DEEP, offset)
    deepest = Math.max(deepest, depth)
  }

  function readContent(node: Exclude<ParsedNode, Alias.Parsed>, depth: number): unknown {
    reach(depth, node.range[0])
    bytes += NODE_BYTES
    if (isScalar(node)) {
      node.source = withoutAddedBreaks(quoted.get(node.range[0]) ?? node.source, node.type)
      bytes += node.source.length
      return readScalar(node, refuse)
    }
    const value = isMap(node) ? readMap(node, depth + 1) : node.items.map((item) => read(item, depth + 1))
    return node.tag?.includes(':python/object') ? pythonValue(node.tag, value) : value
  }

  function readMap(node: YAMLMap.Parsed, depth: number): Fields {
    // With no prototype, a key such as `__proto__` is a key like any other.
    const fields: Fields = Object.create(null)
    const merged: unknown[] = []
    offsets.set(fields, node.range[0])
    for (const { key, value } of node.items) {
      const keyValue = read(key, depth)
      const name = textOf(keyValue) ?? JSON.stringify(keyValue)
      if (name === '<<' && isScalar(key) && key.type === 'PLAIN') merged.push(read(value, depth))
      else if (name in fields) throw refuse(`the key "${excerpt(name, 20)}" is repeated. ${RESTORE}`, key.range[0])
      else fields[name] = read(value, depth)
    }
    for (const defaults of merged.flat().filter(isFields)) {
      for (const name of Object.keys(defaults)) if (!(name in fields)) fields[name] = defaults[name]
    }
    return fields
  }

  return { root: read(top, 0), offsets }
}

function readScalar({ source, tag, type, range }: Scalar.Parsed, refuse: Refuse): unknown {
  if (tag === undefined) return type === 'PLAIN' ? plainValue(source) : source
  if (/[:!]binary$|:python\/bytes$/.test(tag)) {
    const bytes = decodeBase64(source)
    if (bytes) return bytes
    throw refuse(`this binary value is not base64. ${RESTORE}`, range[0])
  }
  return /[:/](null|none|bool|int|long|float)$/.test(tag) ? plainValue(source) : source
}

// Only the spellings that the recorders write are typed. PyYAML leaves the strings `n`, `1e3` and `0o7` unquoted,
// and each of the standard schemas would misread some of them.
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+(?:[eE][-+]\d+)?)?$/

function plainValue(source: string): unknown {
  if (source === '' || source === '~' || source === 'null') return null
  if (source === 'true' || source === 'false') return source === 'true'
  return NUMBER.test(source) ? numberFrom(source) : source
}
