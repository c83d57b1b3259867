import { isAlias, isMap, isScalar, isSeq, type ParsedNode, parseDocument, type Scalar } from 'yaml'
import { invalidFile } from '../core/errors.ts'
import { lineAt } from '../core/files.ts'
import { type Json, type JsonObject, numberFrom } from '../core/json.ts'
import { LIMITS, mebibytes } from '../core/limits.ts'

export interface YamlFile {
  value: Json
  /** Where a mapping starts in the text, or one of its members if it has that key. */
  offsetOf(mapping: JsonObject, key?: string): number | undefined
}

const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?$/
/** What a node costs in memory, whatever its text. It makes a bomb of tiny aliases count. */
const NODE_BYTES = 64

/** Parses YAML to JSON values: big integers exact, `__proto__` a plain key, and the work of aliases bounded. */
export function readYaml(text: string, path: string): YamlFile {
  const fail = (problem: string, offset: number) => invalidFile(path, problem, lineAt(text, offset))
  const document = parseDocument(text, { prettyErrors: false, uniqueKeys: false, stringKeys: true, schema: 'core' })
  const [error] = document.errors
  if (error) {
    const atEnd = error.pos[1] >= text.trimEnd().length
    throw fail(
      `not valid YAML${atEnd ? ', and perhaps cut short' : ''}: ${error.message.split('\n')[0]?.slice(0, 200)}`,
      error.pos[0],
    )
  }

  const anchors = new Map<string, { value: Json; bytes: number }>()
  const nodes = new WeakMap<JsonObject, ParsedNode>()
  let bytes = 0

  function convert(node: ParsedNode | null, depth: number): Json {
    if (node === null) return null
    if (depth > LIMITS.depth) throw fail(`nested deeper than the limit of ${LIMITS.depth} levels.`, node.range[0])
    if (isAlias(node)) {
      const target = anchors.get(node.source)
      if (!target) throw fail(`the alias *${node.source} has no anchor before it.`, node.range[0])
      bytes += target.bytes
      if (bytes <= LIMITS.unpackedBytes) return target.value
      throw fail(`aliases expand to more than the limit of ${mebibytes(LIMITS.unpackedBytes)}.`, node.range[0])
    }
    const before = bytes
    bytes += NODE_BYTES + (isScalar(node) ? node.source.length : 0)
    const value = isMap(node)
      ? mapping(node, depth)
      : isSeq(node)
        ? node.items.map((item) => convert(item as ParsedNode, depth + 1))
        : scalar(node)
    if (node.anchor) anchors.set(node.anchor, { value, bytes: bytes - before })
    return value
  }

  function mapping(node: Extract<ParsedNode, { items: { key: unknown }[] }>, depth: number): JsonObject {
    const object: JsonObject = {}
    for (const pair of node.items) {
      const key = String(convert(pair.key, depth + 1))
      if (Object.hasOwn(object, key)) throw fail(`the key "${key.slice(0, 40)}" comes twice.`, pair.key.range[0])
      const value = convert(pair.value, depth + 1)
      if (key !== '__proto__') object[key] = value
      else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true })
    }
    nodes.set(object, node)
    return object
  }

  return {
    value: convert(document.contents, 0),
    offsetOf(object, key) {
      const node = nodes.get(object)
      const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === key) : undefined
      return ((pair?.key as ParsedNode | undefined) ?? node)?.range[0]
    },
  }
}

function scalar({ value, source }: Scalar.Parsed): Json {
  if (typeof value === 'number')
    return JSON_NUMBER.test(source) ? numberFrom(source) : Number.isFinite(value) ? value : source
  return typeof value === 'string' || typeof value === 'boolean' || value === null ? value : source
}
