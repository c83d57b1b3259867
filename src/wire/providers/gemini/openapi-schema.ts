import { asArray, asObject, isObject, type Json, type JsonObject } from '../../../core/json/values.ts'
import { camelKeys } from './parts.ts'

/** By their numbers in Google's `Type`, which its gRPC-style clients send. 0 is unspecified. */
const TYPES = [undefined, 'string', 'number', 'integer', 'boolean', 'array', 'object', 'null']

/** Google's `Schema`, a subset of OpenAPI in protobuf's JSON, as the JSON Schema that says the same. */
export function asJsonSchema(sent: Json | undefined): Json {
  if (!isObject(sent)) return sent ?? null
  const schema: JsonObject = { ...camelKeys(sent) }
  const { type, properties, items, anyOf } = schema
  if (typeof type === 'number') schema.type = TYPES[type]
  if (typeof type === 'string') schema.type = TYPES.find((known) => known === type.toLowerCase())
  if (schema.type === undefined) delete schema.type
  if (items) schema.items = asJsonSchema(items)
  if (anyOf) schema.anyOf = asArray(anyOf).map(asJsonSchema)
  if (properties) {
    const members = Object.entries(asObject(properties))
    schema.properties = Object.fromEntries(members.map(([name, member]) => [name, asJsonSchema(member)]))
  }
  // Protobuf writes 64-bit limits as strings, and an enum holds strings whatever its type.
  for (const key in schema) if (/^m(in|ax)[A-Z]/.test(key)) schema[key] = Number(schema[key])
  const isNumeric = schema.type === 'integer' || schema.type === 'number'
  if (isNumeric && schema.enum) schema.enum = asArray(schema.enum).map((it) => (typeof it === 'string' ? +it : it))
  return schema
}
