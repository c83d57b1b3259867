import { type Fields, isFields, textOf } from './tree.ts'

/** A Python object whose content cannot be known without running Python, such as an open file or a form. */
export class OpaqueObject {}

/** The data in a `!!python/object…` node. The class is only ever compared by name. */
export function pythonValue(tag: string, node: Fields | unknown[]): unknown {
  const { args, state, dictitems } = Array.isArray(node) ? ({ args: node } as Fields) : node
  const first: unknown = Array.isArray(args) ? args[0] : undefined
  const className = tag.slice(tag.lastIndexOf('.') + 1)
  if (isFields(dictitems)) return dictitems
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
