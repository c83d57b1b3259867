// With `streamFunctionCallArguments`, Vertex sends a call's arguments as values at JSON paths, and strings in pieces.
import { asString, isObject, type Json, type JsonObject, type JsonPath, own } from '../../../core/json/values.ts'

const STEP = /\[(\d+)\]|\[(['"])((?:\\.|(?!\2)[^\\])*)\2\]|\.([^.[]+)/g

/** Reads `$.a[0]['b c']`. */
function stepsOf(path: string): JsonPath {
  return [...path.matchAll(STEP)].map(([, index, , quoted, name]) =>
    index ? Number(index) : (name ?? asString(quoted).replace(/\\(.)/g, '$1')),
  )
}

function replaced(value: Json | undefined, [step, ...rest]: JsonPath, leaf: (old: Json | undefined) => Json): Json {
  if (step === undefined) return leaf(value)
  if (typeof step === 'string') {
    const object = isObject(value) ? value : {}
    return { ...object, [step]: replaced(own(object, step), rest, leaf) }
  }
  const list = Array.isArray(value) ? value : []
  const index = Math.min(step, list.length)
  list[index] = replaced(list[index], rest, leaf)
  return list
}

/** The arguments once one more piece has arrived. */
export function withPartialArg(args: Json | undefined, piece: JsonObject): Json {
  const [, path = '', empty] = /^(.*?)(\[\]|\{\})?$/s.exec(asString(piece.jsonPath)) ?? []
  return replaced(args ?? {}, stepsOf(path), (old) => {
    if (typeof piece.stringValue === 'string') return asString(old) + piece.stringValue
    if ('nullValue' in piece) return null
    return piece.numberValue ?? piece.boolValue ?? old ?? (empty === '[]' ? [] : {})
  })
}
